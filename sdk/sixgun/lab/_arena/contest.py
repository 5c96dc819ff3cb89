"""A run of many matches among the same bots, and what is counted of them."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from sixgun import games
from sixgun._saving import save_log
from sixgun.errors import BadBot
from sixgun.games import AnyBot, AnyGame
from sixgun.lab._arena.report import Adjusted, FaultReport, Report, Standing
from sixgun.lab._arena.schedule import Batch, Executor, Schedule
from sixgun.lab._arena.statistics import adjusted_estimate, interval_of_deals
from sixgun.lab._local.bots import Limits, LocalBot, find_bot, name_of, told_apart
from sixgun.lab._local.play import Played, check_positive, chosen_options, print_warnings
from sixgun.runtime.build import build
from sixgun.runtime.project import Project
from sixgun.v1.log_pb2 import TimeControl


@dataclass(frozen=True)
class Terms:
    """The settings that `arena`, `compare` and `league` share."""

    game: AnyGame
    matches: int
    seed: int
    options: Mapping[str, str]
    clock: TimeControl | None
    limits: Limits
    logs: Path | None
    adjust: bool = False


def checked_terms(
    game: str | AnyGame,
    *,
    matches: int,
    seed: int,
    options: Mapping[str, object] | None,
    clock: TimeControl | None,
    hang_after: float | None,
    logs: str | os.PathLike[str] | None,
    adjust: bool = False,
) -> Terms:
    rules = games.get(game) if isinstance(game, str) else game
    check_positive({"matches": matches, "hang-after": hang_after})
    folder = None if logs is None else Path(logs)
    chosen = chosen_options(rules, options)
    if adjust:
        from sixgun.analysis import prepare

        prepare(rules)
    return Terms(rules, matches, seed, chosen, clock, Limits(hang_after), folder, adjust)


def built_bot(bot: str | type[AnyBot], game: AnyGame) -> LocalBot:
    found = find_bot(bot, game)
    if isinstance(found, Project):
        if found.name == "human":
            raise BadBot("human plays one match at a time: use sixgun play")
        build(found)
    return found


@dataclass(slots=True)
class Effort:
    turns: int = 0
    seconds: float = 0.0
    slowest: float = 0.0
    faults: int = 0
    forfeits: int = 0


class Recorder:
    """Saves a run's logs, and reports each of its warnings and kinds of fault once."""

    def __init__(self, logs: Path | None) -> None:
        self.faults: dict[tuple[object, str], FaultReport] = {}
        self._logs = logs
        self._saved = 0
        self._warned: set[str] = set()

    def record(
        self,
        played: Played,
        bots: Sequence[object],
        command: Callable[[], str],
        on_fault: Callable[[FaultReport], object],
    ) -> None:
        """`bots` tells the seats' bots apart, and `command` says how to repeat the match."""
        self._saved += 1
        if self._logs and played.log:
            match_id = played.log.header.match_id
            path = self._logs / f"{self._saved:06}-{match_id}.sglog"
            save_log(path, played.log.data, match_id, played.notes)
        if played.warnings:
            print_warnings(text for text in played.warnings if text not in self._warned)
            self._warned.update(played.warnings)
        for fault in played.faults:
            key = bots[fault.seat], fault.kind
            if known := self.faults.get(key):
                self.faults[key] = replace(known, count=known.count + 1)
            else:
                self.faults[key] = FaultReport(fault, command(), 1)
                on_fault(self.faults[key])


class Contest:
    """`lineup` gives the entrant of each place at the table: one entrant may hold several."""

    def __init__(
        self,
        terms: Terms,
        entrants: Sequence[LocalBot],
        lineup: Sequence[int],
        names: Sequence[str] | None = None,
    ) -> None:
        bots = [entrants[entrant] for entrant in lineup]
        self.schedule = Schedule(
            terms.game.name,
            bots,
            names or told_apart([name_of(bot) for bot in bots]),
            terms.matches,
            terms.seed,
            terms.options,
            terms.clock,
            terms.limits,
            keep_logs=terms.logs is not None,
            adjust=terms.adjust,
        )
        self.shares: list[list[float]] = [[] for _ in entrants]
        """Each entrant's win share in each match, as a mean over its seats."""
        self.adjusted: list[list[float]] = [[] for _ in entrants]
        """The same less its luck, in a run that adjusts for it."""
        self.efforts = [Effort() for _ in entrants]
        self.decisions = 0
        self.played = 0
        self.total = terms.matches
        self._names = [name_of(bot) for bot in entrants]
        self._lineup = lineup
        self._logs = terms.logs
        self._recorder = Recorder(terms.logs)

    def run(
        self,
        executor: Executor,
        on_fault: Callable[[FaultReport], object],
        enough: Callable[[], object] = bool,
    ) -> None:
        """Count matches in their scheduled order, asking after each if that is enough."""
        if self._logs:
            self._logs.mkdir(parents=True, exist_ok=True)
        with closing(executor([Batch(self.schedule, range(self.total))])) as results:
            for played in results:
                self._recorder.record(played, self.count(played), self.last_command, on_fault)
                if enough():
                    return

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
        self.decisions += played.decisions
        self.played += 1
        return entrants

    def last_command(self) -> str:
        return self.schedule.command(self.played - 1)

    def deals(self, entrant: int, adjusted: bool = False) -> list[list[float]]:
        """Return an entrant's plain or adjusted shares, grouped by deal."""
        # Ctrl-C may have come in the middle of counting.
        shares = (self.adjusted if adjusted else self.shares)[entrant][: self.played]
        seats = len(self._lineup)
        return [shares[start : start + seats] for start in range(0, len(shares), seats)]

    def report(self) -> Report:
        standings = [standing(name, [(self, entrant)]) for entrant, name in enumerate(self._names)]
        faults = list(self._recorder.faults.values())
        return Report(self.played, self.decisions, self.schedule.seed, standings, faults)


def standing(name: str, entries: Sequence[tuple[Contest, int]]) -> Standing:
    """Sum up a bot over its contests, each given with the entrant that the bot is there."""
    schedule = entries[0][0].schedule
    seats, adjusted = len(schedule.bots), None
    deals = [deal for contest, entrant in entries for deal in contest.deals(entrant)]
    efforts = [contest.efforts[entrant] for contest, entrant in entries]
    if schedule.adjust:
        groups = [contest.deals(entrant, adjusted=True) for contest, entrant in entries]
        adjusted = Adjusted(*adjusted_estimate(groups, seats))
    low, high = interval_of_deals(deals, seats) if deals else (0.0, 1.0)
    shares = [share for deal in deals for share in deal]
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
