"""Where ratings fall in a drawing, in per cent of its size, and whether a lead is real."""

from collections.abc import Iterable, Sequence
from itertools import count, groupby
from typing import NamedTuple, Protocol

from sixgun.v1.ladder_service_pb2 import Leaderboard, RatingPoint, VersionStanding

_MOST_STEPS = 6


class Interval(Protocol):
    low: float
    high: float


class Scale:
    """Round numbers that take in 0 and every interval."""

    def __init__(self, intervals: Iterable[Interval]) -> None:
        ends = [0.0, *(end for each in intervals for end in (each.low, each.high))]
        low, high = min(ends), max(ends)
        steps = (factor * 10**power for power in count(1) for factor in (1, 2, 5))
        step = next(step for step in steps if step * _MOST_STEPS > high - low)
        self.ticks = range(int(low // step) * step, (int(high // step) + 1) * step + 1, step)

    def at(self, rating: float) -> float:
        """A rating that is off the scale stands at its edge."""
        first, last = self.ticks[0], self.ticks[-1]
        return round(100 * (min(max(rating, first), last) - first) / (last - first), 1)

    def holds(self, rating: float) -> bool:
        return self.ticks[0] <= rating <= self.ticks[-1]


def settled_scale(rows: Sequence[Leaderboard.Row | VersionStanding]) -> Scale:
    """Leave out provisional rows, whose wide intervals would shrink the others to dots."""
    return Scale([row for row in rows if not row.provisional] or rows)


class Lead(NamedTuple):
    leader: str
    rivals: list[str]
    """The ranked bots that may be as strong. With none, the lead is clear."""


def lead(rows: Iterable[Leaderboard.Row]) -> Lead | None:
    """Compare the leader with each ranked bot, if there are two.

    Intervals that do not overlap differ at the 5% level however the ratings' errors are correlated.
    """
    ranked = [row for row in rows if row.rank]
    if len(ranked) < 2:
        return None
    first, *others = ranked
    return Lead(first.bot, [row.bot for row in others if row.high >= first.low])


class Stretch(NamedTuple):
    """A run of one version in a rating chart, whose origin is at the top left."""

    version: str
    line: str
    band: str
    start: float
    end: float
    height: float
    """Of its last rating."""


def stretches(points: Sequence[RatingPoint], scale: Scale) -> list[Stretch]:
    """Split a history by version. The x axis counts matches, so time away leaves no gap."""
    most = max(1, *(point.matches for point in points))

    def across(point: RatingPoint) -> float:
        return round(100 * point.matches / most, 1)

    def down(rating: float) -> float:
        return round(100 - scale.at(rating), 1)

    found = []
    for version, grouped in groupby(points, lambda point: point.version):
        run = list(grouped)
        line = [f"{across(point)},{down(point.rating)}" for point in run]
        band = [f"{across(point)},{down(point.high)}" for point in run]
        band += [f"{across(point)},{down(point.low)}" for point in reversed(run)]
        ends = across(run[0]), across(run[-1]), down(run[-1].rating)
        found.append(Stretch(version, " ".join(line), " ".join(band), *ends))
    return found
