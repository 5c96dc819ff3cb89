"""Which matches a run plays, and how to play some of them. Both depend on the seed alone."""

import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sixgun import games
from sixgun.lab._local.bots import Limits, LocalBot, lined_up, name_of
from sixgun.lab._local.play import DRAWN_SEEDS, Played, derive, new_header, play_match
from sixgun.lab._local.processes import ProcessPool
from sixgun.match import show_clock
from sixgun.v1.log_pb2 import TimeControl


class Fixture(NamedTuple):
    seed: int
    seating: list[int]
    """For each seat, its bot's place in the schedule's list."""


@dataclass(frozen=True)
class Schedule:
    """It can be pickled, unless one of its bots is a class that cannot."""

    game: str
    bots: Sequence[LocalBot]
    """One for each seat, already built."""
    names: Sequence[str]
    """The bots' names in logs."""
    matches: int
    seed: int
    options: Mapping[str, str]
    clock: TimeControl | None
    limits: Limits
    logs_kept: int
    """How many of the first matches keep their logs."""
    adjust: bool
    repeats_deals: bool

    def fixture(self, number: int) -> Fixture:
        """Each deal is played once per seat, with the bots moved round by one each time."""
        deal, turned = divmod(number, len(self.bots))
        seed = self._derived_seed("deal", self.seed, deal)
        # Rotating keeps neighbours, and a weak neighbour is an advantage: so each deal draws anew.
        order = sorted(range(len(self.bots)), key=lambda bot: derive("place", seed, bot))
        if not self.repeats_deals:
            seed = self._derived_seed("once", seed, turned, ascii(self.names))
        return Fixture(seed, order[turned:] + order[:turned])

    def _derived_seed(self, *parts: object) -> int:
        """Return a match's seed, which is as hard to guess as the run's."""
        if self.seed in DRAWN_SEEDS:
            return DRAWN_SEEDS[int.from_bytes(derive(*parts)) % len(DRAWN_SEEDS)]
        return int.from_bytes(derive(*parts)[:6])

    def play(self, number: int, pool: ProcessPool) -> tuple[Played, float]:
        """Return a match, and the seconds that its bots took to start."""
        seed, seating = self.fixture(number)
        game, names = games.get(self.game), [self.names[place] for place in seating]
        header = new_header(game, names, seed, self.options, self.clock)
        kept, bots = number < self.logs_kept, [self.bots[place] for place in seating]
        began = time.monotonic()
        with lined_up(bots, game, pool, self.limits, deal=seed) as lineup:
            start_seconds = time.monotonic() - began
            played = play_match(header, seed, lineup, kept or self.adjust, lambda _: None)
        if self.adjust and played.log:
            from sixgun.analysis import luck

            played.luck = luck(played.log)
        if not kept:
            played.log = None
            played.notes.clear()
        return played, start_seconds

    def command(self, number: int) -> list[str]:
        """Return the command that plays this match again by itself."""
        seed, seating = self.fixture(number)
        words = ["sixgun", "play", self.game, *(_as_typed(self.bots[place]) for place in seating)]
        words += ["--seed", str(seed)]
        for name, word in self.options.items():
            words += ["--option", f"{name}={word}"]
        if self.clock is not None:
            words += ["--clock", show_clock(self.clock)]
        return words


@dataclass
class Timing:
    """How long a batch took."""

    matches: int = 0
    play_seconds: float = 0.0
    start_seconds: float = 0.0


class Batch(NamedTuple):
    """Some matches of one leg: the unit of work that can be sent to another process."""

    source: int
    """Its schedule's place among those of the run."""
    numbers: range
    restart: bool = False
    """Whether the bots must be started afresh first."""

    def play(self, schedule: Schedule, pool: ProcessPool, timing: Timing) -> Iterator[Played]:
        if self.restart:
            pool.close()
        for number in self.numbers:
            began = time.monotonic()
            played, start_seconds = schedule.play(number, pool)
            timing.matches += 1
            timing.play_seconds += time.monotonic() - began - start_seconds
            timing.start_seconds = max(timing.start_seconds, start_seconds)
            yield played


def _as_typed(bot: LocalBot) -> str:
    if not isinstance(bot, type):
        return bot.name
    file = getattr(sys.modules.get(bot.__module__), "__file__", None)
    return f"{file or bot.__module__}:{name_of(bot)}"
