"""Intervals and the sequential test. A sample is a bot's mean win share over one deal."""

import math
from collections.abc import Sequence
from typing import Literal

Verdict = Literal["better", "not better", "undecided"]

_Z = 1.959964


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


class SequentialTest:
    """Decides between a share of `par` or less and one of `par + margin` or more.

    Two gamblers start with 1 each. One bets on every sample being above par, the other on its being
    below par + margin. Where a gambler is wrong the bets are fair at best, and by Ville's
    inequality such a fortune ever reaches 1 / error with a chance of at most `error`. That holds
    for any distribution of samples, however often we look.
    """

    def __init__(self, par: float, margin: float, error: float) -> None:
        self.verdict: Verdict = "undecided"
        self._par = par
        self._margin = margin
        self._goal = -math.log(error)
        self._above = self._below = 0.0
        # One imagined sample, as spread out as a single match, steadies the first stakes.
        self._count = 1
        self._squares = par * (1 - par)

    def add(self, sample: float) -> Verdict:
        par, bar = self._par, self._par + self._margin
        # The stake that grows fastest if the gambler is just right, short of risking everything.
        stake = self._margin * self._count / self._squares
        self._above += math.log1p(min(stake, 0.75 / par) * (sample - par))
        self._below += math.log1p(min(stake, 0.75 / (1 - bar)) * (bar - sample))
        self._count += 1
        self._squares += (sample - (par + bar) / 2) ** 2
        if self._above >= self._goal:
            self.verdict = "better"
        elif self._below >= self._goal:
            self.verdict = "not better"
        return self.verdict
