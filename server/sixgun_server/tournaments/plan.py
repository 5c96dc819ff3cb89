"""Which tables a tournament plays, and how often. It depends only on the format and the field."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, cycle, islice
from math import comb
from random import Random

MOST_ENTRIES = 200
MOST_TABLES = 20_000
MOST_MATCHES_PER_TABLE = 1_000
MOST_BUDGET = 100_000

Table = tuple[str, ...]
"""The bots of a match, in the seat order of their first one."""
Places = tuple[int, ...]
"""A table, with each bot given by its place in the field."""


@dataclass(frozen=True, slots=True)
class Format:
    seats: int = 2
    matches_per_table: int = 0
    budget: int = 0
    """The most matches in all. If it is set, `matches_per_table` is not."""
    paired: bool = False
    """Whether each deal is played from every seat."""
    stages: int = 1
    """The most stages, which only a final with a budget has. 0 lets the field's size decide."""

    @property
    def matches_per_deal(self) -> int:
        return self.seats if self.paired else 1

    def fits(self, entries: int) -> bool:
        """Whether so many entries can each play the same number of matches, and at least one."""
        tables = comb(entries, self.seats)
        if self.budget:
            return min(entries, tables) * self.matches_per_deal <= self.budget
        return tables <= MOST_TABLES


def plan(form: Format, field: Sequence[str]) -> dict[Table, int]:
    """Return each table's number of matches, in a tournament of one stage."""
    tables = _plan(form, len(field)).items()
    return {tuple(field[place] for place in places): matches for places, matches in tables}


def among(tables: Mapping[Table, int], bots: Set[str]) -> dict[Table, int]:
    """Keep the tables of these bots. So removing a bot changes no table but its own."""
    return {table: matches for table, matches in tables.items() if bots >= set(table)}


@lru_cache(maxsize=32)
def _plan(form: Format, entries: int) -> Mapping[Places, int]:
    tables, per_deal = comb(entries, form.seats), form.matches_per_deal
    if not tables:
        return {}
    if not form.budget:
        return dict.fromkeys(every_table(entries, form.seats), form.matches_per_table)

    deals = min(form.budget, tables * MOST_MATCHES_PER_TABLE) // per_deal
    round_robins = deals // tables if tables <= MOST_TABLES else 0
    chosen = [*every_table(entries, form.seats)] * round_robins if round_robins else []
    rounds = (deals - len(chosen)) // entries
    distinct = islice(patterns(entries, form.seats), MOST_TABLES // entries)
    for pattern in islice(cycle(distinct), rounds):
        # Moving a pattern round the field gives every entry each seat once.
        chosen += [tuple((at + by) % entries for at in pattern) for by in range(entries)]

    first_order: dict[frozenset[int], Places] = {}
    counts = Counter(first_order.setdefault(frozenset(places), places) for places in chosen)
    return {places: count * per_deal for places, count in counts.items()}


def every_table(entries: int, seats: int) -> Iterator[Places]:
    for places in combinations(range(entries), seats):
        # This shares out the first seats when a table's matches are no multiple of its seats.
        turned = (sum(places) + 1) % seats
        yield places[turned:] + places[:turned]


def patterns(entries: int, seats: int, after: Places = ()) -> Iterator[Places]:
    """Yield sets of places on a circle, choosing the distances that have been used least.

    Two entries meet as often as their distance occurs, so this evens out the opponents.
    `after` is a set that has been used already.
    """
    # Of Random's methods, only `random` is promised to give the same numbers in every Python.
    random, used = Random(0).random, [0] * entries

    def mark(pattern: Sequence[int], place: int, change: int) -> int:
        """Count a place's distances in or out, and return the change in their sum of squares."""
        squares = 0
        for other in pattern:
            for distance in ((place - other) % entries, (other - place) % entries):
                squares += 2 * change * used[distance] + 1
                used[distance] += change
        return squares

    def cost(pattern: Sequence[int], place: int) -> float:
        squares = mark(pattern, place, 1)
        mark(pattern, place, -1)
        return squares + random()

    for count, place in enumerate(after):
        mark(after[:count], place, 1)
    while True:
        pattern = [0]
        while len(pattern) < seats:
            free = (place for place in range(entries) if place not in pattern)
            _, place = min((cost(pattern, place), place) for place in free)
            mark(pattern, place, 1)
            pattern.append(place)
        yield tuple(pattern)
