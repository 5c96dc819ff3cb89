"""A local round robin of two-seat matches."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from sixgun.errors import BadBot, BadSetup
from sixgun.games import AnyBot, AnyGame
from sixgun.lab._arena.contest import Contest, Recorder, Terms, built_bot, checked_terms, standing
from sixgun.lab._arena.executors import choose_executor
from sixgun.lab._arena.measuring import print_fault_report
from sixgun.lab._arena.report import FaultReport, LeagueReport, Pairing
from sixgun.lab._arena.schedule import Batch, Executor
from sixgun.lab._local.bots import Absent, LocalBot, find_bot, name_of, ready_class, told_apart
from sixgun.lab._local.play import derive, print_warnings
from sixgun.lab._local.processes import ProcessPool
from sixgun.runtime.bot_toml import FILE_NAME
from sixgun.runtime.files import is_environment
from sixgun.runtime.project import MANIFEST, Project, registered_names
from sixgun.v1.log_pb2 import TimeControl

LOAD_S = 30.0
"""How long a Python bot has to load, unless it may hang for longer. One must not stall the rest."""

_TRIALS = 3
_BLOCK = 4
"""Pairings are played among blocks of this many bots, so that few processes serve many."""


def league(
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
    logs: str | os.PathLike[str] | None = None,
    on_fault: Callable[[FaultReport], object] = print_fault_report,
    adjust: bool = False,
) -> LeagueReport:
    """Play `matches` matches between each pair of bots.

    A folder without a bot.toml stands for the bots in it. A bot that fails to build or load is
    listed in the report's `failed`, and the rest play. The other arguments are those of `arena`.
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
    executor = choose_executor(workers, dask)
    table = League(terms, bots, lambda name, error: print_warnings([f"{name}: {error}"]))
    table.run(executor, on_fault)
    return table.report()


class League:
    def __init__(
        self,
        terms: Terms,
        bots: Sequence[str | type[AnyBot]],
        on_failure: Callable[[str, str], object],
    ) -> None:
        terms.game.check_seats(2)
        terms = replace(terms, limits=replace(terms.limits, load_seconds=LOAD_S))
        self._terms = terms
        self._recorder = Recorder(terms.logs)
        self._failed: dict[str, str] = {}
        named = [bot for given in bots for bot in _expand(given)]
        entrants: dict[str, LocalBot] = {}
        for name, bot in zip(told_apart([name_of(bot) for bot in named]), named, strict=True):
            try:
                entrants[name] = _tried(built_bot(bot, terms.game), terms)
            except (BadBot, OSError) as error:
                self._failed[name] = str(error)
                on_failure(name, str(error))
        if len(entrants) < 2:
            raise BadSetup(f"a league needs two bots that can play, and has {len(entrants)}")
        self._names = list(entrants)
        self._contests: dict[tuple[str, str], Contest] = {}
        pairs = combinations(range(len(entrants)), 2)
        for i, j in sorted(pairs, key=lambda pair: (pair[0] // _BLOCK, pair[1] // _BLOCK)):
            # A pairing's deals depend on its names alone, so a late entry changes no other.
            first, second = sorted((self._names[i], self._names[j]))
            seed = int.from_bytes(derive("pairing", terms.seed, ascii((first, second)))[:6])
            pair = [entrants[first], entrants[second]]
            contest = Contest(replace(terms, seed=seed), pair, [0, 1], [first, second])
            self._contests[first, second] = contest
        self.total = terms.matches * len(self._contests)

    def run(
        self,
        executor: Executor,
        on_fault: Callable[[FaultReport], object],
        enough: Callable[[], object] = bool,
    ) -> None:
        """Play every pairing. `enough` is called after each match, and may stop the run."""
        if self._terms.logs:
            self._terms.logs.mkdir(parents=True, exist_ok=True)
        numbers = range(self._terms.matches)
        batches = [Batch(contest.schedule, numbers) for contest in self._contests.values()]
        order = ((pair, contest) for pair, contest in self._contests.items() for _ in numbers)
        with closing(executor(batches)) as results:
            for played, (pair, contest) in zip(results, order, strict=True):
                names = [pair[entrant] for entrant in contest.count(played)]
                self._recorder.record(played, names, contest.last_command, on_fault)
                if enough():
                    return

    def report(self) -> LeagueReport:
        standings = []
        for name in self._names:
            own = [(c, pair.index(name)) for pair, c in self._contests.items() if name in pair]
            standings.append(standing(name, own))
        standings.sort(key=lambda bot: -(bot.adjusted or bot).win_share)
        pairings = []
        for first, second in combinations([bot.name for bot in standings], 2):
            contest = self._contests[min(first, second), max(first, second)]
            bot = standing(first, [(contest, int(first > second))])
            pairings.append(
                Pairing(
                    (first, second), contest.played, bot.win_share, bot.low, bot.high, bot.adjusted
                )
            )
        return LeagueReport(
            matches=sum(contest.played for contest in self._contests.values()),
            decisions=sum(contest.decisions for contest in self._contests.values()),
            seed=self._terms.seed,
            bots=standings,
            pairings=pairings,
            failed=self._failed,
            faults=list(self._recorder.faults.values()),
        )


def _expand(bot: str | type[AnyBot]) -> Iterator[str | type[AnyBot]]:
    """Yield the bots in a folder of bots, or else the bot itself."""
    if not isinstance(bot, str) or not bot or bot in registered_names():
        yield bot
        return
    folder = Path(os.path.expanduser(bot))  # noqa: PTH111
    if not os.path.isdir(folder) or any((folder / name).exists() for name in (FILE_NAME, MANIFEST)):  # noqa: PTH112
        yield bot
        return
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "__")):
            continue
        if path.is_dir() and not is_environment(path):
            # In the working folder, a bare name could mean a bundled bot.
            yield f".{os.sep}{path}" if str(path) in registered_names() else str(path)
        elif path.suffix.lower() == ".py" and not path.name.startswith(("test_", "conftest.")):
            yield str(path)


def _tried(bot: LocalBot, terms: Terms) -> LocalBot:
    """Load a bot, and play it against `random` until it gets through a match without hanging.

    Waiting out a bot that always hangs would take hours, so it forfeits without being run.
    """
    if isinstance(bot, Project) and not bot.bundled:
        trials = replace(terms, matches=_TRIALS, logs=None, adjust=False)
        schedule = Contest(trials, [bot, find_bot("random", terms.game)], [0, 1]).schedule
        with ProcessPool() as pool:
            for number in range(_TRIALS):
                faults = schedule.play(2 * number, pool).faults
                if failure := next((f for f in faults if f.kind == "failure to load"), None):
                    raise BadBot(failure.message)
                if not (hang := next((f for f in faults if f.kind == "hang"), None)):
                    return bot
        assert hang
        why = f"it hung in each of {_TRIALS} trial matches, so it is not run: {hang.message}"
        return Absent(bot.name, why, "hang")
    assert not isinstance(bot, Absent)
    ready_class(bot, terms.game)
    return bot
