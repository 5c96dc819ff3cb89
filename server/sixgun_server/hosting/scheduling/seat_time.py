"""Sharing the authors' seats out by time, so that a slow bot cannot hold everyone up.

An author's seats, however many, count as 1 together. An owner *holds* the other authors' seats
at its tables, so in even play it holds `seats - 1`. docs/ratings.md states the rules.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf

_QUICK_S = 1.0
"""An owner that kept nobody waiting this long in a match was quick, however short the match."""


@dataclass(frozen=True, slots=True)
class _Table:
    owners: Sequence[str]
    weights: Sequence[float]
    began: float
    delays_s: list[float]

    def held_by(self, seat: int) -> float:
        return sum(self.weights) - self.weights[seat]


class SeatTime:
    def __init__(self, seats: int, author_seats: Mapping[str, int]) -> None:
        """`author_seats` has each connected author's concurrency. Its owner keeps it up to date."""
        self._seats = seats
        self._author_seats = author_seats
        self._tables: dict[str, _Table] = {}
        self._held = defaultdict[str, float](float)
        self._quick: set[str] = set()
        self._rests_until: dict[str, float] = {}

    def weight(self, owner: str) -> float:
        """Return what one of the owner's seats counts for. A house bot's counts for nothing."""
        return 1 / self._author_seats[owner] if owner in self._author_seats else 0

    def spare(self, owner: str, now: float) -> float:
        """Return how much more of the other authors an owner may hold now."""
        if owner not in self._author_seats or len(self._author_seats) <= self._seats:
            return inf
        if now < self._rests_until.get(owner, now):
            return 0
        return (2 if owner in self._quick else 1) * (self._seats - 1) - self._held[owner]

    def add(self, match_id: str, owners: Sequence[str], now: float) -> None:
        weights = [self.weight(owner) for owner in owners]
        table = self._tables[match_id] = _Table(owners, weights, now, [0] * len(owners))
        for seat, owner in enumerate(owners):
            self._held[owner] += table.held_by(seat)

    def add_delays(self, match_id: str, delays_s: Sequence[float]) -> None:
        """Count the time that each seat took to accept the match, or to make its moves."""
        if table := self._tables.get(match_id):
            for seat, delay_s in enumerate(delays_s):
                table.delays_s[seat] += delay_s

    def remove(self, match_id: str, now: float) -> None:
        """Free a table, and charge each owner for being slower than the authors that it held."""
        if (table := self._tables.pop(match_id, None)) is None:
            return
        # What a slow owner may hold on average. It is less on a small ladder, where one
        # table is more of everyone's play.
        authors = max(len(self._author_seats), self._seats)
        allowed = (self._seats - 1) * (authors - self._seats) / authors
        for seat, (owner, own_s) in enumerate(zip(table.owners, table.delays_s, strict=True)):
            held = table.held_by(seat)
            self._held[owner] -= held
            if not held:
                continue
            others = zip(table.weights, table.delays_s, strict=True)
            waited = sum(weight * max(0, own_s - delay_s) for weight, delay_s in others)
            if waited / held < max(_QUICK_S, (now - table.began) / 2):
                self._quick.add(owner)
            else:
                self._quick.discard(owner)
            if allowed:
                since = max(self._rests_until.get(owner, table.began), table.began)
                self._rests_until[owner] = since + waited / allowed
