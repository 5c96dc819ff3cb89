"""Matches, updates and turns as the JSON that the viewer's scripts take."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message

from sixgun.games import AnyGame, AnyTurn
from sixgun.match import MatchLog
from sixgun.support.text import printable
from sixgun.v1.log_pb2 import MatchResult, Note, Player

Json = dict[str, Any]

_JOKER = re.compile(r"\bX[12]\b")


def match_data(game: AnyGame, players: Sequence[Player]) -> Json:
    """What the viewer needs to set a table up."""
    return {
        "game": game.name,
        "title": game.title,
        "score_unit": game.score_unit,
        "names": seat_names(players),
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
        "view": None if view is None else plain(view),
        "sentences": sentences(game, events, seat_names(players)),
        "result": None if result is None else plain(result),
    }


def turn_data(turn: AnyTurn) -> Json:
    """An update for the seat that is asked, with its choices and the time it has left now."""
    game = turn.match.game
    seconds = turn.seconds_left
    return update_data(game, turn.match.players, turn.view, turn.events) | {
        "turn_id": turn.id,
        "legal": [
            {"id": move, "words": action_words(game, action), "action": plain(action)}
            for move, action in zip(turn.moves, turn.legal, strict=True)
        ],
        "default": turn.default_move,
        "seconds_left": None if math.isinf(seconds) else seconds,
    }


def result_data(log: MatchLog) -> Json:
    """A result, with what only the log tells: who resigned, and which missed moves were errors."""
    result = plain(log.result)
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
    return summary | {"result": plain(MatchResult(voided=True)) | {"reason": printable(reason)}}


def notes_data(notes: Iterable[Note]) -> list[Json]:
    return [plain(note) for note in notes]


def plain(message: Message) -> Json:
    """Keeps the zeros, such as seat 0. Only a field that can be unset is ever left out."""
    return MessageToDict(
        message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
    )


def seat_names(players: Sequence[Player]) -> list[str]:
    """Bots that share a name are told apart by seat."""
    names = [printable(player.bot) or "Seat" for player in players]
    counts = Counter(names)
    return [f"{name} #{seat}" if counts[name] > 1 else name for seat, name in enumerate(names)]


def sentences(game: AnyGame, events: Iterable[Message], names: Sequence[str]) -> list[str]:
    # The names go in last, since a bot may be called X1.
    fields = [f"{{{seat}}}" for seat in range(len(names))]
    texts = (game.describe_event(event, fields) for event in events)
    return [_JOKER.sub("Joker", text).format(*names) for text in texts if text]


def action_words(game: AnyGame, action: Message) -> str:
    return _JOKER.sub("Joker", game.describe_action(action))
