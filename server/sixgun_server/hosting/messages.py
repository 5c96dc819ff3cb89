"""Server messages as bytes. Each is a whole PlayResponse, so joining several makes a frame."""

from functools import cache
from typing import Any

from sixgun import games
from sixgun._wire import nested
from sixgun.match._referee import OpenTurn, Referee
from sixgun.v1.game_pb2 import GameView
from sixgun.v1.log_pb2 import Ending, Header
from sixgun.v1.play_service_pb2 import End, PlayResponse, ServerMessage, Start, Turn

_VIEW, _EVENTS = Turn.VIEW_FIELD_NUMBER, Turn.EVENTS_FIELD_NUMBER
_TURN_IN_A_FRAME = PlayResponse.MESSAGES_FIELD_NUMBER, ServerMessage.TURN_FIELD_NUMBER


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
        nested(state.view(seat).SerializeToString(), _VIEW, envelope),
        defaults[default],
        *map(legal.__getitem__, moves),
    ]
    for event in open_turn.events:
        parts.append(nested(event.SerializeToString(), _EVENTS, envelope))
    return nested(b"".join(parts), *_TURN_IN_A_FRAME)


@cache
def _parts(name: str) -> tuple[int, list[bytes], list[bytes]]:
    """The game's field in every envelope, and each move as a legal action and as the default."""
    envelope = GameView.DESCRIPTOR.fields_by_name[name].number
    actions = [action.SerializeToString() for action in games.get(name).all_actions()]
    return (
        envelope,
        [nested(action, Turn.LEGAL_FIELD_NUMBER, envelope) for action in actions],
        [nested(action, Turn.DEFAULT_ACTION_FIELD_NUMBER, envelope) for action in actions],
    )
