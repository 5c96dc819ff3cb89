"""Bots of known strength, and Plackett-Luce results among them."""

import numpy as np

from sixgun_server.ratings.fit import fit
from sixgun_server.ratings.tally import Tally

ELO = 400 / np.log(10)


def simulate(rng, seats, bots=20, matches_each=200):
    truth = rng.normal(0, 200, bots)
    tables = np.concatenate([rng.permutation(bots).reshape(-1, seats) for _ in range(matches_each)])
    return truth - truth.mean(), tables, play(rng, truth, tables)


def play(rng, truth, tables):
    # Ordering by strength plus Gumbel noise is a draw from the Plackett-Luce model.
    showing = truth[tables] / ELO + rng.gumbel(size=tables.shape)
    return 1 + (-showing).argsort(axis=1).argsort(axis=1)


def fitted(tables, ranks):
    tables, ranks = np.array(tables), np.array(ranks)
    tally = Tally(tables.shape[1])
    tally.add(tables, ranks)
    return fit(tally, tables.max() + 1)
