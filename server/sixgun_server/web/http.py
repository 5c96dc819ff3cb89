"""Reading HTTP requests and building responses, for all of the site's routes."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, TypeVar
from urllib.parse import quote

from google.protobuf.json_format import ParseDict, ParseError
from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp
from starlette.convertors import StringConvertor, register_url_convertor
from starlette.requests import HTTPConnection, Request
from starlette.responses import Response

from sixgun_server.access.addresses import address_of
from sixgun_server.config import Config
from sixgun_server.errors import Invalid
from sixgun_server.job_process import JobProcess
from sixgun_server.web import rendering
from sixgun_server.web.rules import shown_games

Q = TypeVar("Q", bound=Message)

JSON = "application/json"
_SWITCHES = {"true": True, "false": False}


class _LowerCase(StringConvertor):
    def convert(self, value: str) -> str:
        return value.lower()


# For the names that are stored in lower case, and that a reader may type in any.
register_url_convertor("lower", _LowerCase())


class Responder:
    """Builds responses in worker processes."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self.games = shown_games(config)
        # Two workers, so that a page never waits behind a long replay.
        self.page_worker = JobProcess()
        self.replay_worker = JobProcess()

    async def close(self) -> None:
        await self.page_worker.close()
        await self.replay_worker.close()

    def base_context(self, request: Request) -> dict[str, Any]:
        """Return what base.html needs on every page."""
        config = self._config
        return {
            "section": request.scope["path"].removeprefix("/").partition("/")[0],
            "ladder_games": {name: ladder.game for name, ladder in config.ladders.items()},
            "shown_games": self.games,
            "take_a_seat": config.site.take_a_seat,
        }

    async def page(self, request: Request, template: str, **context: Any) -> Response:
        context |= self.base_context(request)
        return await respond(
            request, self.page_worker, "text/html", rendering.html, template, context
        )

    async def json(self, request: Request, message: Message) -> Response:
        return await respond(request, self.page_worker, JSON, rendering.message_json, message)


async def respond(
    request: Request, worker: JobProcess, media_type: str, job: Callable[..., str], *args: Any
) -> Response:
    zipped = takes_gzip(request)
    data = await worker.run(rendering.body, zipped, job, *args)
    return Response(data, media_type=media_type, headers=encoding(zipped))


def parse_query(kind: type[Q], given: Mapping[str, str]) -> Q:
    """Build a request message from a URL's parameters. An empty one, as forms send, is unset."""
    asked = kind()
    fields = asked.DESCRIPTOR.fields_by_name
    for name, text in given.items():
        if name not in fields:
            raise Invalid(f"{name[:80]!r} is not a parameter here: use {', '.join(fields)}")
        value: object = text.strip()
        if fields[name].type == fields[name].TYPE_BOOL:
            value = _SWITCHES.get(text.strip().lower(), value)
        elif fields[name].message_type is Timestamp.DESCRIPTOR:
            value = _rfc_3339(text.strip())
        try:
            ParseDict({} if value == "" else {name: value}, asked)
        except (ParseError, OverflowError):
            raise Invalid(f"{name} cannot be {text[:80]!r}") from None
    return asked


def _rfc_3339(text: str) -> str:
    """Complete a date or a time, which is in UTC unless it says otherwise."""
    with suppress(ValueError):
        # A "+" that is typed into an address arrives as a space.
        moment = datetime.fromisoformat(re.sub(r"(?<=:\d\d) (?=\d\d:?\d\d$)", "+", text))
        return moment.replace(tzinfo=moment.tzinfo or UTC).isoformat()
    return text


def takes_gzip(request: Request) -> bool:
    return "gzip" in request.headers.get("accept-encoding", "").replace(",", " ").split()


def encoding(zipped: bool) -> dict[str, str]:
    return {"Vary": "Accept-Encoding"} | ({"Content-Encoding": "gzip"} if zipped else {})


def attachment(name: str) -> str:
    return f'attachment; filename="{quote(name, safe="")}"'


def address(connection: HTTPConnection) -> str:
    return address_of(connection.client.host) if connection.client else ""
