"""Encodes the turns that a bot is sent."""

from functools import cache
from typing import Final

from sixgun._wire import FieldPrefix
from sixgun.engine._envelopes import field_number
from sixgun.engine._referee import OpenTurn, Referee
from sixgun.games import AnyGame
from sixgun.v1.play_service_pb2 import PlayResponse, ServerMessage, Turn

_IN_A_RESPONSE: Final = FieldPrefix(
    PlayResponse.MESSAGES_FIELD_NUMBER, ServerMessage.TURN_FIELD_NUMBER
)


class TurnEncoder:
    """Encodes one game's turns, in parts: messages that are joined end to end parse as one."""

    def __init__(self, game: AnyGame) -> None:
        envelope = field_number(game)
        self._view = FieldPrefix(Turn.VIEW_FIELD_NUMBER, envelope)
        self._event = FieldPrefix(Turn.EVENTS_FIELD_NUMBER, envelope)
        self._default = FieldPrefix(Turn.DEFAULT_ACTION_FIELD_NUMBER, envelope)
        self._actions = [each.SerializeToString() for each in game.all_actions()]
        legal = FieldPrefix(Turn.LEGAL_FIELD_NUMBER, envelope)
        self._as_legal = [legal.around(action) for action in self._actions]

    def turn(
        self, match_id: str, referee: Referee, turn: OpenTurn, left_us: int, ids_only: bool
    ) -> bytes:
        seat, state = turn.seat, referee.state
        moves, default = state.legal(seat), state.default(seat)
        encoded: bytes = Turn(
            match_id=match_id,
            turn_id=turn.id,
            left_ms=left_us // 1000,
            bank_ms=min(left_us, referee.bank_us(seat)) // 1000,
            legal_ids=moves,
            default_id=default,
        ).SerializeToString()
        encoded = encoded + self._view.around(state._serialised_view(seat))
        for event in turn.unseen:
            encoded = encoded + self._event.around(event.encoded_for(seat))
        if ids_only:
            return encoded
        as_legal = self._as_legal
        encoded = encoded + self._default.around(self._actions[default])
        return encoded + b"".join([as_legal[move] for move in moves])


@cache
def _turn_encoder(game: AnyGame) -> TurnEncoder:
    return TurnEncoder(game)


def encode_turn(
    match_id: str, referee: Referee, open_turn: OpenTurn, left_us: int, ids_only: bool = False
) -> bytes:
    """Encode a whole PlayResponse that holds one turn. Several joined end to end make a frame.

    With `ids_only`, the legal moves and the default are sent as ids and not also as actions.
    """
    turn = _turn_encoder(referee.game).turn(match_id, referee, open_turn, left_us, ids_only)
    return _IN_A_RESPONSE.around(turn)
