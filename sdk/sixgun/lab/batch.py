"""Many self-play matches, stepped at once. docs/training.md describes it."""

import operator
import pickle
from collections.abc import Mapping
from functools import cache
from random import Random
from typing import Any, Self

from sixgun.errors import IllegalAction, MalformedAction, MissingExtra
from sixgun.games import AnyGame, State
from sixgun.games._rows import Rows
from sixgun.games.chance import RandomChance
from sixgun.lab._learning.episodes import observation_size, reward, turn_based
from sixgun.lab._learning.stepping import step_tables
from sixgun.lab._local.play import check_positive, derive, seed_or_new

try:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray
except ImportError as error:
    raise MissingExtra("sixgun.lab.batch", "rl") from error

from sixgun.lab._learning.observations import as_array

__all__ = ["Tables"]


class Tables:
    """`count` matches, each always waiting for one seat's move.

    The arrays have a row for each table. Each step makes new ones, so old ones can be kept.
    """

    observation: NDArray[np.float32]
    """The encoded view of the seat that is to move."""
    action_mask: NDArray[np.int8]
    """1 at the id of each action that is legal for that seat."""
    seat: NDArray[np.int64]
    """The seat that is to move. Seats that choose at once are asked in seat order."""
    seed: int
    """The one that was given, or else drawn."""
    _was_interrupted: bool

    def __init__(
        self,
        game: str | AnyGame,
        count: int,
        seats: int = 2,
        seed: int | None = None,
        *,
        options: Mapping[str, object] | None = None,
    ) -> None:
        check_positive({"count": count})
        self.game, self._options = turn_based(game, seats, options)
        self.game.require("Tables", "layout", "encode")
        self._seats = operator.index(seats)
        self.seed = seed = seed_or_new(seed)
        self._luck = [RandomChance(Random(derive("table", seed, table))) for table in range(count)]
        self._states = [self._deal(table) for table in range(count)]
        self._advance([])

    def __deepcopy__(self, _: object) -> Self:
        # `deepcopy` keeps a generator's bound methods, so the copy would draw from our luck.
        twin: Self = pickle.loads(pickle.dumps(self))
        return twin

    def step(self, actions: ArrayLike) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """Play an action's id at each table. A bad one raises, and no table changes.

        Return the rewards, by table and seat, and which tables ended. Those are dealt again.
        """
        if self._was_interrupted:
            self._advance([])
        return self._advance(self._checked(np.asarray(actions)))

    def view(self, table: int) -> Any:
        """Return the message that a table's observation encodes, as a bot gets it."""
        state = self._states[table]
        return state.view(state.actors[0])

    def _deal(self, table: int) -> State[Any]:
        return self.game.start(self._options, self._seats, self._luck[table], None)

    def _checked(self, actions: NDArray[Any]) -> list[int]:
        count = len(self._states)
        if actions.shape != (count,) or actions.dtype.kind not in "iu":
            raise MalformedAction(
                f"step takes {count} whole numbers, an action's id for each table, "
                f"not {actions.dtype} of shape {actions.shape}"
            )
        known = (actions >= 0) & (actions < self.game.action_count)
        legal = known & (self._legal[np.arange(count), actions * known] == 1)
        if not legal.all():
            table = int(legal.argmin())
            raise IllegalAction(
                f"seat {self.seat[table]} of table {table} may not play action {actions[table]} "
                "now: choose where its action_mask is 1"
            )
        moves: list[int] = actions.tolist()
        return moves

    def _advance(self, moves: list[int]) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        game, states, count = self.game, self._states, len(self._states)
        rewards, ended = np.zeros((count, self._seats), np.float32), np.zeros(count, np.bool_)

        def on_end(table: int) -> State[Any]:
            rewards[table], ended[table] = _rewards(tuple(states[table].ranks())), True
            return self._deal(table)

        rows, masks = Rows(count * observation_size(game)), bytearray(count * game.action_count)
        self._was_interrupted = True
        seats = step_tables(game, states, moves, on_end, rows, masks)
        self.observation = as_array(rows).reshape(count, -1)
        self.action_mask = np.frombuffer(masks, np.int8).reshape(count, -1)
        self.seat = np.array(seats, np.int64)
        # Nothing else checks a move, and the caller may change `action_mask`.
        self._legal: NDArray[np.int8] = self.action_mask.copy()
        self._was_interrupted = False
        return rewards, ended


@cache
def _rewards(ranks: tuple[int, ...]) -> NDArray[np.float32]:
    return np.array([reward(rank, ranks) for rank in ranks], np.float32)
