"""When to look next at each seat's clock."""

from collections.abc import Iterator
from heapq import heappop, heappush


class Alarms:
    def __init__(self) -> None:
        self._heap: list[tuple[float, str, str]] = []

    def set(self, at: float, match_id: str, bot: str) -> None:
        heappush(self._heap, (at, match_id, bot))

    def take_due(self, until: float) -> Iterator[tuple[str, str]]:
        while self._heap and self._heap[0][0] <= until:
            yield heappop(self._heap)[1:]
