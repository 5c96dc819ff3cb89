"""Plays contests, and counts their matches in an order that depends on the seed alone."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from sixgun._saving import save_log
from sixgun.lab._arena.contest import Contest
from sixgun.lab._arena.legs import Executor, Legs
from sixgun.lab._arena.report import FaultReport, Report, Standing
from sixgun.lab._arena.terms import Terms
from sixgun.lab._local.faults import Fault
from sixgun.lab._local.play import Played, print_warnings
from sixgun.lab._local.seats import default_hang_after
from sixgun.runtime.project import Project
from sixgun.support.text import command_line


class Run:
    """It saves the logs, and reports each warning and each kind of fault once."""

    sequential = False
    """Whether it may stop early, and so counts each deal in every contest before the next."""

    def __init__(self, terms: Terms, contests: Sequence[Contest]) -> None:
        self.terms = terms
        self.contests = contests
        self.total = sum(contest.schedule.matches for contest in contests)
        self._faults: dict[tuple[str, str], FaultReport] = {}
        self._saved = 0
        self._warned: set[str] = set()

    def play(
        self,
        executor: Executor,
        on_fault: Callable[[FaultReport], object],
        on_match: Callable[[], object] = bool,
    ) -> None:
        """`on_match` is called as each match ends, which may be well before it is counted."""
        if self.terms.logs:
            self.terms.logs.mkdir(parents=True, exist_ok=True)
        legs = Legs([contest.schedule for contest in self.contests], self.sequential)
        waiting: dict[tuple[int, int], Played] = {}
        with closing(executor(legs)) as results:
            for due in self._order():
                while due not in waiting:
                    source, number, played = next(results)
                    waiting[source, number] = played
                    on_match()
                contest, played = self.contests[due[0]], waiting.pop(due)
                self._record(contest, played, contest.count(played), on_fault)
                if self._has_enough(contest, played):
                    return

    def _has_enough(self, contest: Contest, played: Played) -> bool:
        """See the match that was just counted, and say whether to stop."""
        return False

    def _report(self, standings: Sequence[Standing]) -> Report:
        return Report(
            matches=sum(contest.played for contest in self.contests),
            decisions=sum(contest.decisions for contest in self.contests),
            seed=self.terms.seed,
            bots=standings,
            faults=list(self._faults.values()),
        )

    def _order(self) -> Iterator[tuple[int, int]]:
        schedule = self.contests[0].schedule
        numbers = range(schedule.matches)
        step = len(schedule.bots) if self.sequential else len(numbers)
        for start in numbers[::step]:
            for source in range(len(self.contests)):
                yield from ((source, number) for number in numbers[start : start + step])

    def _record(
        self,
        contest: Contest,
        played: Played,
        entrants: Sequence[int],
        on_fault: Callable[[FaultReport], object],
    ) -> None:
        self._saved += 1
        if self.terms.logs and played.log:
            match_id = played.log.header.match_id
            path = self.terms.logs / f"{self._saved:06}-{match_id}.sglog"
            save_log(path, played.log.data, match_id, played.notes)
        if played.warnings:
            print_warnings(text for text in played.warnings if text not in self._warned)
            self._warned.update(played.warnings)
        for fault in played.faults:
            key = contest.keys[entrants[fault.seat]], fault.kind
            if known := self._faults.get(key):
                self._faults[key] = replace(known, count=known.count + 1)
            else:
                self._faults[key] = FaultReport(fault, self._command(contest, played.faults), 1)
                on_fault(self._faults[key])

    def _command(self, contest: Contest, faults: Sequence[Fault]) -> str:
        """Return the command that repeats a contest's last match, faults included."""
        words, terms = contest.schedule.command(contest.played - 1), self.terms
        if any(fault.kind == "hang" for fault in faults):
            seconds = terms.limits.hang_after or default_hang_after(terms.clock)
            words += ["--hang-after", f"{seconds:g}"]
        if terms.trust:
            words.append("--trust")
        elif any(isinstance(bot, Project) and bot.untrusted for bot in contest.schedule.bots):
            words.append("--sandbox")  # By its name alone, a bot from a folder is the user's own.
        return command_line(words)
