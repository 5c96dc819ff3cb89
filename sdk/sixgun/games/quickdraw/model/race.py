"""One seat's race to a target, from the solved tables.

A race is at a **stage**, which stands for all positions with the same number of dice missing and
about the same rolls to go. Stage 0 is a complete hand. A spread is a probability for each stage.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from sixgun import cards
from sixgun.games.quickdraw import DICE, GUNSLINGERS
from sixgun.games.quickdraw.model.files import arrays

Doubles: TypeAlias = NDArray[np.float64]

ROLL = 64
"""The tables count rolls in these parts."""
STAGES_PER_ROLL = 2

_SIDE: dict[int, int] = {face: side for faces in DICE for side, face in enumerate(faces)}


class Target:
    """The dice that can help against a gunslinger. Its tables have an axis for each of them."""

    def __init__(self, number: int) -> None:
        hand = GUNSLINGERS[number]
        self.wanted = frozenset(hand + cards.JOKERS)
        self.dice = [die for die, faces in enumerate(DICE) if self.wanted.intersection(faces)]
        found = np.ix_(*(np.array([f in self.wanted for f in DICE[die]], int) for die in self.dice))
        self.missing = np.maximum(len(hand) - sum(each.astype(np.int8) for each in found), 0)

    def index(self, faces: Sequence[int], rolled: Iterable[int] = ()) -> tuple[int | slice, ...]:
        """Where these faces are in a table, with a whole axis for each die that is rolled."""
        return tuple(slice(6) if die in rolled else _SIDE[faces[die]] for die in self.dice)


class Race(Target):
    def __init__(self, number: int) -> None:
        super().__init__(number)
        tables = arrays("quickdraw")
        self._rolls = tables[f"rolls_{number}"]
        self._stages = tables["stages"][self.missing, rough_rolls(self._rolls)]
        self._count = len(tables["roll"])
        self.start = self.spread([], self.dice)
        self.length = self.rolls_left([], self.dice)

    def rolls_left(self, faces: Sequence[int], rolled: Iterable[int] = ()) -> float:
        """The mean number of rolls that best play still needs, once these dice are rolled."""
        outcomes = self._rolls[self.index(faces, rolled)]
        return float(outcomes.sum() / outcomes.size / ROLL)

    def stage(self, faces: Sequence[int]) -> int:
        return int(self._stages[self.index(faces)])

    def spread(self, faces: Sequence[int], rolled: Iterable[int] = ()) -> Doubles:
        """The chance of each stage once these dice are rolled."""
        outcomes = self._stages[self.index(faces, rolled)].ravel()
        return np.bincount(outcomes, minlength=self._count) / outcomes.size


@cache
def race(gunslinger: int) -> Race:
    return Race(gunslinger)


def rough_rolls(rolls: NDArray[np.uint16]) -> NDArray[np.uint16]:
    return rolls // (ROLL // STAGES_PER_ROLL)
