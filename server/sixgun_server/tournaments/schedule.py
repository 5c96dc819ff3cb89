"""What is left of a tournament's plan, and which matches to play next."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Set
from itertools import islice
from random import Random
from typing import NamedTuple

from sixgun_server.tournaments.plan import Format, Table

MOST_DEALS_IN_A_LEG = 1000


class Seating(NamedTuple):
    bots: tuple[str, ...]
    deal: int = 0
    """Counts the deals of these bots from 1. It is 0 if every match has a deal of its own."""


class Schedule:
    def __init__(self, form: Format, tables: Mapping[Table, int]) -> None:
        self._form = form
        self._plan = {frozenset(table): (table, matches) for table, matches in tables.items()}
        self._played: Counter[Seating] = Counter()
        self._played_at: Counter[frozenset[str]] = Counter()
        self._played_by: Counter[str] = Counter()
        self._unfinished: dict[str, dict[frozenset[str], int]] = defaultdict(dict)
        """For each bot, the tables that it has yet to finish, with their planned matches."""
        for bots, (table, matches) in self._plan.items():
            for bot in table:
                self._unfinished[bot][bots] = matches
        self._unplayed: dict[frozenset[str], dict[Table, dict[int, None]]] = {}
        """In a final, the deals that are left for each seat order, of the tables seen so far."""

    @property
    def is_finished(self) -> bool:
        return not any(self._unfinished.values())

    def record(self, seating: Seating, matches: int = 1) -> None:
        bots = frozenset(seating.bots)
        if bots not in self._plan:
            return
        self._played[seating] += matches
        self._played_at[bots] += matches
        self._unplayed.get(bots, {}).get(seating.bots, {}).pop(seating.deal, None)
        for bot in bots:
            self._played_by[bot] += matches
            if self._played_at[bots] >= self._plan[bots][1]:
                self._unfinished[bot].pop(bots, None)

    def due(self, room: Mapping[str, int], underway: Iterable[Seating]) -> Iterator[Seating]:
        """Yield matches, given how many more each present bot can take.

        First come as many as fit. Then, for each bot that still has room, comes one against busy
        opponents, for which it should keep a seat.
        """
        spare, busy = Counter(room), Counter(underway)
        busy_at = Counter(frozenset(seating.bots) for seating in busy.elements())

        def next_match(bot: str, among: Set[str]) -> Seating | None:
            # The table that is furthest behind goes first, in case time runs out.
            least, behind = 1.0, None
            for bots, matches in self._unfinished[bot].items():
                # Two sandboxes that hold one deal from different seats might signal its cards.
                if bots <= among and not (self._form.paired and busy_at[bots]):
                    begun = (self._played_at[bots] + busy_at[bots]) / matches
                    if begun < least:
                        least, behind = begun, bots
                    if not begun:
                        break
            return self._next_at(behind, busy, busy_at[behind]) if behind else None

        free = {bot for bot in room if room[bot] > 0 and self._unfinished[bot]}
        turns = deque(sorted(free, key=lambda bot: (self._played_by[bot], bot)))
        while turns and len(free) >= self._form.seats:
            bot = turns.popleft()
            if bot in free and (match := next_match(bot, free)):
                yield match
                busy[match] += 1
                busy_at[frozenset(match.bots)] += 1
                spare.subtract(match.bots)
                free -= {seated for seated in match.bots if not spare[seated]}
                turns.append(bot)
        for bot in sorted(free):
            if match := next_match(bot, room.keys()):
                yield match

    def leg(self, first: Seating) -> tuple[int, ...]:
        """Return the deals to play in one go in a seating that is due in a final, its own first."""
        deals = self._deals_left(frozenset(first.bots))[first.bots]
        return tuple(islice(deals, MOST_DEALS_IN_A_LEG))

    def _deals_left(self, bots: frozenset[str]) -> dict[Table, dict[int, None]]:
        if bots not in self._unplayed:
            table, matches = self._plan[bots]
            left = self._unplayed[bots] = defaultdict(dict)
            for deal in range(1, matches // len(table) + 1):
                for order in _rotations(table, deal):
                    if not self._played[Seating(order, deal)]:
                        left[order][deal] = None
        return self._unplayed[bots]

    def _next_at(self, bots: frozenset[str], busy: Counter[Seating], underway: int) -> Seating:
        table, seats = self._plan[bots][0], self._form.seats
        if self._form.paired:
            left = self._deals_left(bots)
            deal = min(next(iter(deals)) for deals in left.values() if deals)
            return Seating(next(it for it in _rotations(table, deal) if deal in left[it]), deal)
        lap = (self._played_at[bots] + underway) // seats + 1
        choices = map(Seating, _rotations(table, lap))
        return min(choices, key=lambda seating: self._played[seating] + busy[seating])


def _rotations(table: Table, lap: int) -> list[Table]:
    """Return the seat orders that give each bot every seat once.

    Rotating keeps neighbours, and a weak neighbour is an advantage, so each lap draws anew.
    """
    if lap > 1 and len(table) > 2:
        random = Random(lap).random
        table = (table[0], *sorted(table[1:], key=lambda _: random()))
    return [table[turned:] + table[:turned] for turned in range(len(table))]
