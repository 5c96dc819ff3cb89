"""Jobs for a worker: pages, JSON and CSV as the bytes to send."""

import gzip
import json
from collections.abc import Callable
from functools import cache
from typing import Any
from urllib.parse import quote, urlencode

from google.protobuf.message import Message
from jinja2 import Environment, PackageLoader, StrictUndefined

from sixgun import games, viewer
from sixgun.engine import to_json, unwrap
from sixgun.match import show_clock
from sixgun.support.json_form import JsonForm, as_dict
from sixgun.support.listing import tournament_size
from sixgun.support.text import counted
from sixgun.v1.ladder_service_pb2 import Ladder
from sixgun.v1.log_pb2 import MatchResult, Player
from sixgun.v1.match_pb2 import MatchSummary
from sixgun_server.callers import HOUSE, VISITOR
from sixgun_server.times import wall_ms
from sixgun_server.web import charts
from sixgun_server.web.assets import asset_url
from sixgun_server.web.rules import rulebook


def body(zipped: bool, job: Callable[..., str], *args: Any) -> bytes:
    data = job(*args).encode()
    return gzip.compress(data, 4, mtime=0) if zipped else data


def html(template: str, context: dict[str, Any]) -> str:
    return _templates().get_template(template).render(context)


def message_json(message: Message) -> str:
    return compact(_JSON.as_dict(message))


def _with_options(message: Ladder | MatchSummary) -> dict[str, Any]:
    """Write a plug-in's options under its name. Once it is uninstalled, they can only be bytes."""
    try:
        return to_json(games.get(message.game), message)
    except games.UnknownGame:
        return as_dict(message)


_JSON = JsonForm({Ladder: _with_options, MatchSummary: _with_options})


def compact(data: object) -> str:
    return json.dumps(data, separators=(",", ":"), ensure_ascii=False)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("sixgun_server.web"),
        autoescape=True,
        undefined=StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {
        "HOUSE": HOUSE,
        "VISITOR": VISITOR,
        "asset": asset_url,
        "charts": charts,
        "games": games,
        "rulebook": rulebook,
        "url": _url,
        "viewer": viewer,
    }
    templates.filters |= {
        "clock": show_clock,
        "counted": counted,
        "option_words": _option_words,
        "passed": lambda time: time.ToMilliseconds() <= wall_ms(),
        "placings": _placings,
        "rating": lambda rating: f"{round(rating):+}".replace("-", "\N{MINUS SIGN}").replace(
            "+0", "0"
        ),
        "size": tournament_size,
        "thousands": "{:,}".format,
    }
    return templates


def _url(*path: str, **query: object) -> str:
    given = urlencode({name: value for name, value in query.items() if value})
    return "/" + "/".join(quote(part, safe="") for part in path) + (f"?{given}" if given else "")


def _option_words(ladder: Ladder) -> dict[str, str]:
    game = games.get(ladder.game)
    return game.option_words(unwrap(game, ladder.options))


def _placings(match: MatchSummary) -> list[tuple[Player, MatchResult.Seat]]:
    """List the players, best first. With no result they are in seat order, with rank 0."""
    if match.result.voided or not match.result.seats:
        return [(player, MatchResult.Seat()) for player in match.players]
    return sorted(zip(match.players, match.result.seats, strict=True), key=lambda p: p[1].rank)
