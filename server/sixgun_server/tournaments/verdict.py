"""Says whether a tournament's winner is clear of its runner-up.

Stages keep the bots that were lucky, so only the last stage is evidence. The test is two-sided,
since the results and not the organiser chose which two bots it compares, and in which order.
"""

from collections.abc import Iterable, Mapping, Sequence
from math import sqrt
from typing import NamedTuple

from sixgun.v1.tournament_service_pb2 import TournamentStandings
from sixgun_server.tournaments.plan import Format, Table
from sixgun_server.tournaments.standings import POINT, Outcome, Z, points_of


class Verdict(NamedTuple):
    is_clear: bool
    text: str


class _Deal(NamedTuple):
    """The points and the matches of the winner and the runner-up, and how many deals went so."""

    points: list[float]
    matches: list[int]
    alike: float


def verdict(
    form: Format,
    rows: Sequence[TournamentStandings.Row],
    outcomes: Iterable[Outcome],
    earlier: Mapping[Table, int],
) -> Verdict:
    """Judge ranked rows. `earlier` gives each table's matches before the last stage."""
    if len(rows) < 2:
        return Verdict(False, "")
    first, second = rows[0].bot, rows[1].bot
    if rows[1].rank == 1:
        *others, last = (row.bot for row in rows if row.rank == 1)
        return Verdict(False, f"No winner is clear: {', '.join(others)} and {last} are level.")
    ranked = {row.bot for row in rows}
    before = {frozenset(table): n // form.matches_per_deal for table, n in earlier.items()}
    fresh = [
        each
        for each in outcomes
        if ranked.issuperset(each.seating.bots)
        and each.seating.deal > before.get(frozenset(each.seating.bots), -1)
    ]
    deals = _deals(fresh, (first, second))
    unclear = f"{first} won, but is not clear of {second}"
    if not all(any(deal.matches[side] for deal in deals) for side in (0, 1)):
        return Verdict(False, f"{unclear}: too few matches count to compare them.")
    shares = " to ".join(f"{_totals(deals, side)[0]:.1%}" for side in (0, 1))
    shares = f"{'in the last stage ' if earlier else ''}their shares of wins were {shares}"
    if _is_ahead(deals, form.matches_per_deal):
        luck = "which luck is unlikely to explain"
        return Verdict(True, f"{first} won, and is clear of {second}: {shares}, {luck}.")
    return Verdict(False, f"{unclear}: {shares}, and a replay could put them the other way round.")


def _deals(outcomes: Iterable[Outcome], pair: tuple[str, str]) -> list[_Deal]:
    deals: dict[object, _Deal] = {}
    for number, ((bots, deal), ranks, matches) in enumerate(outcomes):
        key, alike, times = ((frozenset(bots), deal), 1, matches) if deal else (number, matches, 1)
        for bot, points in zip(bots, points_of(ranks), strict=True):
            if bot in pair:
                this = deals.setdefault(key, _Deal([0, 0], [0, 0], alike))
                this.points[pair.index(bot)] += times * points / POINT
                this.matches[pair.index(bot)] += times
    return list(deals.values())


def _totals(deals: Sequence[_Deal], side: int) -> tuple[float, float]:
    """Return one bot's share of wins, and its matches."""
    matches = sum(deal.matches[side] * deal.alike for deal in deals)
    return sum(deal.points[side] * deal.alike for deal in deals) / matches, matches


def _is_ahead(seen: Sequence[_Deal], per_deal: int) -> bool:
    """Test the difference of the shares, with each deal as one sample of both.

    As for an interval, about two deals are added that each bot won outright.
    """
    both = [per_deal, per_deal]
    deals = [*seen, _Deal([per_deal, 0], both, Z**2 / 2), _Deal([0, per_deal], both, Z**2 / 2)]
    totals = [_totals(deals, side) for side in (0, 1)]
    variance = 0.0
    for deal in deals:
        ahead, behind = (
            (deal.points[side] - share * deal.matches[side]) / matches
            for side, (share, matches) in enumerate(totals)
        )
        variance += deal.alike * (ahead - behind) ** 2
    return totals[0][0] - totals[1][0] > Z * sqrt(variance)
