"""Ranks many bots, by a round robin or by their results against fixed baselines."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

from sixgun.errors import BadBot, BadSetup
from sixgun.games import AnyBot, AnyGame
from sixgun.lab._arena.contest import Contest, Entry, standing
from sixgun.lab._arena.copies import MOST_MATCHES, Copies
from sixgun.lab._arena.entrants import baselines, built_bot, expanded, tried
from sixgun.lab._arena.executors import choose_executor
from sixgun.lab._arena.measuring import print_fault_report
from sixgun.lab._arena.report import FaultReport, LeagueReport, Pairing, Standing
from sixgun.lab._arena.run import Run
from sixgun.lab._arena.terms import Terms, checked_terms
from sixgun.lab._local.bots import Absent, LocalBot, name_of, told_apart
from sixgun.lab._local.play import Played, derive, print_warnings
from sixgun.v1.log_pb2 import TimeControl

LOAD_S = 30.0
"""How long a Python bot has to load, unless it may hang for longer. One must not stall the rest."""

_BLOCK = 4
"""Pairings are played among blocks of this many bots, so that few processes serve many."""


def league(
    game: str | AnyGame,
    bots: Sequence[str | type[AnyBot]],
    *,
    matches: int,
    against: Sequence[str | type[AnyBot]] = (),
    seed: int | None = None,
    options: Mapping[str, object] | None = None,
    clock: TimeControl | None = None,
    workers: int | None = None,
    dask: str | None = None,
    hang_after: float | None = None,
    logs: str | os.PathLike[str] | None = None,
    on_fault: Callable[[FaultReport], object] = print_fault_report,
    adjust: bool = False,
    trust: bool = False,
    repeat_deals: bool = True,
) -> LeagueReport:
    """Play `matches` matches between each pair of bots, or between each and each of `against`.

    A folder without a bot.toml stands for the bots in it, which run in the sandbox. A bot that
    fails to build or load is listed in the report's `failed`, and the rest play.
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
    executor = choose_executor(workers, dask)
    run = League(terms, bots, against, lambda name, error: print_warnings([f"{name}: {error}"]))
    run.play(executor, on_fault)
    return run.report()


class League(Run):
    def __init__(
        self,
        terms: Terms,
        bots: Sequence[str | type[AnyBot]],
        against: Sequence[str | type[AnyBot]],
        on_failure: Callable[[str, str], object],
    ) -> None:
        if not against and 2 not in terms.game.seats:
            raise BadSetup(f"{terms.game.name} has no two-seat matches: give bots to play against")
        terms = replace(terms, limits=replace(terms.limits, load_seconds=LOAD_S))
        rivals = _tried_baselines(against, terms)
        self._failed: dict[str, str] = {}
        named = expanded(bots, "bots")
        entrants: dict[str, LocalBot] = {}
        for name, bot in zip(told_apart([name_of(each.bot) for each in named]), named, strict=True):
            try:
                entrants[name] = tried(built_bot(bot, terms), terms)
            except (BadBot, OSError) as error:
                self._failed[name] = str(error)
                on_failure(name, str(error))
        if len(entrants) < (1 if rivals else 2):
            needed = "a bot" if rivals else "two bots"
            raise BadSetup(f"a league needs {needed} that can play, and has {len(entrants)}")
        self.baselines = list(rivals)
        self.copies = Copies(terms.game, list(entrants)) if rivals else None
        self._entries: dict[str, dict[str, Entry]] = {name: {} for name in entrants}
        """By bot and opponent."""
        contests = _against(terms, entrants, rivals) if rivals else _round_robin(terms, entrants)
        for contest in contests:
            first, second = contest.names
            self._entries[first][second] = contest, 0
            if not rivals:
                self._entries[second][first] = contest, 1
        super().__init__(terms, contests)

    def report(self) -> LeagueReport:
        standings = _ranked(
            [standing(name, list(own.values())) for name, own in self._entries.items()]
        )
        names = [bot.name for bot in standings]
        if self.copies:
            pairs = [(name, baseline) for name in names for baseline in self.baselines]
            likenesses = self.copies.likenesses()
            alike = [pair for each in likenesses for pair in (each.bots, each.bots[::-1])]
            standings = [
                replace(bot, plays_like=[other for name, other in alike if name == bot.name])
                for bot in standings
            ]
        else:
            pairs, likenesses = list(combinations(names, 2)), []
        report = self._report(standings)
        return LeagueReport(
            matches=report.matches,
            decisions=report.decisions,
            seed=report.seed,
            bots=standings,
            pairings=[self._pairing(*pair) for pair in pairs],
            failed=self._failed,
            faults=report.faults,
            likenesses=likenesses,
        )

    def _has_enough(self, contest: Contest, played: Played) -> bool:
        if self.copies and played.log and contest.played <= MOST_MATCHES:
            seat = contest.schedule.fixture(contest.played - 1).seating.index(0)
            self.copies.add(contest.names[0], played.log, seat)
        return False

    def _pairing(self, name: str, opponent: str) -> Pairing:
        entry = self._entries[name][opponent]
        bot = standing(name, [entry])
        return Pairing(
            (name, opponent), entry[0].played, bot.win_share, bot.low, bot.high, bot.adjusted
        )


def _tried_baselines(against: Sequence[str | type[AnyBot]], terms: Terms) -> dict[str, LocalBot]:
    """Raise BadBot for one that cannot play, since every result would depend on that."""
    found = [tried(bot, terms) for bot in baselines(against, terms)]
    for bot in found:
        if isinstance(bot, Absent):
            raise BadBot(f"{bot.name} cannot be played against: {bot.message}")
    return dict(zip(told_apart([name_of(bot) for bot in found]), found, strict=True))


def _round_robin(terms: Terms, entrants: Mapping[str, LocalBot]) -> list[Contest]:
    names, contests = list(entrants), []
    pairs = combinations(range(len(names)), 2)
    for i, j in sorted(pairs, key=lambda pair: (pair[0] // _BLOCK, pair[1] // _BLOCK)):
        # A pairing's deals depend on its names alone, so a late entry changes no other.
        first, second = sorted((names[i], names[j]))
        seed = int.from_bytes(derive("pairing", terms.seed, ascii((first, second)))[:6])
        pair = [entrants[first], entrants[second]]
        contests.append(Contest(replace(terms, seed=seed), pair, [0, 1], [first, second]))
    return contests


def _against(
    terms: Terms, entrants: Mapping[str, LocalBot], rivals: Mapping[str, LocalBot]
) -> list[Contest]:
    """They all have the run's own seed, and so the same deals and seatings."""
    lineup = [0] + [1] * (terms.game.seats[0] - 1)
    return [
        Contest(terms, [bot, rival], lineup, [name, rivals_name], logs_kept=MOST_MATCHES)
        for name, bot in entrants.items()
        for rivals_name, rival in rivals.items()
    ]


def _ranked(standings: Sequence[Standing]) -> list[Standing]:
    """Put the best first. Shares that differ only by rounding errors have one rank."""
    merits = [round((bot.adjusted or bot).win_share, 9) for bot in standings]
    ranked = [
        replace(bot, rank=1 + sum(other > merit for other in merits))
        for bot, merit in zip(standings, merits, strict=True)
    ]
    return sorted(ranked, key=lambda bot: bot.rank or 0)
