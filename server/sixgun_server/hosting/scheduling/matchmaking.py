"""Who plays whom next. It does no I/O, and remembers only who has met whom."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import inf
from random import Random

PATIENCE_S = 3.0
"""How long a bot waits for a better table while other authors are busy."""

# A table is chosen among this many owners drawn at random, so its cost does not grow with the
# ladder, and the pool stays connected.
_OWNERS_WEIGHED = 12
_ROUNDING = 1e-6
_MOST_TURNS_AHEAD = 2


@dataclass(frozen=True, slots=True)
class Candidate:
    bot: str
    owner: str
    house: bool
    room: int
    """How many more matches it may take now."""
    waited_s: float
    rating: float = 0
    uncertainty: float = 350
    weight: float = 0
    spare: float = inf
    """With `weight`, its owner's figures from `SeatTime`."""


@dataclass(slots=True)
class _Past:
    seats: list[int]
    """How often it has had each seat."""
    last_table: frozenset[str] = frozenset()
    opponents: deque[str] = field(default_factory=lambda: deque(maxlen=8))


class _Lobby:
    """Candidates that still have room, by owner."""

    def __init__(self, candidates: Sequence[Candidate]) -> None:
        self.room = {candidate.bot: candidate.room for candidate in candidates}
        self._bots: dict[str, list[Candidate]] = {}
        for candidate in candidates:
            self._bots.setdefault(candidate.owner, []).append(candidate)
        self._owners = list(self._bots)

    def draw(self, rng: Random, owners: int) -> list[Candidate]:
        drawn = rng.sample(self._owners, min(owners, len(self._owners)))
        return [candidate for owner in drawn for candidate in self._bots[owner]]

    def seat(self, candidate: Candidate) -> None:
        self.room[candidate.bot] -= 1
        if not self.room[candidate.bot]:
            self._bots[candidate.owner].remove(candidate)
            if not self._bots[candidate.owner]:
                self._owners.remove(candidate.owner)


class Matchmaker:
    def __init__(self, seats: int, rng: Random) -> None:
        self._seats = seats
        self._rng = rng
        self._pasts: dict[str, _Past] = {}
        self._spare: dict[str, float] = {}
        """By owner, less the tables that have been proposed in this round."""
        self._turns: dict[str, float] = {}
        """How many turns at the slots each owner has had."""
        self._turn = 0.0
        """The turn that the queue for slots has reached. A newcomer starts here."""

    def propose(
        self, candidates: Sequence[Candidate], house_tables: int, connected_owners: int
    ) -> list[tuple[str, ...]]:
        """Tables of bot names in seat order, which are then remembered as played.

        `house_tables` is how many may be all house bots, and `connected_owners` counts the
        ladder's authors, busy ones included.
        """
        free = [candidate for candidate in candidates if candidate.room > 0]
        if len({candidate.owner for candidate in free}) < self._seats:
            return []
        for candidate in free:
            if candidate.bot not in self._pasts:
                self._pasts[candidate.bot] = _Past([0] * self._seats)
        self._spare = {candidate.owner: candidate.spare for candidate in free}
        # Nobody should wait for an owner who may not join them.
        connected_owners -= sum(spare <= _ROUNDING for spare in self._spare.values())
        self._rng.shuffle(free)
        queue = [candidate for candidate in free if not candidate.house]
        queue.sort(key=lambda candidate: -candidate.waited_s)
        authors = _Lobby(queue)
        house = _Lobby([candidate for candidate in free if candidate.house])

        tables = []
        # One table a turn, so that a bot with much room does not take every opponent.
        turns = deque(queue)
        while turns:
            first = turns.popleft()
            if authors.room[first.bot] and (
                table := self._table_for(first, authors, house, connected_owners)
            ):
                tables.append(self._seat(table, authors, house))
                self._charge(table)
                turns.append(first)
        for _ in range(house_tables):
            drawn = house.draw(self._rng, _OWNERS_WEIGHED + self._seats)
            table = drawn[:1]
            if not table or not self._fill(table, drawn, may_yield=True):
                break
            tables.append(self._seat(table, authors, house))
        return tables

    def next_table(
        self,
        free: Sequence[Candidate],
        shares: Mapping[str, int],
        slots: int,
        cannot_wait: bool,
        first: Candidate | None = None,
    ) -> tuple[str, ...] | None:
        """Return a table for `first`, or the submitted bot whose turn it is, and remember it.

        `shares` has each submitted bot's matches to a turn, and the other candidates can only be
        opponents. Of an owner's candidates, only the first is considered. Unless it `cannot_wait`,
        it returns None rather than a rematch or a bot that has had its turn.
        """
        turns, queue = self._turns, list({each.owner: each for each in reversed(free)}.values())
        for each in (*queue, *filter(None, [first])):
            self._pasts.setdefault(each.bot, _Past([0] * self._seats))
            # Time away earns no more than one match, and a forced match is not owed for long.
            had = max(turns.get(each.owner, self._turn), self._turn - 1)
            turns[each.owner] = min(had, self._turn + _MOST_TURNS_AHEAD)
        self._rng.shuffle(queue)
        queue.sort(key=lambda each: round(turns[each.owner], 6))
        if (front := next((each for each in queue if each.bot in shares), first)) is None:
            return None
        first, start = first or front, turns[front.owner] - _ROUNDING
        others = [each for each in queue if each.owner != first.owner]
        if slots < self._seats:
            left_out = [each for each in others if each.bot in shares][slots - 1 :]
            others = [each for each in others if each not in left_out]
        # Each attempt has how many matches ahead an opponent may be, and whether a rematch will do.
        attempts = [(1, False), (2, False), *([(inf, False), (inf, True)] if cannot_wait else [])]
        for lead, may_yield in attempts:
            due = [it for it in others if turns[it.owner] < start + lead / shares.get(it.bot, 1)]
            if self._fill(table := [first], due[: _OWNERS_WEIGHED + self._seats], may_yield):
                self._turn = max(self._turn, turns[front.owner])
                for each in table:
                    turns[each.owner] += 1 / shares.get(each.bot, 1)
                self._note_table(table)
                return self._order(table)
        return None

    def _table_for(
        self, first: Candidate, authors: _Lobby, house: _Lobby, connected_owners: int
    ) -> list[Candidate] | None:
        others = []
        if self._has_spare(first):
            drawn = authors.draw(self._rng, _OWNERS_WEIGHED + self._seats)
            others = [other for other in drawn if self._has_spare(other)]
        # With no more authors than seats, waiting cannot bring a different table.
        no_choice = connected_owners <= self._seats
        patient = first.waited_s >= PATIENCE_S
        table = [first]
        if self._fill(table, others, no_choice):
            return table
        # The rematch rule yields only among bots that have all waited in vain.
        if patient and self._fill(table, [c for c in others if c.waited_s >= PATIENCE_S], True):
            return table
        if patient or len(table) >= connected_owners:
            fillers = house.draw(self._rng, _OWNERS_WEIGHED + self._seats)
            if self._fill(table, fillers, may_yield=True):
                return table
        return None

    def _fill(self, table: list[Candidate], others: list[Candidate], may_yield: bool) -> bool:
        """Add the best of `others` to the table, and say whether it is now full."""
        while len(table) < self._seats:
            owners = {seated.owner for seated in table}
            allowed = [other for other in others if other.owner not in owners]
            choices = [other for other in allowed if not self._is_rematch(table, other)]
            if not choices and not (may_yield and allowed):
                return False
            table.append(max(choices or allowed, key=lambda other: self._worth(table, other)))
        return True

    def _is_rematch(self, table: list[Candidate], other: Candidate) -> bool:
        if len(table) + 1 < self._seats:
            return False
        bots = {other.bot, *(seated.bot for seated in table)}
        return any(self._pasts[bot].last_table == bots for bot in bots)

    def _has_spare(self, candidate: Candidate) -> bool:
        return self._spare[candidate.owner] > _ROUNDING

    def _worth(self, table: list[Candidate], other: Candidate) -> float:
        """Roughly the variance that the results would remove: most for close, uncertain bots."""
        worth = 0.0
        for seated in table:
            odds = 10 ** (-abs(seated.rating - other.rating) / 400)
            doubt = seated.uncertainty**2 + other.uncertainty**2
            meetings = self._pasts[seated.bot].opponents.count(other.bot)
            worth += odds / (1 + odds) ** 2 * doubt / (1 + meetings)
        return worth

    def _seat(self, table: list[Candidate], authors: _Lobby, house: _Lobby) -> tuple[str, ...]:
        for candidate in table:
            (house if candidate.house else authors).seat(candidate)
        return self._order(table)

    def _order(self, table: list[Candidate]) -> tuple[str, ...]:
        bots = [candidate.bot for candidate in table]
        self._rng.shuffle(bots)
        order = min(
            (bots[turn:] + bots[:turn] for turn in range(self._seats)),
            key=lambda order: sum(self._pasts[bot].seats[seat] for seat, bot in enumerate(order)),
        )
        for seat, bot in enumerate(order):
            past = self._pasts[bot]
            past.seats[seat] += 1
            past.opponents.extend(other for other in order if other != bot)
        return tuple(order)

    def _charge(self, table: list[Candidate]) -> None:
        """Note what the rematch and share rules need. They bind authors alone."""
        self._note_table(table)
        weight = sum(candidate.weight for candidate in table)
        for candidate in table:
            if not candidate.house:
                self._spare[candidate.owner] -= weight - candidate.weight

    def _note_table(self, table: list[Candidate]) -> None:
        for candidate in table:
            if not candidate.house:
                self._pasts[candidate.bot].last_table = frozenset(seated.bot for seated in table)
