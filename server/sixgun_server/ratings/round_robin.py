"""A two-seat round robin: what is left to play, and how the entries stand."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import combinations

from sixgun.v1.tournament_service_pb2 import TournamentStandings


@dataclass(frozen=True, slots=True)
class Meetings:
    """The results of two bots in one seat order, from the first one's side."""

    first: str
    second: str
    wins: int
    ties: int
    losses: int


class Schedule:
    """Counts the matches of each pairing, and chooses which to play next."""

    def __init__(self, bots: Sequence[str], per_pairing: int, results: Iterable[Meetings]) -> None:
        self.bots = bots
        self._per_pairing = per_pairing
        self._places = {bot: place for place, bot in enumerate(bots)}
        self._played: Counter[tuple[str, ...]] = Counter()
        self._unfinished = {bot: set(bots) - {bot} for bot in bots}
        for met in results:
            self.record(met.first, met.second, met.wins + met.ties + met.losses)

    def record(self, first: str, second: str, matches: int = 1) -> None:
        self._played[first, second] += matches
        if self._played[first, second] + self._played[second, first] >= self._per_pairing:
            self._unfinished.get(first, set()).discard(second)
            self._unfinished.get(second, set()).discard(first)

    def due(
        self, room: Mapping[str, int], underway: Iterable[tuple[str, ...]]
    ) -> Iterator[tuple[str, str]]:
        """Yield matches in seat order, given how many more each present bot can take.

        First come as many as fit. Then, for each bot that still has room, comes one against a busy
        opponent, for which it should keep a seat.
        """
        spare, busy = Counter(room), Counter(underway)

        def begun(first: str, second: str) -> int:
            return self._played[first, second] + busy[first, second]

        def next_match(bot: str, among: Set[str]) -> tuple[str, str] | None:
            # The pairing that is furthest behind goes first, in case time runs out.
            others = self._unfinished[bot] & among
            met = ((begun(bot, other) + begun(other, bot), other) for other in others)
            fewest, other = min(met, default=(self._per_pairing, bot))
            if fewest >= self._per_pairing:
                return None
            # With an odd number of matches, this shares out the extra first seats.
            apart = self._places[bot] - self._places[other]
            one, two = (bot, other) if (apart > 0) == (apart % 2 == 0) else (other, bot)
            return (one, two) if begun(one, two) <= begun(two, one) else (two, one)

        free = {bot for bot in room if room[bot] > 0}
        turns = deque(bot for bot in self.bots if bot in free)
        while turns:
            bot = turns.popleft()
            if bot in free and (match := next_match(bot, free)):
                yield match
                busy[match] += 1
                spare.subtract(match)
                free -= {seated for seated in match if not spare[seated]}
                turns.append(bot)
        for bot in sorted(free):
            if match := next_match(bot, room.keys() - free):
                yield match


def standings(
    owners: Mapping[str, str], per_pairing: int, results: Iterable[Meetings]
) -> TournamentStandings:
    """Rank the entries by points. `owners` maps them to their owners; other bots are left out."""
    wins: Counter[tuple[str, str]] = Counter()
    ties: Counter[tuple[str, str]] = Counter()
    for met in results:
        wins.update({(met.first, met.second): met.wins, (met.second, met.first): met.losses})
        ties.update({(met.first, met.second): met.ties, (met.second, met.first): met.ties})

    table = TournamentStandings()
    for bot, other in combinations(sorted(owners), 2):
        won, tied, lost = wins[bot, other], ties[bot, other], wins[other, bot]
        if won or tied or lost:
            table.pairings.add(bot=bot, opponent=other, wins=won, ties=tied, losses=lost)
    for bot, owner in owners.items():
        won = sum(wins[bot, other] for other in owners)
        tied = sum(ties[bot, other] for other in owners)
        lost = sum(wins[other, bot] for other in owners)
        unplayed = max(per_pairing * (len(owners) - 1) - won - tied - lost, 0)
        table.rows.add(
            bot=bot,
            owner=owner,
            points=won + tied / 2,
            wins=won,
            ties=tied,
            losses=lost,
            unplayed=unplayed,
        )
    table.rows.sort(key=lambda row: (-row.points, row.bot))
    points = [row.points for row in table.rows]
    for row in table.rows:
        row.rank = 1 + points.index(row.points)
    return table
