"""Server messages as bytes. Each is a whole PlayResponse, so joining several makes a frame."""

from functools import cache, lru_cache
from itertools import repeat
from typing import Any

from sixgun import games
from sixgun._wire import nested
from sixgun.games.story import Told
from sixgun.match._referee import OpenTurn, Referee
from sixgun.v1.game_pb2 import GameView
from sixgun.v1.log_pb2 import Ending, Header
from sixgun.v1.play_service_pb2 import End, PlayResponse, ServerMessage, Start, Turn

_MESSAGES, _TURN = PlayResponse.MESSAGES_FIELD_NUMBER, ServerMessage.TURN_FIELD_NUMBER
_MATCH_ID, _VIEW = Turn.MATCH_ID_FIELD_NUMBER, Turn.VIEW_FIELD_NUMBER


def message(**kind: Any) -> bytes:
    return PlayResponse(messages=[ServerMessage(**kind)]).SerializeToString()


def start(header: Header, seat: int) -> bytes:
    told = Start(header=header, seat=seat, nonce=header.nonces[seat])
    told.header.ClearField("nonces")
    return message(start=told)


def end(header: Header, ending: Ending, seat: int, events: list[Any]) -> bytes:
    wrapped: list[Any] = [{header.game: event} for event in events]
    return message(end=End(header=header, ending=ending, seat=seat, events=wrapped))


def turn(match_id: str, referee: Referee, open_turn: OpenTurn, left_us: int) -> bytes:
    """Put together from parts, since most of them recur from one turn to another."""
    seat, state = open_turn.seat, referee.state
    envelope, legal, defaults = _actions(referee.game.name)
    parts = (
        nested(match_id.encode(), _MATCH_ID),
        _clock(open_turn.id, left_us // 1000, referee.bank_us(seat) // 1000),
        nested(state._serialised_view(seat), _VIEW, envelope),
        defaults[state.default(seat)],
        *map(legal.__getitem__, state.legal(seat)),
        *map(_event, open_turn.told, repeat(seat), repeat(envelope)),
    )
    return nested(b"".join(parts), _MESSAGES, _TURN)


@lru_cache(maxsize=1 << 12)
def _clock(turn_id: int, left_ms: int, bank_ms: int) -> bytes:
    return Turn(turn_id=turn_id, left_ms=left_ms, bank_ms=min(left_ms, bank_ms)).SerializeToString()


@lru_cache(maxsize=1 << 14)
def _event(told: Told[Any], seat: int, envelope: int) -> bytes:
    return nested(told._form_for(seat), Turn.EVENTS_FIELD_NUMBER, envelope)


@cache
def _actions(name: str) -> tuple[int, list[bytes], list[bytes]]:
    """The game's field in every envelope, and each move as a legal action and as the default."""
    legal, defaults = [], []
    for move, action in enumerate(games.get(name).all_actions()):
        wrapped: Any = {name: action}
        legal.append(Turn(legal=[wrapped], legal_ids=[move]).SerializeToString())
        defaults.append(Turn(default_action=wrapped, default_id=move).SerializeToString())
    return GameView.DESCRIPTOR.fields_by_name[name].number, legal, defaults
