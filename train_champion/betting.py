"""Solving the betting of an Outlaws hand between two seats, for money, by CFR+ self-play."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sixgun.games.outlaws.model.betting import (
    CHIP,
    FOLD,
    HANDS,
    LINES,
    PARTS,
    SHARED,
    Line,
    answers,
)
from sixgun.games.outlaws.model.files import FOLDER
from sixgun.games.outlaws.model.gangs import hand_order

Array: TypeAlias = NDArray[Any]
Strategy: TypeAlias = dict[Line, Array]
"""For each line with a seat to act: by hand, the probability of each answer."""
Judge: TypeAlias = Callable[[Line, Array, Array], Array]
"""From a line, the rival's reach and the values of our answers by hand, gives the line's value."""

_ITERATIONS = 300
_RARE = 0.02
_OPEN = [line for line in [(), *LINES] if answers(line)]


def write() -> None:
    mixes, losses = [], []
    for rank in range(len(SHARED)):
        hand = Hand(rank)
        strategy = {line: _shares(mix * (mix >= _RARE)) for line, mix in hand.solve().items()}
        mixes.append(_table(strategy) * PARTS)
        losses.append(np.minimum(_table(hand.losses(strategy)) * 2 * CHIP, 255))
        print(
            f"shared rank {rank}: a best response wins ${CHIP * hand.weakness(strategy):.2f} a hand"
        )
    mix, loss = (np.round(each).astype(np.uint8) for each in (mixes, losses))
    np.savez_compressed(FOLDER / "outlaws-betting.npz", mix=mix, loss=loss)


class Hand:
    """One shared card's game. A reach is, by hand, how likely a seat is to have played a line."""

    def __init__(self, rank: int) -> None:
        hands = HANDS[rank]
        order = np.array([hand_order(SHARED[rank], *hand) for hand in hands])
        apart = np.array([[a not in other and b not in other for other in hands] for a, b in hands])
        self._meets = apart / apart.sum(axis=1)
        self._beats = np.sign(order[:, None] - order) * self._meets

    def solve(self) -> Strategy:
        regrets = {line: np.zeros((len(self._meets), len(answers(line)))) for line in _OPEN}
        current = {line: _shares(each) for line, each in regrets.items()}
        totals = {line: np.zeros_like(each) for line, each in regrets.items()}

        def learn(line: Line, reach: Array, values: Array) -> Array:
            value: Array = (values * current[line]).sum(axis=1)
            regrets[line] = np.maximum(regrets[line] + values - value[:, None], 0)
            current[line] = _shares(regrets[line])
            return value

        for iteration in range(1, _ITERATIONS + 1):
            for seat in (0, 1):
                self._value(seat, current, learn)
            reaches = {line: np.ones(len(self._meets)) for line in _OPEN if len(line) < 2}
            for line in _OPEN:
                played = reaches[line][:, None] * current[line]
                totals[line] += iteration**2 * (played + 1e-9 * current[line])
                for at, answer in enumerate(answers(line)):
                    for reply in answers((*line, answer)):
                        reaches[*line, answer, reply] = played[:, at]
        return {line: _shares(each) for line, each in totals.items()}

    def weakness(self, strategy: Strategy) -> float:
        """The chips a hand that a best response wins, as a mean over both seats."""
        best = [self._value(seat, strategy, lambda *got: got[2].max(axis=1)) for seat in (0, 1)]
        return float(np.mean(best))

    def losses(self, strategy: Strategy) -> Strategy:
        """The chips that each answer loses beside the best, against a rival who plays so."""
        found = {}

        def note(line: Line, reach: Array, values: Array) -> Array:
            best: Array = values.max(axis=1)
            found[line] = (best[:, None] - values) / (self._meets @ reach)[:, None]
            return best

        # A rival who never plays a line would leave its hands there unknown.
        slipping = {line: _shares(mix + 1e-4) for line, mix in strategy.items()}
        for seat in (0, 1):
            self._value(seat, slipping, note)
        return found

    def _value(
        self, seat: int, rival: Strategy, judge: Judge, line: Line = (), reach: Array | None = None
    ) -> Array:
        """By hand, the chips that the seat wins from here, weighted by the rival's reach."""
        reach = np.ones(len(self._meets)) if reach is None else reach
        ours = len(line) % 2 == seat
        if not answers(line):
            if line[-1] != FOLD:
                return np.asarray(self._beats @ reach * (1 + line[-1]))
            forfeited = 1 + (line[-3] if len(line) > 2 else 0)
            return np.asarray(self._meets @ reach * (forfeited if ours else -forfeited))
        values = [
            self._value(
                seat, rival, judge, (*line, each), reach if ours else reach * rival[line][:, at]
            )
            for at, each in enumerate(answers(line))
        ]
        return judge(line, reach, np.column_stack(values)) if ours else np.sum(values, axis=0)


def _shares(weights: Array) -> Array:
    """Each row over its sum. A row of zeros is shared evenly."""
    shares: Array = (weights + 1e-30) / (weights + 1e-30).sum(axis=1, keepdims=True)
    return shares


def _table(by_line: Strategy) -> Array:
    return np.column_stack(
        [by_line[line[:-1]][:, answers(line[:-1]).index(line[-1])] for line in LINES]
    )
