"""Which matches a run plays, and how to play some of them. Both depend on the seed alone."""

import sys
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sixgun import games
from sixgun.lab._local.bots import Limits, LocalBot, lined_up, name_of
from sixgun.lab._local.play import Played, derive, new_header, play_match
from sixgun.lab._local.processes import ProcessPool
from sixgun.match import show_clock
from sixgun.support.text import command_line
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
    keep_logs: bool
    adjust: bool = False

    def fixture(self, number: int) -> Fixture:
        """Each deal is played once per seat, with the bots moved round by one each time."""
        deal, turned = divmod(number, len(self.bots))
        seed = int.from_bytes(derive("deal", self.seed, deal)[:6])
        # Rotating keeps neighbours, and a weak neighbour is an advantage: so each deal draws anew.
        order = sorted(range(len(self.bots)), key=lambda bot: derive("place", seed, bot))
        return Fixture(seed, order[turned:] + order[:turned])

    def play(self, number: int, pool: ProcessPool) -> Played:
        seed, seating = self.fixture(number)
        game, names = games.get(self.game), [self.names[place] for place in seating]
        header = new_header(game, names, seed, self.options, self.clock)
        logged = self.keep_logs or self.adjust
        with lined_up([self.bots[place] for place in seating], game, pool, self.limits) as lineup:
            played = play_match(header, seed, lineup, logged, lambda _: None)
        if self.adjust and played.log:
            from sixgun.analysis import luck

            played.luck = luck(played.log)
        if not self.keep_logs:
            played.log = None
            played.notes.clear()
        return played

    def command(self, number: int) -> str:
        """Return the command that plays this match again by itself."""
        seed, seating = self.fixture(number)
        words = ["sixgun", "play", self.game, *(_as_typed(self.bots[place]) for place in seating)]
        words += ["--seed", str(seed)]
        for name, word in self.options.items():
            words += ["--option", f"{name}={word}"]
        if self.clock is not None:
            words += ["--clock", show_clock(self.clock)]
        return command_line(words)


class Batch(NamedTuple):
    """Some matches of a schedule: the unit of work that can be sent to another process."""

    schedule: Schedule
    numbers: range

    def play(self, pool: ProcessPool) -> Iterator[Played]:
        for number in self.numbers:
            yield self.schedule.play(number, pool)


Executor = Callable[[Sequence[Batch]], Generator[Played, None, None]]
"""Plays batches anywhere, split as it likes, and yields their matches in order.

The generator is closed when the caller has seen enough, and must then end its bots.
"""


def _as_typed(bot: LocalBot) -> str:
    if not isinstance(bot, type):
        return bot.name
    file = getattr(sys.modules.get(bot.__module__), "__file__", None)
    return f"{file or bot.__module__}:{name_of(bot)}"
