"""A table that can be played and looked at."""

from collections.abc import Sequence
from random import Random
from typing import Any, Final

from sixgun.errors import IllegalAction
from sixgun.games.outlaws import _flow as flow
from sixgun.games.outlaws._moves import all_actions
from sixgun.games.outlaws._table import Table
from sixgun.games.outlaws._views import encode_view
from sixgun.support.native import i64, mypyc_attr
from sixgun.v1.outlaws_pb2 import OutlawsView as View

_BY_KIND: Final = {
    "pick_gang": flow.pick_gang,
    "pick_outlaw": flow.pick_outlaw,
    "call": flow.call,
    "fold": flow.fold,
    "raise_to": flow.raise_to,
    "decline": flow.decline,
    "buy": flow.buy,
    "cower": flow.cower,
    "fight": flow.fight,
    "use_card": flow.use_card,
    "hold_up": flow.hold_up,
}
_PLAY: Final = [_BY_KIND[action.WhichOneof("kind") or ""] for action in all_actions()]


@mypyc_attr(serializable=True)
class OutlawsState(Table):
    __slots__ = ()

    def legal(self, seat: i64) -> Sequence[int]:
        return self.moves if seat in self.actors else ()

    def default(self, seat: i64) -> int:
        if seat not in self.actors:
            raise IllegalAction(f"seat {seat} is not asked now")
        return self.moves[0]

    def view(self, viewer: i64) -> View:
        return View.FromString(encode_view(self, viewer))

    def _serialised_view(self, viewer: i64) -> bytes:
        return encode_view(self, viewer)

    def copy(self) -> "OutlawsState":
        twin = OutlawsState.__new__(OutlawsState)
        self.copy_into(twin)
        return twin

    def _apply(self, seat: i64, move: i64) -> None:
        _PLAY[move](self, seat, move)

    def rollout(self, rng: Random, limit: Any = -1) -> int:
        """As `State.rollout`, but it is compiled: see benchmarks/fast_paths.py."""
        random = rng.random
        played: i64 = 0
        while (moves := self.moves) and played != limit:
            move = moves[int(random() * len(moves))]
            _PLAY[move](self, self.actors[0], move)
            played += 1
        return played
