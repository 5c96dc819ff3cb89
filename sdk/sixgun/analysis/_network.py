"""A small network that scores the rows of a group: the moves of a turn, or the seats of a table."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float32]
Ints: TypeAlias = NDArray[np.intp]


class Groups(NamedTuple):
    """The input of a network."""

    shared: Floats
    """For each group, the features that its rows have in common."""
    rows: Floats
    """The rows of all the groups, end to end."""
    sizes: Ints

    @property
    def starts(self) -> Ints:
        starts: Ints = np.cumsum(self.sizes) - self.sizes
        return starts

    def sum(self, values: Floats) -> Floats:
        """One total for each group, from one value for each row."""
        totals: Floats = np.add.reduceat(values, self.starts)
        return totals

    def spread(self, values: Floats) -> Floats:
        """One value for each row, from one for each group."""
        spread: Floats = np.repeat(values, self.sizes, axis=0)
        return spread

    def softmax(self, scores: Floats) -> Floats:
        odds = np.exp(scores - self.spread(np.maximum.reduceat(scores, self.starts)))
        return floats(odds / self.spread(self.sum(odds)))


class Network(NamedTuple):
    """Two hidden layers, beside a linear path from each row straight to its outputs."""

    shared: Floats
    rows: Floats
    first_bias: Floats
    second: Floats
    second_bias: Floats
    last: Floats
    direct: Floats

    def layers(self, groups: Groups) -> tuple[Floats, Floats, Floats]:
        """Both hidden layers and the outputs, each with a line for every row."""
        first = groups.rows @ self.rows
        first += groups.spread(groups.shared @ self.shared + self.first_bias)
        np.maximum(first, 0, out=first)
        second = first @ self.second
        second += self.second_bias
        np.maximum(second, 0, out=second)
        return first, second, second @ self.last + groups.rows @ self.direct

    def __call__(self, groups: Groups) -> Floats:
        return self.layers(groups)[2]


def floats(values: object) -> Floats:
    return np.array(values, np.float32)


def one_hot(size: int) -> list[list[float]]:
    """For each index, a list with 1 there and 0 elsewhere."""
    return [[float(at == index) for at in range(size)] for index in range(size)]
