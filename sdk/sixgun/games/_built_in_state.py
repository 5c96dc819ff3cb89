"""The base of the built-in games' states.

`State` must stay an ordinary class, so that users can subclass it in either build, and a compiled
class cannot safely inherit from one. So this class has the same methods, and is registered as a
virtual subclass of `State`.
"""

from collections.abc import Sequence
from random import Random
from typing import Any, cast

from sixgun.games.state import State, illegal_move, rank_by
from sixgun.support.native import i64, mypyc_attr


@mypyc_attr(serializable=True)
class BuiltInState(State[Any]):
    __slots__ = ("actors",)

    actors: tuple[int, ...]

    def legal(self, seat: i64) -> Sequence[int]:
        raise NotImplementedError

    def scores(self) -> Sequence[int]:
        raise NotImplementedError

    def _apply(self, seat: i64, move: i64) -> None:
        raise NotImplementedError

    def ranks(self) -> Sequence[int]:
        return rank_by(self.scores())

    def play(self, seat: i64, move: Any) -> None:
        if move not in self.legal(seat):
            raise illegal_move(seat, move)
        self._apply(seat, move)

    def rollout(self, rng: Random, limit: Any = -1) -> int:
        """Do as `State.rollout`. Each game has its own loop, which knows its list of moves."""
        raise NotImplementedError


def draw_below(luck: Any, bound: i64) -> i64:
    """Call a stream's `below`. A user's own stream may answer with a NumPy integer."""
    drawn: i64 = luck.below(bound)
    return drawn


def as_state(state: BuiltInState) -> State[Any]:
    """Return the same object, under the type that the rest of Sixgun knows."""
    return cast("State[Any]", state)
