"""Results summed by pair of players: all that the fit needs, however many matches there were."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.int64]
Sums: TypeAlias = NDArray[np.int32]

_FEWEST_TO_MERGE = 50_000


@dataclass(frozen=True, slots=True)
class Pairs:
    """An entry for each ordered pair that has met, sorted by player and then by opponent.

    The sums are whole numbers, so the order of the matches cannot change them.
    """

    player: Ints
    opponent: Ints
    met: Sums
    wins: Sums
    ties: Sums
    rest: Sums
    """The player's half-points against the rest of the table, in those matches."""
    together: Sums
    """The same, each multiplied by its half-points against this opponent."""


class PairTotals:
    """Adds up match results for each ordered pair of players."""

    def __init__(self, seats: int) -> None:
        self.seats = seats
        self._keys: list[Ints] = [np.zeros(0, np.int64)]
        self._sums: list[Sums] = [np.zeros((0, 5), np.int32)]

    def add(self, players: Ints, ranks: Ints) -> None:
        """Add matches. Both arrays have a row for each match and a column for each seat."""
        seat, other = np.nonzero(~np.eye(self.seats, dtype=bool))
        halves = 1 + np.sign(ranks[:, None, :] - ranks[:, :, None])
        against = halves[:, seat, other]
        # A seat ties with itself, which is the 1 taken off.
        rest = halves.sum(axis=2)[:, seat] - 1 - against
        columns = (np.ones_like(against), against == 2, against == 1, rest, rest * against)
        self._keys.append((players[:, seat] << 32 | players[:, other]).ravel())
        self._sums.append(np.stack([column.ravel() for column in columns], 1, dtype=np.int32))
        # Merging only when the new outweighs the old keeps the total work in step with the data.
        if sum(map(len, self._keys[1:])) > max(len(self._keys[0]), _FEWEST_TO_MERGE):
            self._merge()

    def pairs(self) -> Pairs:
        self._merge()
        keys = self._keys[0]
        return Pairs(keys >> 32, keys & 0xFFFF_FFFF, *self._sums[0].T)

    def _merge(self) -> None:
        if len(self._keys) > 1:
            keys, sums = sum_by(np.concatenate(self._keys), np.concatenate(self._sums))
            self._keys, self._sums = [keys], [sums]


def sum_by(keys: Ints, rows: Sums) -> tuple[Ints, Sums]:
    """Return the distinct keys in order, and for each the sum of the rows that have it."""
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    return keys[starts], np.add.reduceat(rows.take(order, axis=0), starts, dtype=np.int32)
