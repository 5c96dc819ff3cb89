"""Ranks a tournament's entries, and puts an interval round each one's share of wins."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import combinations
from math import lcm, sqrt
from typing import NamedTuple

from sixgun.v1.tournament_service_pb2 import TournamentStandings
from sixgun_server.tournaments.plan import Format, Table
from sixgun_server.tournaments.schedule import Seating
from sixgun_server.tournaments.strengths import ratings

Z = 1.959964
POINT = lcm(*range(1, 17))
"""Points are counted in these parts, which up to sixteen winners share exactly."""


class Outcome(NamedTuple):
    """Some matches with the same seating and the same ranks."""

    seating: Seating
    ranks: tuple[int, ...]
    matches: int = 1


class _Sample(NamedTuple):
    """What one bot won on a deal, and on how many deals it won just that."""

    points: int
    matches: int
    deals: int


def standings(
    form: Format,
    rows: Sequence[TournamentStandings.Row],
    tables: Mapping[Table, int],
    outcomes: Iterable[Outcome],
) -> TournamentStandings:
    """Fill in and rank the entries' rows. A match with a bot that has no row does not count.

    Each row comes with its `stage`.
    """
    table = TournamentStandings(rows=rows)
    row_of = {row.bot: row for row in table.rows}
    counted = [each for each in outcomes if row_of.keys() >= set(each.seating.bots)]
    planned: Counter[str] = Counter()
    for bots, matches in tables.items():
        planned.update(dict.fromkeys(bots, matches))

    for seating, ranks, matches in counted:
        for bot, points in zip(seating.bots, points_of(ranks), strict=True):
            row_of[bot].wins += matches * (points == POINT)
            row_of[bot].ties += matches * (0 < points < POINT)
            row_of[bot].losses += matches * (points == 0)

    samples = _samples(counted)
    score: dict[str, tuple[int, Fraction | float]] = {}
    for bot, row in row_of.items():
        points = sum(sample.points * sample.deals for sample in samples[bot])
        played = row.wins + row.ties + row.losses
        row.points, row.unplayed = points / POINT, max(planned[bot] - played, 0)
        row.win_share = row.points / max(played, 1)
        row.low, row.high = _interval(samples[bot], form.matches_per_deal)
        # Entries differ in their planned matches only once a rival has been removed.
        score[bot] = row.stage, Fraction(points, max(planned[bot], 1))
    if form.stages > 1:
        for bot, rating in ratings(list(row_of), _points_by_table(counted)).items():
            row_of[bot].rating, score[bot] = rating, (row_of[bot].stage, rating)
    best_first = sorted(score.values(), reverse=True)
    for bot, row in row_of.items():
        row.rank = 1 + best_first.index(score[bot])
    table.rows.sort(key=lambda row: (row.rank, row.bot))
    table.pairings.extend(_pairings(counted))
    return table


def going_through(table: TournamentStandings, draw: Sequence[str], places: int) -> list[str]:
    """Return the entries that take the next stage's places. The draw parts those that are level."""
    stage = max((row.stage for row in table.rows), default=0)
    rows = (row for row in table.rows if row.stage == stage)
    return [row.bot for row in sorted(rows, key=lambda it: (it.rank, draw.index(it.bot)))][:places]


@lru_cache(maxsize=4096)
def points_of(ranks: tuple[int, ...]) -> tuple[int, ...]:
    best = min(ranks)
    return tuple(POINT // ranks.count(best) if rank == best else 0 for rank in ranks)


def _points_by_table(outcomes: Iterable[Outcome]) -> dict[Table, list[float]]:
    won: dict[Table, Counter[str]] = defaultdict(Counter)
    for (bots, _), ranks, matches in outcomes:
        at_table = won[tuple(sorted(bots))]
        for bot, points in zip(bots, points_of(ranks), strict=True):
            at_table[bot] += points * matches
    return {table: [won[table][bot] / POINT for bot in table] for table in sorted(won)}


def _samples(outcomes: Iterable[Outcome]) -> dict[str, list[_Sample]]:
    """Group each bot's results by deal, since only different deals are independent."""
    samples: dict[str, list[_Sample]] = defaultdict(list)
    shared: dict[tuple[str, frozenset[str], int], list[int]] = defaultdict(list)
    for (bots, deal), ranks, matches in outcomes:
        for bot, points in zip(bots, points_of(ranks), strict=True):
            if deal:
                shared[bot, frozenset(bots), deal] += [points] * matches
            else:
                samples[bot].append(_Sample(points, 1, matches))
    for (bot, _, _), won in shared.items():
        samples[bot].append(_Sample(sum(won), len(won), 1))
    return samples


def _interval(samples: Sequence[_Sample], per_deal: int) -> tuple[float, float]:
    """Return 95% bounds on the share of wins: Agresti and Coull's interval, over whole deals.

    It adds about two deals that were all lost and two that were all won. They stand for outcomes
    too rare to have been seen, so a short or one-sided record gets a wide interval.
    """
    added = Z**2 / 2
    deals = [(each.points / POINT, each.matches, each.deals) for each in samples]
    weighted = [*deals, (0, per_deal, added), (per_deal, per_deal, added)]
    matches = sum(played * count for _, played, count in weighted)
    centre = sum(won * count for won, _, count in weighted) / matches
    squares = sum(count * (won - centre * played) ** 2 for won, played, count in weighted)
    reach = Z * sqrt(squares) / matches
    return (max(0.0, centre - reach), min(1.0, centre + reach)) if samples else (0.0, 1.0)


def _pairings(outcomes: Iterable[Outcome]) -> list[TournamentStandings.Pairing]:
    met: dict[tuple[str, str], TournamentStandings.Pairing] = {}
    for seating, ranks, matches in outcomes:
        seats = sorted(zip(seating.bots, ranks, strict=True))
        for (bot, rank), (other, other_rank) in combinations(seats, 2):
            if (pairing := met.get((bot, other))) is None:
                pairing = met[bot, other] = TournamentStandings.Pairing(bot=bot, opponent=other)
            pairing.wins += matches * (rank < other_rank)
            pairing.ties += matches * (rank == other_rank)
            pairing.losses += matches * (rank > other_rank)
    return [met[pair] for pair in sorted(met)]
