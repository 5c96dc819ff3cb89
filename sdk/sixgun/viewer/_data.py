"""Matches, updates and turns as the JSON that the viewer's scripts take."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from google.protobuf.message import Message

from sixgun.games import AnyGame, AnyTurn
from sixgun.match import MatchLog
from sixgun.support.json_form import as_dict
from sixgun.support.text import printable
from sixgun.v1.log_pb2 import MatchResult, Note, Player
from sixgun.viewer._files import has_table_script

Json = dict[str, Any]


def match_data(game: AnyGame, players: Sequence[Player]) -> Json:
    """What the viewer needs to set a table up."""
    return {
        "game": game.name,
        "title": game.title,
        "score_unit": game.score_unit,
        "names": seat_names(players),
        "rules": game.table_data(),
    }


def update_data(
    game: AnyGame,
    players: Sequence[Player],
    view: Message | None,
    events: Iterable[Message] = (),
    result: MatchResult | None = None,
) -> Json:
    """News for one viewer. The view and events are the game's own messages, not envelopes."""
    return {
        "view": None if view is None else view_data(game, view),
        "sentences": sentences(game, events, seat_names(players)),
        "result": None if result is None else as_dict(result),
    }


def turn_data(turn: AnyTurn) -> Json:
    """An update for the seat that is asked, with its choices and the time it has left now."""
    game = turn.match.game
    seconds = turn.seconds_left
    return update_data(game, turn.match.players, turn.view, turn.events) | {
        "turn_id": turn.id,
        "legal": [
            {"id": move, "words": game.describe_action(action), "action": as_dict(action)}
            for move, action in zip(turn.moves, turn.legal, strict=True)
        ],
        "default": turn.default_move,
        "seconds_left": None if math.isinf(seconds) else seconds,
    }


def result_data(log: MatchLog) -> Json:
    """A result, with what only the log tells: who resigned, and which missed moves were errors."""
    result = as_dict(log.result)
    seats = dict(enumerate(result["seats"]))
    for seat in seats.values():
        seat |= {"resigned": False, "errors": 0}
    if log.result.voided or any(seat.forfeited or seat.timeouts for seat in log.result.seats):
        for record in log.records():
            if record.HasField("voiding"):
                result["reason"] = printable(record.voiding.reason)
            elif record.HasField("resignation") and record.resignation.seat in seats:
                seats[record.resignation.seat]["resigned"] = True
            elif record.decision.failed and record.decision.seat in seats:
                seats[record.decision.seat]["errors"] += 1
    return result


def voided(summary: Json, reason: str | None) -> Json:
    """Replace the result in a replay's summary, if the server has voided the match for `reason`."""
    if reason is None:
        return summary
    return summary | {"result": as_dict(MatchResult(voided=True)) | {"reason": printable(reason)}}


def notes_data(notes: Iterable[Note]) -> list[Json]:
    return [as_dict(note) for note in notes]


def view_data(game: AnyGame, view: Message) -> Json:
    """A view's fields for the game's own table script, or else its text for the default table."""
    return as_dict(view) if has_table_script(game) else {"text": game.describe_view(view)}


def seat_names(players: Sequence[Player]) -> list[str]:
    """Bots that share a name are told apart by seat."""
    names = [printable(player.bot) or "Seat" for player in players]
    counts = Counter(names)
    return [f"{name} #{seat}" if counts[name] > 1 else name for seat, name in enumerate(names)]


def sentences(game: AnyGame, events: Iterable[Message], names: Sequence[str]) -> list[str]:
    return [text for event in events if (text := game.describe_event(event, names))]
