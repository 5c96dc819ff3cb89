"""A two-seat round robin: what is left to play, and how the entries stand."""

from collections import Counter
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
    def __init__(self, bots: Sequence[str], per_pairing: int, results: Iterable[Meetings]) -> None:
        self._per_pairing = per_pairing
        self._places = {bot: place for place, bot in enumerate(bots)}
        self._played: Counter[tuple[str, ...]] = Counter()
        # Each pairing is listed under its earlier entry, until it is played out.
        self._unfinished = {bot: set(bots[place + 1 :]) for place, bot in enumerate(bots)}
        for met in results:
            self.record(met.first, met.second, met.wins + met.ties + met.losses)

    def record(self, first: str, second: str, matches: int = 1) -> None:
        self._played[first, second] += matches
        if self._played[first, second] + self._played[second, first] >= self._per_pairing:
            self._unfinished.get(first, set()).discard(second)
            self._unfinished.get(second, set()).discard(first)

    def due(
        self, present: Set[str], underway: Iterable[tuple[str, ...]]
    ) -> Iterator[tuple[str, str]]:
        """The next match, in seat order, of each pairing whose bots are both present."""
        busy = Counter(underway)
        for bot in self._unfinished:
            if bot not in present:
                continue
            for other in sorted(self._unfinished[bot] & present):
                # With an odd number of matches, this shares out the extra first seats.
                odd = (self._places[bot] + self._places[other]) % 2
                orders = [(bot, other), (other, bot)][:: 1 if odd else -1]
                counts = [self._played[order] + busy[order] for order in orders]
                if sum(counts) < self._per_pairing:
                    yield orders[counts[0] > counts[1]]


def standings(
    owners: Mapping[str, str], per_pairing: int, results: Iterable[Meetings]
) -> TournamentStandings:
    """`owners` maps each entered bot to its owner. Results of any other bot are left out."""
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
