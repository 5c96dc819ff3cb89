"""What the site's routes share: the node's queries, the workers, and ways to answer."""

from collections.abc import Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import quote

from google.protobuf.json_format import ParseDict, ParseError
from google.protobuf.message import Message
from starlette.requests import HTTPConnection, Request
from starlette.responses import Response

from sixgun.v1.match_pb2 import MatchSummary
from sixgun.v1.match_service_pb2 import GetMatchRequest
from sixgun_server.access.addresses import address_of
from sixgun_server.errors import Invalid, NotNow
from sixgun_server.rpc.ladders import LadderService
from sixgun_server.rpc.matches import Matches
from sixgun_server.rpc.tournaments import TournamentService
from sixgun_server.web import rendering
from sixgun_server.web.worker import Worker

if TYPE_CHECKING:
    from sixgun_server.app.node import Node

Q = TypeVar("Q", bound=Message)
A = TypeVar("A", bound=Message)

JSON = "application/json"
_SWITCHES = {"true": True, "false": False}


class Site:
    def __init__(self, node: "Node") -> None:
        self.node = node
        # The site asks what a gRPC caller with no token may ask, and so gets the same answers.
        self.ladders = LadderService(node)
        self.matches = Matches(node)
        self.tournaments = TournamentService(node)
        # Two workers, so that a page never waits behind a long replay.
        self.printer = Worker()
        self.replayer = Worker()

    async def close(self) -> None:
        await self.printer.close()
        await self.replayer.close()

    async def match(self, match_id: str) -> MatchSummary:
        return (await ask(self.matches.GetMatch, GetMatchRequest(match_id=match_id))).match

    async def finished_match(self, match_id: str) -> MatchSummary:
        match = await self.match(match_id)
        if not match.HasField("result"):
            raise NotNow(f"match {match_id} is still being played: ask again when it ends")
        return match

    def frame(self, request: Request) -> dict[str, Any]:
        """What every page's masthead needs."""
        config = self.node.config
        return {
            "section": request.scope["path"].removeprefix("/").partition("/")[0],
            "ladder_games": {name: ladder.game for name, ladder in config.ladders.items()},
            "take_a_seat": config.site.take_a_seat,
        }

    async def page(self, request: Request, template: str, **context: Any) -> Response:
        context |= self.frame(request)
        return await answer(request, self.printer, "text/html", rendering.html, template, context)

    async def json(self, request: Request, message: Message) -> Response:
        return await answer(request, self.printer, JSON, rendering.message_json, message)


async def ask(method: Callable[[Q, Any], Awaitable[A]], question: Q) -> A:
    """For the methods that need no token, and so never look at their context."""
    return await method(question, None)


async def answer(
    request: Request, worker: Worker, media_type: str, job: Callable[..., str], *args: Any
) -> Response:
    zipped = takes_gzip(request)
    data = await worker.run(rendering.body, zipped, job, *args)
    return Response(data, media_type=media_type, headers=encoding(zipped))


def question(kind: type[Q], given: Mapping[str, str]) -> Q:
    """A request from a URL's parameters. An empty one is unset, as a form sends it."""
    asked = kind()
    fields = asked.DESCRIPTOR.fields_by_name
    for name, text in given.items():
        if name not in fields:
            raise Invalid(f"{name[:80]!r} is not a parameter here: use {', '.join(fields)}")
        value: object = text.strip()
        if fields[name].type == fields[name].TYPE_BOOL:
            value = _SWITCHES.get(text.strip().lower(), value)
        try:
            ParseDict({} if value == "" else {name: value}, asked)
        except (ParseError, OverflowError):
            raise Invalid(f"{name} cannot be {text[:80]!r}") from None
    return asked


def takes_gzip(request: Request) -> bool:
    return "gzip" in request.headers.get("accept-encoding", "").replace(",", " ").split()


def encoding(zipped: bool) -> dict[str, str]:
    return {"Vary": "Accept-Encoding"} | ({"Content-Encoding": "gzip"} if zipped else {})


def attachment(name: str) -> str:
    return f'attachment; filename="{quote(name, safe="")}"'


def address(connection: HTTPConnection) -> str:
    return address_of(connection.client.host) if connection.client else ""
