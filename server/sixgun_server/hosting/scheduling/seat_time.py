"""The one measure of fairness: the seat time that each owner has taken from the others.

An owner is charged for the time that others' seats or slots were kept waiting by its bots, and pays
that off at its fair share of them. While it owes time, it sits out the others' ladder matches.

Among connected bots, an author's seats, however many, count as 1 together. An owner *holds* the
other authors' seats at its tables, so in even play it holds `seats - 1`.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from math import inf

REST_FACTOR = 3
"""After work that goes ahead of its turn, an owner rests for at most this many times as long."""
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
        self._paid_at: dict[str, float] = {}
        self._usual_s: dict[str, float] = {}
        """How long each owner's bot took to load and think, at its last table with slots."""

    def owes_s(self, owner: str, now: float) -> float:
        """Return how long it will take the owner to pay off its seat time."""
        return max(0, self._paid_at.get(owner, now) - now)

    def _charge(self, owner: str, seat_s: float, began: float, share: float) -> None:
        if seat_s > 0 and share > 0:
            self._paid_at[owner] = max(self._paid_at.get(owner, began), began) + seat_s / share

    # Slots.

    def charge_table(
        self,
        delays_s: Mapping[str, float],
        slots: int,
        began: float,
        share: float,
        rivals: Collection[str],
    ) -> None:
        """Charge each owner at a table that held `slots`. `share` is one owner's due, in slots.

        Only the time beyond that of the quickest table of `rivals` counts. So one table can always
        be played, and bots that are all slow do not leave the slots idle.
        """
        self._usual_s.update(delays_s)
        quickest = sorted(self._usual_s.get(owner, 0) for owner in rivals)[: self._seats]
        for owner, own_s in delays_s.items():
            self._charge(owner, slots * (own_s - max(quickest, default=0)), began, share)

    def charge_validation(self, owner: str, began: float, now: float) -> None:
        self._charge(owner, now - began, began, 1 / (1 + REST_FACTOR))

    # Connected bots.

    def weight(self, owner: str) -> float:
        """Return what one of the owner's seats counts for. A house bot's counts for nothing."""
        return 1 / self._author_seats[owner] if owner in self._author_seats else 0

    def spare(self, owner: str, now: float) -> float:
        """Return how much more of the other authors an owner may hold now."""
        if owner not in self._author_seats or len(self._author_seats) <= self._seats:
            return inf
        if self.owes_s(owner, now):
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
            self._charge(owner, waited, table.began, allowed)
