"""Encodes the turns that a bot is sent, from parts that recur from one turn to another."""

from functools import cache, lru_cache

from sixgun._wire import FieldPrefix
from sixgun.engine._envelopes import field_number, wrap
from sixgun.engine._referee import OpenTurn, Referee
from sixgun.games import AnyGame
from sixgun.v1.game_pb2 import GameAction
from sixgun.v1.play_service_pb2 import PlayResponse, ServerMessage, Turn

_TURN = FieldPrefix(PlayResponse.MESSAGES_FIELD_NUMBER, ServerMessage.TURN_FIELD_NUMBER)
_MATCH_ID = FieldPrefix(Turn.MATCH_ID_FIELD_NUMBER)


def encode_turn(match_id: str, referee: Referee, open_turn: OpenTurn, left_us: int) -> bytes:
    """Encode a whole PlayResponse that holds one turn. Several joined end to end make a frame."""
    seat, state = open_turn.seat, referee.state
    view_at, event_at, legal, defaults = _parts(referee.game)
    name, view = match_id.encode(), state._serialised_view(seat)
    parts = [
        _MATCH_ID[len(name)],
        name,
        _clock(open_turn.id, left_us // 1000, referee.bank_us(seat) // 1000),
        view_at[len(view)],
        view,
        defaults[state.default(seat)],
    ]
    for move in state.legal(seat):
        parts.append(legal[move])
    for told in open_turn.told:
        form = told._form_for(seat)
        parts += event_at[len(form)], form
    return _TURN.around(b"".join(parts))


@lru_cache(maxsize=1 << 12)
def _clock(turn_id: int, left_ms: int, bank_ms: int) -> bytes:
    return Turn(turn_id=turn_id, left_ms=left_ms, bank_ms=min(left_ms, bank_ms)).SerializeToString()


@cache
def _parts(game: AnyGame) -> tuple[FieldPrefix, FieldPrefix, list[bytes], list[bytes]]:
    """Where a game's view and events go, and each move as a legal action and as the default."""
    legal, defaults = [], []
    for move, action in enumerate(game.all_actions()):
        wrapped = wrap(GameAction, game, action)
        legal.append(Turn(legal=[wrapped], legal_ids=[move]).SerializeToString())
        defaults.append(Turn(default_action=wrapped, default_id=move).SerializeToString())
    envelope = field_number(game)
    view_at, event_at = (
        FieldPrefix(Turn.VIEW_FIELD_NUMBER, envelope),
        FieldPrefix(Turn.EVENTS_FIELD_NUMBER, envelope),
    )
    return view_at, event_at, legal, defaults
