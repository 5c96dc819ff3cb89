"""Server messages as bytes. Each is a whole PlayResponse, so joining several makes a frame."""

from functools import cache
from typing import Any

from sixgun import games
from sixgun.match._records import varint
from sixgun.match._referee import OpenTurn, Referee
from sixgun.v1.game_pb2 import GameView
from sixgun.v1.log_pb2 import Ending, Header
from sixgun.v1.play_service_pb2 import End, PlayResponse, ServerMessage, Start, Turn


def message(**kind: Any) -> bytes:
    return PlayResponse(messages=[ServerMessage(**kind)]).SerializeToString()


def start(header: Header, seat: int) -> bytes:
    told = Start(header=header, seat=seat, nonce=header.nonces[seat])
    told.header.ClearField("nonces")
    return message(start=told)


def end(header: Header, ending: Ending, seat: int, events: list[Any]) -> bytes:
    wrapped: list[Any] = [{header.game: event} for event in events]
    return message(end=End(header=header, ending=ending, seat=seat, events=wrapped))


def turn(referee: Referee, open_turn: OpenTurn, left_us: int) -> bytes:
    """Put together from parts, since most of a turn is legal actions whose bytes never change."""
    seat, state = open_turn.seat, referee.state
    envelope, legal, defaults = _parts(referee.game.name)
    moves, default = state.legal(seat), state.default(seat)
    parts = [
        Turn(
            match_id=referee.header.match_id,
            turn_id=open_turn.id,
            left_ms=left_us // 1000,
            bank_ms=min(left_us, referee.bank_us(seat)) // 1000,
            legal_ids=moves,
            default_id=default,
        ).SerializeToString(),
        _field(Turn.VIEW_FIELD_NUMBER, _field(envelope, state.view(seat).SerializeToString())),
        defaults[default],
    ]
    parts += [legal[move] for move in moves]
    parts += [
        _field(Turn.EVENTS_FIELD_NUMBER, _field(envelope, event.SerializeToString()))
        for event in open_turn.events
    ]
    body = _field(ServerMessage.TURN_FIELD_NUMBER, b"".join(parts))
    return _field(PlayResponse.MESSAGES_FIELD_NUMBER, body)


def _field(number: int, body: bytes) -> bytes:
    return varint(number << 3 | 2) + varint(len(body)) + body


@cache
def _parts(name: str) -> tuple[int, list[bytes], list[bytes]]:
    """The game's field in every envelope, and each move as a legal action and as the default."""
    envelope = GameView.DESCRIPTOR.fields_by_name[name].number
    actions = [_field(envelope, each.SerializeToString()) for each in games.get(name).all_actions()]
    return (
        envelope,
        [_field(Turn.LEGAL_FIELD_NUMBER, action) for action in actions],
        [_field(Turn.DEFAULT_ACTION_FIELD_NUMBER, action) for action in actions],
    )
