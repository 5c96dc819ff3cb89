"""A log as rows. Columns are promised for good: new ones go at the end."""

import json
from collections.abc import Iterable, Iterator
from datetime import UTC
from functools import cache
from typing import Any

from google.protobuf.message import Message

from sixgun.engine import game_of, options_of, unwrap
from sixgun.errors import BadLog
from sixgun.games import AnyGame
from sixgun.match import MatchLog
from sixgun.support.json_form import as_dict
from sixgun.v1.log_pb2 import Cause, Note

Row = dict[str, Any]
Columns = dict[str, Any]
"""Each column's kind: a word, [kind] for a list, or more Columns for a struct.

A "json" value is held as its text, since the games' messages share no schema.
"""

_MATCH: Columns = {
    "match_id": "text",
    "game": "text",
    "rules_version": "int",
    "options": "json",
    "seats": "int",
    "ladder": "text",
    "tournament": "text",
    "rated": "bool",
    "start_time": "time",
    "voided": "bool",
}
_PLAYER: Columns = {
    "seat": "int",
    "owner": "text",
    "bot": "text",
    "version": "text",
    "rank": "int",
    "score": "int",
    "win_share": "float",
    "forfeited": "bool",
}
DECISION_COLUMNS: Columns = {
    **_MATCH,
    **_PLAYER,
    "decision": "int",
    "turn_id": "int",
    "view": "json",
    "legal": ["json"],
    "legal_ids": ["int"],
    "action": "json",
    "action_id": "int",
    "cause": "text",
    "failed": "bool",
    "at_ms": "int",
    "think_us": "int",
    "bank_left_us": "int",
}
NOTE_COLUMN: Columns = {"note": "text"}
"""Written only on request, since notes are private."""
MATCH_COLUMNS: Columns = {
    **_MATCH,
    "free_ms": "int",
    "bank_ms": "int",
    "decisions": "int",
    "duration_ms": "int",
    "players": [_PLAYER | {"timeouts": "int"}],
}

_LARGEST_EXACT = 2**53
"""Readers that parse JSON numbers as doubles are exact up to here."""

compact_json = json.JSONEncoder(separators=(",", ":")).encode


def match_row(log: MatchLog) -> Row:
    """Verifies the log, and raises BadLog for anything that would stop its rows part-way."""
    log.verify()
    header = log.header
    decisions = duration_ms = 0
    for record in log.records():
        decisions += record.HasField("decision")
        times = record.decision.at_ms, record.resignation.at_ms, record.voiding.at_ms
        duration_ms = max(duration_ms, *times)
    try:
        start = header.start_time.ToDatetime(UTC) if header.HasField("start_time") else None
    except (ValueError, OverflowError):
        raise _impossible_time(log) from None
    if duration_ms > _LARGEST_EXACT:
        raise _impossible_time(log)
    clocked = header.HasField("time_control")
    return {
        "match_id": header.match_id,
        "game": header.game,
        "rules_version": header.rules_version,
        "options": _as_json(options_of(game_of(header), header.options)),
        "seats": len(header.players),
        "ladder": header.ladder,
        "tournament": header.tournament,
        "rated": header.rated,
        "start_time": start,
        "voided": log.result.voided,
        "free_ms": header.time_control.free_ms if clocked else None,
        "bank_ms": header.time_control.bank_ms if clocked else None,
        "decisions": decisions,
        "duration_ms": duration_ms,
        "players": [_player(log, seat) for seat in range(len(header.players))],
    }


def decision_rows(log: MatchLog, match: Row, notes: Iterable[Note] = ()) -> Iterator[Row]:
    """`match` is the log's `match_row`."""
    game = log.game
    by_seat = [
        {name: match[name] for name in _MATCH} | {name: player[name] for name in _PLAYER}
        for player in match["players"]
    ]
    noted = {(note.seat, note.turn_id): note.text for note in notes}
    number = 0
    for moment in log.moments():
        turn, decision = moment.turn, moment.decision
        if turn is None or decision is None:
            continue
        number += 1
        move = game.action_id(unwrap(game, decision.action))
        yield by_seat[decision.seat] | {
            "decision": number,
            "turn_id": decision.turn_id,
            "view": _as_json(turn.view),
            "legal": [_action_json(game, legal) for legal in turn.moves],
            "legal_ids": turn.moves,
            "action": _action_json(game, move),
            "action_id": move,
            "cause": Cause.Name(decision.cause).removeprefix("CAUSE_").lower(),
            "failed": decision.failed,
            "at_ms": decision.at_ms,
            "think_us": decision.think_us,
            "bank_left_us": decision.bank_left_us,
            "note": noted.get((decision.seat, decision.turn_id)),
        }


def _player(log: MatchLog, seat: int) -> Row:
    player = log.header.players[seat]
    row = {"seat": seat, "owner": player.owner, "bot": player.bot, "version": player.version}
    if log.result.voided:
        return row | dict.fromkeys(("rank", "score", "win_share", "forfeited", "timeouts"))
    own = log.result.seats[seat]
    return row | {
        "rank": own.rank,
        "score": own.score,
        "win_share": (own.rank == 1) / sum(other.rank == 1 for other in log.result.seats),
        "forfeited": own.forfeited,
        "timeouts": own.timeouts,
    }


def _impossible_time(log: MatchLog) -> BadLog:
    return BadLog(f"{log.source or log.header.match_id}: altered: it holds an impossible time")


@cache
def _action_json(game: AnyGame, move: int) -> str:
    return _as_json(game.action(move))


def _as_json(message: Message) -> str:
    return compact_json(as_dict(message))
