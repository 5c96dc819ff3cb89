"""How good a bot is, and whether it is better than another."""

import sys
from collections.abc import Callable, Mapping, Sequence
from os import PathLike

from sixgun.errors import BadSetup
from sixgun.games import AnyBot, AnyGame
from sixgun.lab._arena.contest import Contest, Terms, built_bot, checked_terms
from sixgun.lab._arena.executors import choose_executor
from sixgun.lab._arena.report import Comparison, FaultReport, Report
from sixgun.lab._arena.statistics import SequentialTest
from sixgun.v1.log_pb2 import TimeControl


def print_fault_report(fault: FaultReport) -> None:
    print(fault, file=sys.stderr)


def arena(
    game: str | AnyGame,
    bots: Sequence[str | type[AnyBot]],
    *,
    matches: int,
    seed: int = 0,
    options: Mapping[str, object] | None = None,
    clock: TimeControl | None = None,
    workers: int | None = None,
    dask: str | None = None,
    hang_after: float | None = None,
    logs: str | PathLike[str] | None = None,
    on_fault: Callable[[FaultReport], object] = print_fault_report,
    adjust: bool = False,
) -> Report:
    """Play `matches` matches, each deal once per rotation of the seats.

    Matches are refereed in worker processes, so a script calls this under
    `if __name__ == "__main__":`. If any bot is a class there are no workers: the class plays in
    this process, where nothing guards against a hang. `on_fault` gets each kind's first fault.
    With `dask`, a scheduler's address, they are played on that cluster instead.
    With `adjust`, each standing also has a win share with the luck taken out.
    """
    terms = checked_terms(
        game,
        matches=matches,
        seed=seed,
        options=options,
        clock=clock,
        hang_after=hang_after,
        logs=logs,
        adjust=adjust,
    )
    contest = arena_contest(terms, bots)
    contest.run(choose_executor(workers, dask), on_fault)
    return contest.report()


def compare(
    game: str | AnyGame,
    new: str | type[AnyBot],
    old: str | type[AnyBot],
    *,
    seats: int = 2,
    margin: float = 0.02,
    error: float = 0.05,
    matches: int = 20_000,
    seed: int = 0,
    options: Mapping[str, object] | None = None,
    clock: TimeControl | None = None,
    workers: int | None = None,
    dask: str | None = None,
    hang_after: float | None = None,
    logs: str | PathLike[str] | None = None,
    on_fault: Callable[[FaultReport], object] = print_fault_report,
    adjust: bool = False,
) -> Comparison:
    """Play `new` against `old` in every other seat, until there is a verdict or `matches` are up.

    A bot that wins no more than 1 / seats is called better with a chance of at most `error`. One
    that wins `margin` more than that is called not better with a chance of at most `error`.
    The other arguments are those of `arena`.
    """
    terms = checked_terms(
        game,
        matches=matches,
        seed=seed,
        options=options,
        clock=clock,
        hang_after=hang_after,
        logs=logs,
        adjust=adjust,
    )
    contest = compare_contest(terms, new, old, seats)
    judge = Judge(contest, margin, error)
    contest.run(choose_executor(workers, dask), on_fault, judge.has_decided)
    return judge.comparison()


def arena_contest(terms: Terms, bots: Sequence[str | type[AnyBot]]) -> Contest:
    terms.game.check_seats(len(bots))
    return Contest(terms, [built_bot(bot, terms.game) for bot in bots], range(len(bots)))


def compare_contest(
    terms: Terms, new: str | type[AnyBot], old: str | type[AnyBot], seats: int
) -> Contest:
    terms.game.check_seats(seats)
    entrants = [built_bot(bot, terms.game) for bot in (new, old)]
    return Contest(terms, entrants, [0] + [1] * (seats - 1))


class Judge:
    """Feeds the first entrant's share of each whole deal to the sequential test."""

    def __init__(self, contest: Contest, margin: float, error: float) -> None:
        for name, value in ("margin", margin), ("error", error):
            if not 0 < value < 0.5:
                raise BadSetup(f"{name} is a fraction between 0 and 0.5, such as 0.05, not {value}")
        self._contest = contest
        self._seats = len(contest.schedule.bots)
        most_luck = 0.0
        if contest.schedule.adjust:
            from sixgun.analysis import MOST_LUCK

            most_luck = MOST_LUCK
        self._test = SequentialTest(1 / self._seats, margin, error, most_luck)

    def has_decided(self) -> bool:
        if self._contest.played % self._seats == 0:
            share = sum(self._contest.shares[0][-self._seats :]) / self._seats
            adjusted = self._contest.adjusted[0][-self._seats :]
            self._test.add(share, share - sum(adjusted) / self._seats if adjusted else 0.0)
        return self._test.verdict != "undecided"

    def comparison(self) -> Comparison:
        return Comparison(self._test.verdict, self._contest.report())
