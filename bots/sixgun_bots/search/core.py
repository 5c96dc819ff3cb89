"""Monte Carlo search over the worlds that a seat cannot tell apart, for any game."""

import math
from collections.abc import Sequence
from typing import Any, Generic, TypeVar

from google.protobuf.message import Message

from sixgun.games import State, Turn

__all__ = ["Guide", "search"]

V = TypeVar("V", bound=Message)

_SPARE_SECONDS = 0.1
"""What a search leaves on the clock, at the least, for its answer to travel."""


class Guide(Generic[V]):
    """What a search is told about a game, for one turn. As it stands it knows nothing."""

    def __init__(self, turn: Turn[Any, V, Any, Any]) -> None:
        self.turn = turn
        self.view = turn.view
        self.seat = turn.match.seat

    def candidates(self) -> Sequence[int]:
        """The moves worth trying. The first wins a tie, and a lone one is played unsearched."""
        return self.turn.moves

    def imagine(self) -> State[V]:
        """A world that agrees with the view, and takes its luck from `turn.rng`."""
        return self.turn.sample()

    def policy(self, world: State[V], view: V) -> int:
        """The next move of a rollout. `view` is all that the seat to make it may go by."""
        return self.turn.rng.choice(world.legal(world.actors[0]))

    def is_far_enough(self, view: V) -> bool:
        """Whether a rollout stops here, before the game is over."""
        return False

    def roll_out(self, world: State[V]) -> int:
        """Play the policy's move for every seat, until far enough. Returns how many were played."""
        played = 0
        while world.actors:
            seat = world.actors[0]
            view = world.view(seat)
            if self.is_far_enough(view):
                break
            world.play(seat, self.policy(world, view))
            played += 1
        return played

    def worth(self, world: State[V]) -> float:
        """Our share of the win, from 0 to 1, where a rollout stopped."""
        ranks = world.ranks()
        return 1 / ranks.count(1) if ranks[self.seat] == 1 else 0.0


def search(guide: Guide[V], budget: int) -> int:
    """The best candidate after about `budget` steps, each a world drawn or a move played.

    The budget is split into heats, and the worse half of the moves drops out after each. A clock
    ends the search early, once half of the time that was left is gone.
    """
    turn = guide.turn
    moves = list(guide.candidates())
    heats = math.ceil(math.log2(len(moves)))
    left = turn.seconds_left
    stop_at = max(left / 2, _SPARE_SECONDS) if left < math.inf else 0
    totals = dict.fromkeys(moves, 0.0)
    steps = worlds = 0
    for heat in range(1, heats + 1):
        while steps < budget * heat / heats and turn.seconds_left > stop_at:
            world, luck = guide.imagine(), turn.rng.getrandbits(64)
            worlds += 1
            steps += 1
            for move in moves:
                # With the same secrets and the same dice, only the move makes the difference.
                turn.rng.seed(luck)
                future = world.copy()
                future.play(guide.seat, move)
                steps += 1 + guide.roll_out(future)
                totals[move] += guide.worth(future)
        better = sorted(moves, key=lambda move: -totals[move])[: math.ceil(len(moves) / 2)]
        moves = [move for move in moves if move in better]
    best = moves[0]
    if worlds:
        turn.note(f"best of {len(totals)} moves: {totals[best] / worlds:.0%} in {worlds} worlds")
    return best
