"""Intervals and the sequential test. A sample is a bot's mean win share over one deal."""

import math
from collections.abc import Sequence
from typing import Literal

Verdict = Literal["better", "not better", "undecided"]

_Z = 1.959964
_UNSEEN_SQUARES = 0.05


def interval(shares: Sequence[float], per_deal: int) -> tuple[float, float]:
    """Return 95% bounds on the mean of matches' shares, of which each `per_deal` share a deal."""
    deals = [shares[start : start + per_deal] for start in range(0, len(shares), per_deal)]
    return interval_of_deals(deals, per_deal)


def interval_of_deals(deals: Sequence[Sequence[float]], per_deal: int) -> tuple[float, float]:
    """Return 95% bounds on the mean share. A deal that was cut short has fewer than `per_deal`.

    It is the normal interval over deals, after adding about two deals that were all lost and two
    that were all won. For plain wins and losses that is Agresti and Coull's interval. The added
    deals stand for outcomes too rare to have been seen, so no run gives an interval of no width.
    """
    shares = [share for deal in deals for share in deal]
    added = _Z**2 / 2
    weight = len(shares) / per_deal + 2 * added
    centre = (sum(shares) / per_deal + added) / weight
    squares = sum(((sum(deal) - centre * len(deal)) / per_deal) ** 2 for deal in deals)
    squares += added * (centre**2 + (1 - centre) ** 2)
    reach = _Z * math.sqrt(squares) / weight
    return max(0.0, centre - reach), min(1.0, centre + reach)


def adjusted_estimate(
    groups: Sequence[Sequence[Sequence[float]]], per_deal: int
) -> tuple[float, float, float]:
    """Return the mean of luck-adjusted shares, and 95% bounds. A group is one pairing's deals.

    It is Student's interval over deals, each measured from its own group's mean. A small added
    spread stands for outcomes too rare to have been seen.
    """
    groups = [deals for deals in groups if deals]
    matches = sum(len(deal) for deals in groups for deal in deals)
    mean = math.fsum(sum(deal) for deals in groups for deal in deals) / max(matches, 1)
    low, high = 0.0, 1.0
    count = sum(map(len, groups))
    if (freedom := count - len(groups)) >= 2:
        squares = _UNSEEN_SQUARES
        for deals in groups:
            centre = sum(map(sum, deals)) / sum(map(len, deals))
            squares += sum(((sum(deal) - centre * len(deal)) / per_deal) ** 2 for deal in deals)
        # The first terms of the series for Student's quantile.
        quantile = _Z + 2.372 / freedom + 2.823 / freedom**2 + 2.556 / freedom**3
        reach = quantile * math.sqrt(squares * count / freedom) * per_deal / matches
        low, high = max(low, mean - reach), min(high, mean + reach)
    return mean, min(low, mean), max(high, mean)


class SequentialTest:
    """Decides between a share of `par` or less and one of `par + margin` or more.

    Two gamblers start with 1 each. One bets on every sample being above par, the other on its being
    below par + margin. Where a gambler is wrong the bets are fair at best, and by Ville's
    inequality such a fortune ever reaches 1 / error with a chance of at most `error`. That holds
    for any distribution of samples, however often we look.

    A sample may come with its luck, whose mean is 0 and whose size is at most `most_luck`. Taking
    any part of that out leaves the bets fair. A larger part steadies them, but makes the worst
    sample worse and so limits the stake. Each bet uses the part that past samples favour.
    """

    def __init__(self, par: float, margin: float, error: float, most_luck: float = 0.0) -> None:
        self.verdict: Verdict = "undecided"
        self._par = par
        self._margin = margin
        self._most_luck = most_luck
        self._goal = -math.log(error)
        self._above = self._below = 0.0
        # One imagined sample, as spread out as a single match, steadies the first stakes.
        self._count = 1
        parts = (0, 0.25, 0.5, 0.75, 1) if most_luck else (0,)
        self._squares: dict[float, float] = dict.fromkeys(parts, par * (1 - par))

    def add(self, sample: float, luck: float = 0.0) -> Verdict:
        par, bar = self._par, self._par + self._margin
        stake, part = self._bet(par)
        self._above += math.log1p(stake * (sample - part * luck - par))
        stake, part = self._bet(1 - bar)
        self._below += math.log1p(stake * (bar - sample + part * luck))
        self._count += 1
        for part in self._squares:
            self._squares[part] += (sample - part * luck - (par + bar) / 2) ** 2
        if self._above >= self._goal:
            self.verdict = "better"
        elif self._below >= self._goal:
            self.verdict = "not better"
        return self.verdict

    def _bet(self, worst_loss: float) -> tuple[float, float]:
        """Return the stake and the part that grow fastest if the gambler is just right."""
        bets = []
        for part, squares in self._squares.items():
            # No sample may take everything. The worst that luck allows is far rarer than a loss.
            most = (0.95 if part else 0.75) / (worst_loss + part * self._most_luck)
            stake = min(self._margin * self._count / squares, most)
            bets.append((stake * self._margin - stake**2 * squares / self._count / 2, stake, part))
        return max(bets)[1:]
