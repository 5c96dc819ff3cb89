"""Rates a final's entries, allowing for who met whom.

The model is Luce's, which at two seats is Bradley and Terry's: each bot's chance of winning a match
is in proportion to its strength. It fits wins and not places, since only wins score.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from sixgun_server.tournaments.plan import Table

_ELO = 400 / math.log(10)
_PRIOR = (_ELO / 200) ** 2
"""Entries are expected to lie some 200 points from the mean. It keeps a perfect record finite."""
_MOST_STEPS = 100


def ratings(bots: Sequence[str], points: Mapping[Table, Sequence[float]]) -> dict[str, float]:
    """Return each bot's Elo points from the mean, given what each bot of each table won there."""
    if not points:
        return dict.fromkeys(bots, 0.0)
    place = {bot: number for number, bot in enumerate(bots)}
    seated = np.array([[place[bot] for bot in table] for table in points])
    won = np.array(list(points.values()))
    matches = won.sum(axis=1, keepdims=True)
    strengths = np.zeros(len(bots))
    for _ in range(_MOST_STEPS):
        chances = np.exp(strengths[seated])
        chances /= chances.sum(axis=1, keepdims=True)
        expected = matches * chances
        slope = np.bincount(seated.flat, (won - expected).flat, len(bots)) - _PRIOR * strengths
        curvature = np.diag(np.bincount(seated.flat, expected.flat, len(bots)) + _PRIOR)
        pairs = seated[:, :, None], seated[:, None, :]
        np.subtract.at(curvature, pairs, expected[:, :, None] * chances[:, None, :])
        step = np.linalg.solve(curvature, slope)
        # Newton's method can overshoot from far away, so no step is longer than 1.
        strengths += step / max(longest := np.abs(step).max(), 1)
        if longest < 1e-10:
            break
    # Rounding makes equal records level.
    return {bot: round(_ELO * float(strengths[place[bot]]), 3) + 0.0 for bot in bots}
