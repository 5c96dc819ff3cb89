"""The routes of the HTTP port, with the headers, limits and error handling that they share."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route, Router
from starlette.types import Message, Receive, Scope, Send

from sixgun_server.access.authenticator import Authenticator, token_in
from sixgun_server.config import Config
from sixgun_server.metrics import Metrics
from sixgun_server.services.bundle import Services
from sixgun_server.web.api import Api
from sixgun_server.web.assets import find_asset
from sixgun_server.web.http import Responder, address, encoding, takes_gzip
from sixgun_server.web.joining import Joining
from sixgun_server.web.limiter import SiteLimiter
from sixgun_server.web.pages import Pages
from sixgun_server.web.refusals import refuse
from sixgun_server.web.sockets import socket_route
from sixgun_server.web.spectators import Spectators
from sixgun_server.web.visitors import Visitors

_POLICY = (
    b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    b"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    b"content-security-policy": _POLICY,
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"same-origin",
    b"cache-control": b"no-cache",
}
_PROBES = ("/metrics", "/healthz", "/readyz")
_ROBOTS = (
    "User-agent: *\nDisallow: /api/\nDisallow: /matches\nDisallow: /packages/\nDisallow: /play\n"
)


class App:
    def __init__(
        self,
        config: Config,
        services: Services,
        auth: Authenticator,
        metrics: Metrics,
        grpc_port: int,
        is_ready: Callable[[], bool],
    ) -> None:
        ladders, matches, tournaments = services.ladders, services.matches, services.tournaments
        self._registry = metrics.registry
        self._auth = auth
        self._is_ready = is_ready
        self._responder = responder = Responder(config)
        self._limiter = limiter = SiteLimiter(config.limits)
        self._visitors = Visitors(config, ladders, matches, responder)
        self._router = Router(
            [
                Route("/metrics", self._metrics),
                Route("/healthz", self._alive),
                Route("/readyz", self._ready),
                Route("/robots.txt", lambda _: PlainTextResponse(_ROBOTS)),
                Route("/static/{name:path}", _static),
                socket_route("/sockets/watch/{match_id}", Spectators(matches).watch, limiter),
                socket_route("/sockets/play/{ladder}", self._visitors.play, limiter),
                *Pages(config, ladders, matches, tournaments, responder).routes(),
                *Joining(config, grpc_port, ladders, tournaments, responder).routes(),
                *Api(auth, ladders, matches, tournaments, responder).routes(),
            ]
        )

    async def close(self) -> None:
        await self._visitors.close()
        await self._responder.close()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # With an app in its scope, the router raises for a wrong address or method.
        scope["app"] = self
        if scope["type"] != "http":
            await self._router(scope, receive, send)
            return

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = list((_HEADERS | dict(message["headers"])).items())
            await send(message)

        request = Request(scope)
        try:
            async with self._queued(request):
                await self._router(scope, receive, send_guarded)
        except Exception as error:
            await refuse(self._responder, request, error)(scope, receive, send_guarded)

    def _queued(self, request: Request) -> AbstractAsyncContextManager[None]:
        path = request.scope["path"]
        if path in _PROBES:
            return nullcontext()
        if path.startswith("/static/"):
            return self._limiter.file(address(request))
        if owner := self._auth.recognise(token_in(request.headers.items())).owner:
            return self._limiter.owners_request(owner)
        return self._limiter.request(address(request))

    async def _metrics(self, _: Request) -> Response:
        data = generate_latest(self._registry)
        return Response(data, media_type=CONTENT_TYPE_LATEST)

    async def _alive(self, _: Request) -> Response:
        return PlainTextResponse("alive\n")

    async def _ready(self, _: Request) -> Response:
        if self._is_ready():
            return PlainTextResponse("ready\n")
        return PlainTextResponse("not ready\n", 503)


async def _static(request: Request) -> Response:
    asset = find_asset(request.path_params["name"])
    if asset is None:
        raise HTTPException(404)
    zipped, tag = takes_gzip(request), f'W/"{asset.digest}"'
    headers = {"ETag": tag}
    # During an upgrade, a page from another node may ask for a version that this one lacks.
    if request.query_params.get("v") == asset.digest:
        headers["Cache-Control"] = "public, max-age=31536000, immutable"
    if request.headers.get("if-none-match") == tag:
        return Response(status_code=304, headers=headers)
    data = asset.zipped if zipped else asset.plain
    return Response(data, media_type=asset.media_type, headers=headers | encoding(zipped))
