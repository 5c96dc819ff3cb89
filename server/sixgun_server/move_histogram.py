"""A histogram by ladder, for what is measured at every move.

The library's own takes two locks for each value. Only the event loop writes to this one, so it
needs none.
"""

from bisect import bisect_left
from collections.abc import Iterable
from itertools import accumulate
from math import inf

from prometheus_client.core import HistogramMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString


class Series:
    def __init__(self, bounds: tuple[float, ...]) -> None:
        self._bounds = bounds
        self.counts = [0] * len(bounds)
        self.total = 0.0

    def observe(self, value: float) -> None:
        self.counts[bisect_left(self._bounds, value)] += 1
        self.total += value


class MoveHistogram(Collector):
    def __init__(self, name: str, about: str, buckets: tuple[float, ...]) -> None:
        self._name = name
        self._about = about
        self._bounds = (*map(float, buckets), inf)
        self._by_ladder: dict[str, Series] = {}

    def labels(self, ladder: str) -> Series:
        return self._by_ladder.setdefault(ladder, Series(self._bounds))

    def collect(self) -> Iterable[HistogramMetricFamily]:
        family = HistogramMetricFamily(self._name, self._about, labels=["ladder"])
        # A scrape may be on another thread, so it reads copies.
        for ladder, series in self._by_ladder.copy().items():
            counts = accumulate(series.counts.copy())
            buckets = zip(map(floatToGoString, self._bounds), counts, strict=True)
            family.add_metric([ladder], list(buckets), series.total)
        yield family
