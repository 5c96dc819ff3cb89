"""Many matches among the same bots, and what is counted of them."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from sixgun.lab._arena.report import Adjusted, Standing
from sixgun.lab._arena.schedule import Schedule
from sixgun.lab._arena.statistics import adjusted_estimate, interval_of_deals
from sixgun.lab._arena.terms import Terms
from sixgun.lab._local.bots import LocalBot, is_callers, name_of, told_apart
from sixgun.lab._local.play import Played


@dataclass(slots=True)
class Effort:
    turns: int = 0
    seconds: float = 0.0
    slowest: float = 0.0
    faults: int = 0
    forfeits: int = 0


class Contest:
    """`lineup` gives the entrant of each place at the table: one entrant may hold several.

    The first `logs_kept` matches come with their logs even if the run saves none.
    """

    def __init__(
        self,
        terms: Terms,
        entrants: Sequence[LocalBot],
        lineup: Sequence[int],
        names: Sequence[str] | None = None,
        logs_kept: int = 0,
    ) -> None:
        bots = [entrants[entrant] for entrant in lineup]
        self.names = names or [name_of(bot) for bot in entrants]
        """By entrant."""
        self.keys = names or told_apart(self.names)
        """The same, but never twice."""
        # Only a fork gives a class a fresh process, and without one a deal cannot be repeated.
        can_repeat = hasattr(os, "fork") or not any(map(is_callers, bots))
        self.schedule = Schedule(
            terms.game.name,
            bots,
            told_apart([self.names[entrant] for entrant in lineup]),
            terms.matches,
            terms.seed,
            terms.options,
            terms.clock,
            terms.limits,
            logs_kept=terms.matches if terms.logs else logs_kept,
            adjust=terms.adjust,
            repeats_deals=terms.repeat_deals and can_repeat,
        )
        self.shares: list[list[float]] = [[] for _ in entrants]
        """Each entrant's win share in each match, as a mean over its seats."""
        self.adjusted: list[list[float]] = [[] for _ in entrants]
        """The same less its luck, in a run that adjusts for it."""
        self.faulted: list[set[int]] = [set() for _ in entrants]
        """The numbers of the matches whose result an entrant's faults may have changed."""
        self.efforts = [Effort() for _ in entrants]
        self.decisions = 0
        self.played = 0
        self._lineup = lineup

    def count(self, played: Played) -> list[int]:
        """Count the next match, and return the entrant in each of its seats."""
        entrants = [self._lineup[place] for place in self.schedule.fixture(self.played).seating]
        winners = [entrants[s] for s, seat in enumerate(played.result.seats) if seat.rank == 1]
        for entrant, shares in enumerate(self.shares):
            shares.append(winners.count(entrant) / len(winners) / entrants.count(entrant))
            if self.schedule.adjust:
                luck = [each for seat, each in enumerate(played.luck) if entrants[seat] == entrant]
                self.adjusted[entrant].append(shares[-1] - sum(luck) / len(luck))
        for seat, entrant in enumerate(entrants):
            effort = self.efforts[entrant]
            effort.turns += played.turns[seat]
            effort.seconds += played.think_seconds[seat]
            effort.slowest = max(effort.slowest, played.slowest_seconds[seat])
            effort.forfeits += played.result.seats[seat].forfeited
        for fault in played.faults:
            self.efforts[entrants[fault.seat]].faults += 1
            if not fault.after_result:
                self.faulted[entrants[fault.seat]].add(self.played)
        self.decisions += played.decisions
        self.played += 1
        return entrants

    def deals(self, entrant: int, adjusted: bool = False) -> list[list[float]]:
        """Return an entrant's plain or adjusted shares, grouped by deal."""
        # Ctrl-C may have come in the middle of counting.
        shares = (self.adjusted if adjusted else self.shares)[entrant][: self.played]
        seats = len(self._lineup)
        return [shares[start : start + seats] for start in range(0, len(shares), seats)]


Entry = tuple[Contest, int]
"""A contest, and the entrant that some bot is there."""


def standing(name: str, entries: Sequence[Entry]) -> Standing:
    """Sum up a bot over its contests."""
    schedule = entries[0][0].schedule
    groups, adjusted = _samples(entries, adjusted=False), None
    per_deal = len(schedule.bots) * len(entries) // len(groups)
    if schedule.adjust:
        adjusted = Adjusted(*adjusted_estimate(_samples(entries, adjusted=True), per_deal))
    deals = list(chain.from_iterable(groups))
    low, high = interval_of_deals(deals, per_deal) if deals else (0.0, 1.0)
    shares = [share for deal in deals for share in deal]
    efforts = [contest.efforts[entrant] for contest, entrant in entries]
    return Standing(
        name=name,
        win_share=math.fsum(shares) / max(len(shares), 1),
        low=low,
        high=high,
        think_ms=1000 * sum(e.seconds for e in efforts) / max(sum(e.turns for e in efforts), 1),
        slowest_ms=1000 * max(effort.slowest for effort in efforts),
        faults=sum(effort.faults for effort in efforts),
        forfeits=sum(effort.forfeits for effort in efforts),
        adjusted=adjusted,
    )


def _samples(entries: Sequence[Entry], adjusted: bool) -> list[list[list[float]]]:
    """Return shares by seed and deal. A deal is one sample, however many contests played it."""
    by_seed: dict[int, list[list[list[float]]]] = {}
    for contest, entrant in entries:
        by_seed.setdefault(contest.schedule.seed, []).append(contest.deals(entrant, adjusted))
    return [
        [list(chain.from_iterable(deal)) for deal in zip_longest(*contests, fillvalue=[])]
        for contests in by_seed.values()
    ]
