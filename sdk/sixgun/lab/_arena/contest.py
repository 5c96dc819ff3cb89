"""A run of many matches: where they are played, and what is counted."""

import math
import os
import sys
import time
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from sixgun import games
from sixgun._saving import save_log
from sixgun.errors import BadBot, BadSetup
from sixgun.games import AnyBot, AnyGame
from sixgun.lab._arena.report import FaultReport, Report, Standing
from sixgun.lab._arena.schedule import Schedule
from sixgun.lab._arena.statistics import interval
from sixgun.lab._hooks import ready
from sixgun.lab._local.play import Played, chosen_options, name_of, told_apart
from sixgun.v1.log_pb2 import TimeControl

HANG_AFTER_S = 10.0

_HOUSE_BOTS = {"random", "heuristic", "search", "champion"}
"""These neither hang nor crash, so they need no process of their own."""
_WORKER_START_S = 0.3


@dataclass(slots=True)
class _Effort:
    turns: int = 0
    seconds: float = 0.0
    slowest: float = 0.0
    faults: int = 0
    forfeits: int = 0


class Contest:
    """`lineup` gives the entrant of each place at the table: one entrant may hold several."""

    def __init__(
        self,
        game: str | AnyGame,
        entrants: Sequence[str | type[AnyBot]],
        lineup: Sequence[int],
        *,
        matches: int,
        seed: int,
        options: Mapping[str, object] | None,
        clock: TimeControl | None,
        workers: int | None,
        hang_after: float | None,
        logs: str | os.PathLike[str] | None,
    ) -> None:
        self._game = games.get(game) if isinstance(game, str) else game
        self._game.check_seats(len(lineup))
        self._bots = [entrants[entrant] for entrant in lineup]
        self._named = all(isinstance(bot, str) for bot in entrants)
        for name, value in ("matches", matches), ("workers", workers), ("hang-after", hang_after):
            if value is not None and not value > 0:
                raise BadSetup(f"{name} must be more than 0, not {value}")
        if not self._named and (workers or 1) > 1:
            raise BadSetup("workers load bots by name: give 'file.py:Class' in place of a class")
        if "human" in entrants:
            raise BadBot("human plays one match at a time: use sixgun play")
        self._names = [name_of(bot) for bot in entrants]
        self._lineup = lineup
        self._workers = workers or _cores()
        allowed_s = (clock.free_ms + clock.bank_ms) / 1000 if clock else 0
        self._hang_after = hang_after or HANG_AFTER_S + allowed_s
        self.schedule = Schedule(
            self._game.name,
            [_spec_of(bot) for bot in self._bots],
            told_apart([name_of(bot) for bot in self._bots]),
            matches,
            seed,
            chosen_options(self._game, options),
            clock,
            None if logs is None else Path(logs),
        )
        self.shares: list[list[float]] = [[] for _ in entrants]
        """Each entrant's win share in each match, as a mean over its seats."""
        self._efforts = [_Effort() for _ in entrants]
        self._faults: dict[tuple[int, str], FaultReport] = {}
        self._decisions = 0
        self.played = 0

    def run(
        self, on_fault: Callable[[FaultReport], object], enough: Callable[[], object] = bool
    ) -> None:
        """Count matches in their scheduled order, asking after each if that is enough."""
        if self.schedule.logs:
            self.schedule.logs.mkdir(parents=True, exist_ok=True)
        with closing(self._results()) as results:
            for played in results:
                self._save(played)
                self._count(played, on_fault)
                if enough():
                    return

    def _results(self) -> Generator[Played, None, None]:
        schedule, first = self.schedule, 0
        if not self._named or _HOUSE_BOTS.issuperset(schedule.bots):
            classes = [ready(bot, self._game) for bot in self._bots]
            stay = not self._named or self._workers == 1
            began = time.monotonic()
            while first < schedule.matches:
                yield schedule.play(first, classes)
                first += 1
                spent = time.monotonic() - began
                left = spent / first * (schedule.matches - first)
                if not stay and spent > _WORKER_START_S / 3 and left > 3 * _WORKER_START_S:
                    break
        if first < schedule.matches:
            from sixgun.lab._arena.pool import Pool

            yield from Pool(schedule, first, self._workers, self._hang_after).results()

    def _save(self, played: Played) -> None:
        if self.schedule.logs and played.log:
            match_id = played.log.header.match_id
            path = self.schedule.logs / f"{self.played + 1:06}-{match_id}.sglog"
            save_log(path, played.log.data, match_id, played.notes)

    def _count(self, played: Played, on_fault: Callable[[FaultReport], object]) -> None:
        number = self.played
        entrants = [self._lineup[place] for place in self.schedule.fixture(number).seating]
        winners = [entrants[s] for s, seat in enumerate(played.result.seats) if seat.rank == 1]
        for entrant, shares in enumerate(self.shares):
            shares.append(winners.count(entrant) / len(winners) / entrants.count(entrant))
        for seat, entrant in enumerate(entrants):
            effort = self._efforts[entrant]
            effort.turns += played.turns[seat]
            effort.seconds += played.think_seconds[seat]
            effort.slowest = max(effort.slowest, played.slowest_seconds[seat])
            effort.forfeits += played.result.seats[seat].forfeited
        self._decisions += played.decisions
        self.played += 1
        for fault in played.faults:
            self._efforts[entrants[fault.seat]].faults += 1
            key = entrants[fault.seat], fault.kind
            if known := self._faults.get(key):
                self._faults[key] = replace(known, count=known.count + 1)
            else:
                self._faults[key] = FaultReport(fault, self.schedule.command(number), 1)
                on_fault(self._faults[key])

    def report(self) -> Report:
        standings = []
        for name, shares, effort in zip(self._names, self.shares, self._efforts, strict=True):
            shares = shares[: self.played]  # Ctrl-C may have come in the middle of counting.
            low, high = interval(shares, len(self._lineup)) if shares else (0.0, 1.0)
            standings.append(
                Standing(
                    name=name,
                    win_share=math.fsum(shares) / max(self.played, 1),
                    low=low,
                    high=high,
                    think_ms=1000 * effort.seconds / max(effort.turns, 1),
                    slowest_ms=1000 * effort.slowest,
                    faults=effort.faults,
                    forfeits=effort.forfeits,
                )
            )
        faults = list(self._faults.values())
        return Report(self.played, self._decisions, self.schedule.seed, standings, faults)


def _spec_of(bot: str | type[AnyBot]) -> str:
    if isinstance(bot, str):
        return bot
    file = getattr(sys.modules.get(bot.__module__), "__file__", None)
    return f"{file or bot.__module__}:{bot.__name__}"


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
