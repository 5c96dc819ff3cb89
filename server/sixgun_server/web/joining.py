"""The page that takes an author from nothing to a playing bot, and the packages that it needs."""

import asyncio
from collections.abc import Iterator
from importlib import metadata

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from sixgun import games
from sixgun_server.config import Config
from sixgun_server.errors import NotFound
from sixgun_server.network import host_and_port, is_loopback
from sixgun_server.services.ladders import LadderService
from sixgun_server.services.tournaments import TournamentService
from sixgun_server.web import wheels
from sixgun_server.web.http import Responder, attachment


class Joining:
    def __init__(
        self,
        config: Config,
        grpc_port: int,
        ladders: LadderService,
        tournaments: TournamentService,
        responder: Responder,
    ) -> None:
        self._config = config
        self._grpc_port = grpc_port
        self._ladders = ladders
        self._tournaments = tournaments
        self._responder = responder
        self._offered = {
            name: wheels.file_name(name) for name in (wheels.SDK, *_plug_ins(responder.games))
        }
        """Each distribution's wheel, by name."""
        self._packed: dict[str, bytes] = {}
        self._packing = asyncio.Lock()

    def routes(self) -> list[Route]:
        return [Route("/connect", self.connect), Route("/packages/{file}", self.package)]

    async def connect(self, request: Request) -> Response:
        """Give the commands for `?ladder=`. If that is closed or not given, choose an open one."""
        wanted = request.query_params.get("ladder", "").strip().lower()
        asked = await self._ladders.get(wanted) if wanted else None
        ladders = await self._ladders.all()
        finals = await self._tournaments.coming_finals()
        by_name = {ladder.name: ladder for ladder in ladders if not ladder.closed}
        choices = (wanted, *(final.ladder for final in finals if not final.replay_of), *by_name)
        base = str(request.base_url)
        return await self._responder.page(
            request,
            "connect.html",
            asked=asked,
            ladder=next((by_name[name] for name in choices if name in by_name), None),
            ladders=ladders,
            finals=finals,
            server=self._config.site.address or self._grpc_address(request),
            sdk=self._config.site.sdk,
            wheels={name: f"{base}packages/{file}" for name, file in self._offered.items()},
            tls=self._config.tls is not None or request.url.is_secure,
        )

    async def package(self, request: Request) -> Response:
        file = request.path_params["file"]
        name = next((name for name, offered in self._offered.items() if offered == file), None)
        if name is None:
            raise NotFound(f"this server has no package {file[:80]!r}: /connect names its own")
        async with self._packing:
            if name not in self._packed:
                self._packed[name] = await self._responder.replay_worker.run(wheels.pack, name)
        headers = {"Content-Disposition": attachment(file)}
        return Response(self._packed[name], media_type="application/zip", headers=headers)

    def _grpc_address(self, request: Request) -> str:
        """A client uses TLS everywhere but on loopback, unless the address says otherwise."""
        config, host = self._config, request.url.hostname or self._config.host
        scheme = ""
        if config.tls is not None and is_loopback(host):
            scheme = "tls://"
        elif config.insecure and not (config.tls or request.url.is_secure or is_loopback(host)):
            scheme = "plain://"
        return scheme + host_and_port(host, self._grpc_port)


def _plug_ins(shown_games: list[str]) -> Iterator[str]:
    """Yield the plug-ins' distributions that the site hands out.

    Entrants need the rules, but not one that also holds a bot or another game: those may be secret.
    """
    for game in map(games.get, shown_games):
        package = games.package_of(game)
        if package and not game.install and wheels.is_pure(package.name):
            entries = metadata.distribution(package.name).entry_points
            held = entries.select(group="sixgun.games").names
            if held <= set(shown_games) and not entries.select(group="sixgun.bots"):
                yield package.name
