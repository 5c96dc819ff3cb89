"""Bots of known strength, and Plackett-Luce results among them."""

import numpy as np

from sixgun_server.ratings.fit import fit
from sixgun_server.ratings.pairs import PairTotals

ELO = 400 / np.log(10)


def simulate(rng, seats, bots=20, matches_each=200):
    truth = rng.normal(0, 200, bots)
    tables = np.concatenate([rng.permutation(bots).reshape(-1, seats) for _ in range(matches_each)])
    return truth - truth.mean(), tables, play(rng, truth, tables)


def play(rng, truth, tables):
    # Ordering by strength plus Gumbel noise is a draw from the Plackett-Luce model.
    showing = truth[tables] / ELO + rng.gumbel(size=tables.shape)
    return 1 + (-showing).argsort(axis=1).argsort(axis=1)


def history(rng, bots, versions_each, matches, seats=2):
    """Each bot moves on to new versions at times of its own, but for two house bots."""
    truth = rng.normal(0, 200, (bots, 1)) + rng.normal(10, 30, (bots, versions_each)).cumsum(axis=1)
    tables = rng.integers(0, bots, (matches, seats))
    tables[rng.random(matches) < 0.1, 0] %= 2
    tables = tables[(np.diff(np.sort(tables)) > 0).all(axis=1)]
    changes = rng.random((bots, versions_each - 1))
    changes[:2] = 1
    time = np.linspace(0, 1, len(tables), endpoint=False)[:, None, None]
    played, players = np.unique(
        tables * versions_each + (changes[tables] < time).sum(axis=2), return_inverse=True
    )
    truth, players = truth.ravel()[played], players.reshape(tables.shape)
    return truth, players, play(rng, truth, players)


def fitted(tables, ranks):
    tables, ranks = np.array(tables), np.array(ranks)
    by_pair = PairTotals(tables.shape[1])
    by_pair.add(tables, ranks)
    return fit(by_pair, tables.max() + 1)
