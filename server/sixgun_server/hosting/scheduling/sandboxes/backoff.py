"""Rests a version after failures in a row, for twice as long each time."""

from collections import Counter
from collections.abc import Set
from math import inf

Key = tuple[str, str]
"""A bot and a version."""


class Backoff:
    def __init__(self, first_s: float, longest_s: float) -> None:
        self._first_s, self._longest_s = first_s, longest_s
        self._failures = Counter[Key]()
        self._until: dict[Key, float] = {}

    def fail(self, key: Key, now: float) -> int:
        """Count a failure, and return how many there have been in a row."""
        rest_s = self._first_s * 2 ** min(self._failures[key], 20)
        self._until[key] = now + min(rest_s, self._longest_s)
        self._failures[key] += 1
        return self._failures[key]

    def clear(self, key: Key) -> None:
        self._failures.pop(key, None)
        self._until.pop(key, None)

    def keep_only(self, keys: Set[Key]) -> None:
        for key in self._failures.keys() - keys:
            self.clear(key)

    def is_resting(self, key: Key, now: float) -> bool:
        return now < self._until.get(key, -inf)
