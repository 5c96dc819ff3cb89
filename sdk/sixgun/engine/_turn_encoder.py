"""Encodes the turns that a bot is sent."""

from functools import cache
from typing import Final

from sixgun._wire import FieldPrefix, varint
from sixgun.engine._envelopes import field_number
from sixgun.engine._referee import OpenTurn, Referee
from sixgun.games import AnyGame
from sixgun.v1 import _encode_play_service as encode
from sixgun.v1.play_service_pb2 import PlayResponse, ServerMessage, Turn

_IN_A_RESPONSE: Final = FieldPrefix(
    PlayResponse.MESSAGES_FIELD_NUMBER, ServerMessage.TURN_FIELD_NUMBER
)
_LEGAL_IDS: Final = FieldPrefix(Turn.LEGAL_IDS_FIELD_NUMBER)


class TurnEncoder:
    """Encodes one game's turns."""

    def __init__(self, game: AnyGame) -> None:
        self._envelope = envelope = FieldPrefix(field_number(game))
        self._actions = [envelope.around(each.SerializeToString()) for each in game.all_actions()]
        # A turn may offer hundreds of moves. Messages that are joined end to end parse as one.
        self._as_legal = [
            encode.turn(legal=[action], legal_ids=[move])
            for move, action in enumerate(self._actions)
        ]
        self._as_id = [varint(move) for move in range(len(self._actions))]

    def turn(
        self, match_id: str, referee: Referee, turn: OpenTurn, left_us: int, ids_only: bool
    ) -> bytes:
        seat, state, envelope = turn.seat, referee.state, self._envelope
        moves, default = state.legal(seat), state.default(seat)
        encoded = encode.turn(
            match_id=match_id,
            turn_id=turn.id,
            view=envelope.around(state._serialised_view(seat)),
            default_action=None if ids_only else self._actions[default],
            events=[envelope.around(event.encoded_for(seat)) for event in turn.unseen],
            left_ms=left_us // 1000,
            bank_ms=min(left_us, referee.bank_us(seat)) // 1000,
            default_id=default,
        )
        if ids_only:
            as_id = self._as_id
            return encoded + _LEGAL_IDS.around(b"".join([as_id[move] for move in moves]))
        as_legal = self._as_legal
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
