"""How the rating fit grows with the results: python -m benchmarks.fit"""

import time

import numpy as np

from sixgun_server.ratings.fit import fit
from sixgun_server.ratings.pairs import PairTotals
from tests.server.ratings.simulation import history

MATCHES_PER_VERSION = 50

if __name__ == "__main__":
    for bots, versions_each in ((100, 5), (1000, 5), (100, 50), (4000, 5)):
        matches = bots * versions_each * MATCHES_PER_VERSION
        truth, tables, ranks = history(np.random.default_rng(0), bots, versions_each, matches)
        totals = PairTotals(2)
        totals.add(tables, ranks)
        pairs, times = len(totals.pairs().met) // 2, []
        for _ in range(3):
            began = time.process_time()
            fit(totals, len(truth))
            times.append(time.process_time() - began)
        print(
            f"{bots:,} bots, {len(truth):,} versions, {len(tables):,} matches, {pairs:,} pairs:"
            f" {min(times):.2f} s of processor time"
        )
