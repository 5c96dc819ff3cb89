"""A regularised Bradley-Terry fit, with intervals. docs/methods.md explains the model.

Strengths are in natural log-odds here, and in Elo points outside.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import cg
from scipy.special import expit, log_expit

from sixgun_server.ratings import variances
from sixgun_server.ratings.pairs import Pairs, PairTotals
from sixgun_server.ratings.variances import Floats, Matrix

PRIOR_SD = 350.0
"""How far from the mean an unknown bot is expected to be, in Elo points."""
Z_95 = 1.96
SETTLED_MATCHES = 30

_ELO = 400 / math.log(10)
_PRIOR = (_ELO / PRIOR_SD) ** 2
_MOST_STEPS = 100
_MOST_PLAYERS_EXACT = 600


@dataclass(frozen=True, slots=True)
class Fit:
    ratings: Floats
    """Each player's distance from the pool's mean."""
    errors: Floats
    """The standard error of each."""


def fit(by_pair: PairTotals, players: int) -> Fit:
    """Rate every player."""
    if not players:
        return Fit(np.zeros(0), np.zeros(0))
    model = _Model(by_pair.pairs(), players, by_pair.seats)
    strengths = model.most_likely()
    return Fit(_ELO * strengths, _ELO * np.sqrt(model.variances(strengths)))


class _Model:
    def __init__(self, pairs: Pairs, players: int, seats: int) -> None:
        self._pairs, self._players, self._seats = pairs, players, seats
        # A seat meets seats - 1 others, and its match counts once.
        self._weight = 1 / (seats - 1)
        self._score = pairs.wins + pairs.ties / 2
        self._row_starts = np.searchsorted(pairs.player, np.arange(players + 1))
        # Each player's weight in the pool's mean. A newcomer's is small, or its luck would move
        # every rating and its uncertainty would widen every interval.
        counted = np.minimum(self._weight * self._by_player(pairs.met), SETTLED_MATCHES)
        self._shares: Floats = counted / counted.sum()

    def most_likely(self) -> Floats:
        """Find the strengths by Newton's method, from zero so that only the results matter."""
        strengths = np.zeros(self._players)
        height = self._log_posterior(strengths)
        for _ in range(_MOST_STEPS):
            chance = expit(self._lead(strengths))
            surprise = self._by_player(self._score - self._pairs.met * chance)
            slope = self._weight * surprise - _PRIOR * strengths
            curvature = self._with_prior(self._information(chance))
            scaling = sparse.diags_array(1 / curvature.diagonal())
            step = cg(curvature, slope, rtol=1e-6, M=scaling)[0]
            if np.abs(step).max() < 1e-8:
                break
            # The slack keeps rounding from refusing the last, tiny steps.
            floor = height - 1e-9 * abs(height)
            while (height := self._log_posterior(strengths + step)) < floor:
                step /= 2
            strengths = strengths + step
        return strengths - float(self._shares @ strengths)

    def variances(self, strengths: Floats) -> Floats:
        """Return the variance of each strength's distance from the pool's mean."""
        chance = expit(self._lead(strengths))
        information = self._information(chance)
        # A bot that has never been upset shows no scatter at all. So add up to one upset's worth
        # for each bot, spread over its opponents.
        upsets = np.maximum(self._by_player(information), 1)
        unseen = information / np.minimum(upsets[self._pairs.player], upsets[self._pairs.opponent])
        meat = self._with_prior(self._scatter(chance) + unseen)
        bread = self._with_prior(information)
        if self._players <= _MOST_PLAYERS_EXACT:
            return variances.exact(bread, meat, self._shares)
        return variances.sampled(bread, meat, self._shares)

    def _scatter(self, chance: Floats) -> Floats:
        """Return each pair's squared residuals, scaled up as clustering by match requires.

        A seat's results against the others at one table rise and fall together. Summing those
        products exactly would take every match's line-up. In each product, we replace the
        expected score against the rest of the table by the player's average one, which adds
        no bias because the other factor has mean zero. With two seats there are no products.
        """
        pairs, score = self._pairs, self._score
        alone = pairs.wins * (1 - chance) ** 2 + pairs.ties * (0.5 - chance) ** 2
        alone += (pairs.met - pairs.wins - pairs.ties) * chance**2
        average = self._by_player(pairs.met * chance) / np.maximum(self._by_player(pairs.met), 1)
        expected_rest = (self._seats - 2) * average[pairs.player]
        products = pairs.together / 4 - chance * pairs.rest / 2
        products -= (score - pairs.met * chance) * expected_rest
        clustering = 1 + self._by_player(products) / np.maximum(self._by_player(alone), 1e-12)
        clustering = clustering.clip(0, self._seats - 1)
        scale = (clustering[pairs.player] + clustering[pairs.opponent]) / 2
        scatter: Floats = self._weight**2 * alone * scale
        return scatter

    def _log_posterior(self, strengths: Floats) -> float:
        likelihood = (self._score * log_expit(self._lead(strengths))).sum()
        return float(self._weight * likelihood - _PRIOR / 2 * (strengths**2).sum())

    def _lead(self, strengths: Floats) -> Floats:
        return strengths[self._pairs.player] - strengths[self._pairs.opponent]

    def _information(self, chance: Floats) -> Floats:
        return self._weight * self._pairs.met * chance * (1 - chance)

    def _by_player(self, values: NDArray[np.float64 | np.int32]) -> Floats:
        sums = np.bincount(self._pairs.player, values, self._players)
        return sums.astype(np.float64, copy=False)

    def _with_prior(self, weights: Floats) -> Matrix:
        """Return the Laplacian of the pairs with these weights, plus the prior's precision."""
        diagonal = sparse.diags_array(self._by_player(weights) + _PRIOR, format="csr")
        rows = (weights, self._pairs.opponent, self._row_starts)
        return diagonal - sparse.csr_array(rows, shape=diagonal.shape)
