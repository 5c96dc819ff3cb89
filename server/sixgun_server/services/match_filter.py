"""Turns a request for matches into the store's filter, with names as they are stored."""

from dataclasses import replace

from sqlalchemy import Connection

from sixgun import games
from sixgun.v1.match_service_pb2 import ListMatchesRequest
from sixgun_server.callers import HOUSE, VISITOR
from sixgun_server.config import Config
from sixgun_server.errors import Invalid
from sixgun_server.store.accounts import sanctions
from sixgun_server.store.ladders import ladders
from sixgun_server.store.matches.history import Filter
from sixgun_server.store.matches.stored_names import as_stored
from sixgun_server.store.matches.unrated import Unrated, disqualified
from sixgun_server.times import milliseconds

_NAME_CHARACTERS = 200
_KINDS_OF_OWNER = {"the house": HOUSE, "house": HOUSE, "a visitor": VISITOR, "visitor": VISITOR}
"""As the site names them. No author can take these names."""


def parse_filter(request: ListMatchesRequest, unrated: Unrated) -> Filter:
    if request.version and not request.bot:
        raise Invalid("to filter by version, name the bot too")
    if (request.won or request.lost) and not (request.bot or request.owner):
        raise Invalid("to filter by who won or lost, name the bot or its owner too")
    compared = request.ahead or request.level or request.behind
    if compared and not (request.opponent and (request.bot or request.owner)):
        raise Invalid("to filter by who finished ahead, name the bot or its owner, and an opponent")
    game = request.game and games.get(check_text("game", request.game).lower()).name
    bot, opponent = check_text("bot", request.bot), check_text("opponent", request.opponent)
    if not (bot or request.owner or request.forfeited or request.timed_out):
        bot, opponent = opponent, ""  # The same matches, and an index finds them.
    return Filter(
        ladder=check_text("ladder", request.ladder).lower(),
        game=game,
        tournament=check_text("tournament", request.tournament),
        owner=_KINDS_OF_OWNER.get(request.owner.lower()) or check_text("owner", request.owner),
        bot=bot,
        version=check_text("version", request.version),
        opponent=opponent,
        rated=request.rated if request.HasField("rated") else None,
        voided=request.voided if request.HasField("voided") else None,
        since_ms=milliseconds("since", request.since) if request.HasField("since") else None,
        until_ms=milliseconds("until", request.until) if request.HasField("until") else None,
        won=request.won,
        lost=request.lost,
        forfeited=request.forfeited,
        timed_out=request.timed_out,
        ahead=request.ahead,
        level=request.level,
        behind=request.behind,
        unrated=unrated,
    )


def with_stored_names(connection: Connection, wanted: Filter) -> Filter:
    """Return the filter with its names as stored. They may have been typed in any letter case."""
    return replace(
        wanted,
        tournament=as_stored(connection, "tournament", wanted.tournament),
        owner=as_stored(connection, "owner", wanted.owner),
        bot=as_stored(connection, "bot", wanted.bot),
        opponent=as_stored(connection, "bot", wanted.opponent),
    )


def read_unrated(connection: Connection, config: Config) -> Unrated:
    """Read the bans, closings and disqualifications that keep matches from counting."""
    closed_ms = {}
    for name, ladder in config.ladders.items():
        state = ladders.state(connection, name, ladder)
        if state.closed_ms is not None:
            closed_ms[name] = state.closed_ms
    return Unrated(sanctions.banned_bots(connection), closed_ms, disqualified(connection))


def check_text(what: str, text: str) -> str:
    if len(text) > _NAME_CHARACTERS or not text.isprintable():
        raise Invalid(f"the {what} must be at most {_NAME_CHARACTERS} printable characters")
    return text
