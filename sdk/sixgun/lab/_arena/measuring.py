"""How good a bot is, and whether it is better than another."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from statistics import fmean

from sixgun.errors import BadSetup
from sixgun.games import AnyBot, AnyGame
from sixgun.lab._arena.contest import Contest, Entry, standing
from sixgun.lab._arena.entrants import Named, baselines, built_bot
from sixgun.lab._arena.executors import choose_executor
from sixgun.lab._arena.report import Comparison, FaultReport, Report
from sixgun.lab._arena.run import Run
from sixgun.lab._arena.statistics import SequentialTest, Verdict
from sixgun.lab._arena.terms import Terms, checked_terms
from sixgun.lab._local.bots import name_of, told_apart
from sixgun.lab._local.play import Played
from sixgun.support.text import counted
from sixgun.v1.log_pb2 import TimeControl


def print_fault_report(fault: FaultReport) -> None:
    print(fault, file=sys.stderr)


def arena(
    game: str | AnyGame,
    bots: Sequence[str | type[AnyBot]],
    *,
    matches: int,
    seed: int | None = None,
    options: Mapping[str, object] | None = None,
    clock: TimeControl | None = None,
    workers: int | None = None,
    dask: str | None = None,
    hang_after: float | None = None,
    logs: str | PathLike[str] | None = None,
    on_fault: Callable[[FaultReport], object] = print_fault_report,
    adjust: bool = False,
    trust: bool = False,
    repeat_deals: bool = True,
) -> Report:
    """Play `matches` matches, each deal once per rotation of the seats, but never twice a process.

    Matches are refereed in worker processes, so a script calls this under
    `if __name__ == "__main__":`. A class plays in forked copies of this process, one at a time,
    where nothing guards against a hang. With `repeat_deals=False` each match has a deal of its own
    and a class plays in this very process, as one that has already used a GPU must.

    Without a `seed` one is drawn, and the report holds it. `on_fault` gets each kind's first fault.
    With `dask`, a scheduler's address, the matches are played on that cluster.
    With `adjust`, each standing also has a win share with the luck taken out.
    With `trust`, other people's code runs with no sandbox.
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
        trust=trust,
        repeat_deals=repeat_deals,
    )
    run = Arena(terms, bots)
    run.play(choose_executor(workers, dask), on_fault)
    return run.report()


def compare(
    game: str | AnyGame,
    new: str | type[AnyBot],
    old: str | type[AnyBot],
    *,
    against: Sequence[str | type[AnyBot]] = (),
    seats: int | None = None,
    margin: float = 0.02,
    error: float = 0.05,
    matches: int = 20_000,
    seed: int | None = None,
    options: Mapping[str, object] | None = None,
    clock: TimeControl | None = None,
    workers: int | None = None,
    dask: str | None = None,
    hang_after: float | None = None,
    logs: str | PathLike[str] | None = None,
    on_fault: Callable[[FaultReport], object] = print_fault_report,
    adjust: bool = False,
    trust: bool = False,
    repeat_deals: bool = True,
) -> Comparison:
    """Play `new` against `old` in every other seat, until there is a verdict or `matches` are up.

    A bot that wins no more than 1 / seats is called better with a chance of at most `error`. One
    that wins `margin` more than that is called not better with a chance of at most `error`.
    With `against`, both play the same deals against each of those bots, and `old`'s share takes
    the place of 1 / seats. `seats` is by default the fewest that the game takes.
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
        trust=trust,
        repeat_deals=repeat_deals,
    )
    run = Compare(terms, new, old, against, seats, margin, error)
    run.play(choose_executor(workers, dask), on_fault)
    return run.comparison()


class Arena(Run):
    def __init__(self, terms: Terms, bots: Sequence[str | type[AnyBot]]) -> None:
        terms.game.check_seats(len(bots))
        entrants = [built_bot(Named(bot), terms) for bot in bots]
        super().__init__(terms, [Contest(terms, entrants, range(len(bots)))])

    def report(self) -> Report:
        (contest,) = self.contests
        named = enumerate(contest.names)
        return self._report([standing(name, [(contest, entrant)]) for entrant, name in named])


class Compare(Run):
    """Feeds each whole deal to two sequential tests, which agree unless there were faults.

    One takes every match with a fault to have gone as badly for the new bot as that fault could
    have made it go well, and only it can say "better". The other does the opposite, and only it can
    say "not better". So a verdict holds whatever the faults changed.
    """

    sequential = True

    def __init__(
        self,
        terms: Terms,
        new: str | type[AnyBot],
        old: str | type[AnyBot],
        against: Sequence[str | type[AnyBot]],
        seats: int | None,
        margin: float,
        error: float,
    ) -> None:
        self.seats = terms.game.seats[0] if seats is None else seats
        terms.game.check_seats(self.seats)
        for name, value in ("margin", margin), ("error", error):
            if not 0 < value < 0.5:
                raise BadSetup(f"{name} is a fraction between 0 and 0.5, such as 0.05, not {value}")
        pair = [built_bot(Named(bot), terms) for bot in (new, old)]
        rivals, lineup = baselines(against, terms), [0] + [1] * (self.seats - 1)
        self._names = [name_of(bot) for bot in pair]
        self._entries: list[list[Entry]]
        """The new bot's, and the old one's."""
        if rivals:
            if terms.matches < (least := 2 * len(rivals)):
                raise BadSetup(f"matches must be at least {least}, for both bots to meet each one")
            each = replace(terms, matches=terms.matches // least)
            names = told_apart([name_of(bot) for bot in (*pair, *rivals)])
            self._entries = [
                [
                    (Contest(each, [bot, rival], lineup, [name, rivals_name]), 0)
                    for rival, rivals_name in zip(rivals, names[2:], strict=True)
                ]
                for bot, name in zip(pair, names, strict=False)
            ]
            contests = [contest for entries in self._entries for contest, _ in entries]
        else:
            contests = [Contest(terms, pair, lineup)]
            self._entries = [[(contests[0], 0)], [(contests[0], 1)]]
        super().__init__(terms, contests)
        most_luck = 0.0
        if terms.adjust:
            from sixgun.analysis import MOST_LUCK

            most_luck = MOST_LUCK
        # A difference of two shares is halved, and moved to lie between 0 and 1 as a share does.
        par, bar = (0.5, margin / 2) if rivals else (1 / self.seats, margin)
        self._at_worst = SequentialTest(par, bar, error, most_luck)
        self._at_best = SequentialTest(par, bar, error, most_luck)

    def comparison(self) -> Comparison:
        standings = [standing(*each) for each in zip(self._names, self._entries, strict=True)]
        verdict: Verdict = "undecided"
        if self._at_worst.verdict == "better":
            verdict = "better"
        elif self._at_best.verdict == "not better":
            verdict = "not better"
        reason = ""
        if verdict == "undecided" and self._at_worst.verdict != self._at_best.verdict:
            reason = self._blame()
        return Comparison(verdict, self._report(standings), reason)

    def _has_enough(self, contest: Contest, played: Played) -> bool:
        if contest is not self.contests[-1] or contest.played % self.seats:
            return False
        worst, best, luck = self._last_deal(self._entries[0])
        if len(self.contests) > 1:
            old_worst, old_best, old_luck = self._last_deal(self._entries[1])
            worst, best = (1 + worst - old_best) / 2, (1 + best - old_worst) / 2
            luck = (luck - old_luck) / 2
        for test, sample in (self._at_worst, worst), (self._at_best, best):
            if test.verdict == "undecided":
                test.add(sample, luck)
        verdicts = self._at_worst.verdict, self._at_best.verdict
        return verdicts[0] == "better" or verdicts[1] == "not better" or "undecided" not in verdicts

    def _last_deal(self, entries: Sequence[Entry]) -> tuple[float, float, float]:
        """Return the least and the most that a share could be without faults, and its luck."""
        worst, best, luck = [], [], []
        for contest, _ in entries:
            for number in range(contest.played - self.seats, contest.played):
                share = contest.shares[0][number]
                worst.append(0.0 if number in contest.faulted[1] else share)
                best.append(1.0 if number in contest.faulted[0] else share)
                luck.append(share - contest.adjusted[0][number] if self.terms.adjust else 0.0)
        return fmean(worst), fmean(best), fmean(luck)

    def _blame(self) -> str:
        tallies: dict[str, tuple[int, int]] = {}
        for contest in self.contests:
            for name, faulted in zip(contest.keys, contest.faulted, strict=True):
                some, total = tallies.get(name, (0, 0))
                tallies[name] = some + len(faulted), total + contest.played
        causes = [
            f"{name} failed in {some:,} of its {counted(total, 'match', 'matches')}"
            for name, (some, total) in tallies.items()
            if some
        ]
        return f"Faults may have decided it: {' and '.join(causes)}."
