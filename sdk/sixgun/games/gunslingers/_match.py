"""All that a match holds: the table, the points, whose turn it is and who must answer."""

from collections.abc import Sequence
from typing import Final

from sixgun.games.chance import Chance
from sixgun.games.gunslingers._data import HAND_SIZES, TURN, View
from sixgun.games.gunslingers._moves import NONE, Move
from sixgun.games.gunslingers._showdown import Showdown
from sixgun.games.gunslingers._table import Table
from sixgun.games.state import State
from sixgun.support.native import i64, mypyc_attr

_AFTER: Final = {
    seats: [(*range(seat + 1, seats), *range(seat)) for seat in range(seats)]
    for seats in HAND_SIZES
}


@mypyc_attr(serializable=True)
class MatchState(State[View]):
    """What the cards' rules change and the views show. `GunslingersState` plays it."""

    __slots__ = (
        "_legal",
        "actors",
        "chance",
        "extra_turns",
        "in_play",
        "phase",
        "points",
        "resolving",
        "resolving_position",
        "round",
        "rounds",
        "seats",
        "showdown",
        "table",
        "turn_seat",
        "turns_taken",
        "waiting",
    )

    table: Table

    def __init__(self, rounds: int, seats: int, chance: Chance) -> None:
        """A match with no table yet: `start_round` deals one."""
        self.actors: tuple[int, ...] = ()
        self.rounds = rounds
        self.seats = seats
        self.chance = chance
        self.points = [0] * seats
        self.showdown: Showdown | None = None
        self.round = self.turn_seat = self.turns_taken = self.extra_turns = 0
        self.phase: View.Phase.ValueType = TURN
        self.waiting: list[int] = []
        """The seats that must answer after the one that is being asked."""
        self.in_play = 0
        """A card that has been played, and goes on the pile when the turn ends."""
        self.resolving = 0
        self.resolving_position: int = NONE
        self._legal: Sequence[int] = ()
        """The actor's moves, once they have been asked for."""

    def after(self, seat: i64) -> Sequence[int]:
        """The other seats, in the order of play."""
        return _AFTER[self.seats][seat]

    def ask(self, phase: View.Phase.ValueType, cause: Move, seats: list[int]) -> None:
        """Hold the turn open until each of these seats has answered."""
        self.phase = phase
        self.resolving = cause.card
        self.resolving_position = cause.place
        self.waiting = seats
