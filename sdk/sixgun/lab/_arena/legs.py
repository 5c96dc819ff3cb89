"""Hands out a run's matches so that no bot's process meets a deal twice.

A bot may remember whatever it sees. So a schedule is played in legs: a leg is its deals in one
seating. With a worker for each seat, each keeps to a leg and no bot is ever restarted. With fewer,
a worker plays a stretch of one leg, starts its bots afresh, and plays those deals in the next.
"""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from sixgun.lab._arena.schedule import Batch, Schedule, Timing
from sixgun.lab._local.bots import is_callers
from sixgun.lab._local.play import Played
from sixgun.runtime.project import Project

_STARTS_A_STRETCH = 20
"""A stretch lasts this many times as long as its bots take to start, so restarts cost 5%."""
_LEAST_START_S = 0.05
_LONGEST_STRETCH = 5000
"""In deals. Its matches wait in memory until the other legs have caught up."""


class Finished(NamedTuple):
    source: int
    number: int
    played: Played


Executor = Callable[["Legs"], Generator[Finished, None, None]]
"""Plays a run's matches anywhere, and yields each as it ends.

The generator is closed when the caller has seen enough, and must then end its bots.
"""


@dataclass(eq=False)
class _Leg:
    source: int
    numbers: range
    """The matches that are still to be handed out."""
    offset: int
    """How many deals are counted before the first of its schedule."""
    memories: frozenset[tuple[str, int]]
    """Each process that could remember its deals, with the seed of those deals."""
    player: "Seen | None" = None
    """Who took its last batch."""

    @property
    def deal(self) -> int:
        return self.numbers.start // self.numbers.step

    @property
    def position(self) -> int:
        return self.offset + self.deal


class Seen:
    """What one worker's bots have met since they were started."""

    def __init__(self) -> None:
        self.sources: set[int] = set()
        self.ended = False
        """Whether those bots will take no more."""
        self._first_new: dict[tuple[str, int], int] = {}

    def allows(self, leg: _Leg) -> bool:
        return all(self._first_new.get(memory, 0) <= leg.deal for memory in leg.memories)

    def add(self, leg: _Leg, deals: int) -> None:
        self.sources.add(leg.source)
        self._first_new.update(dict.fromkeys(leg.memories, leg.deal + deals))

    def clear(self) -> None:
        self.sources.clear()
        self._first_new.clear()


class Legs:
    """With `sequential`, the run may stop after any deal.

    Its schedules then advance together, and its first stretches are short. Otherwise they are
    played one after another.
    """

    def __init__(self, schedules: Sequence[Schedule], sequential: bool) -> None:
        self.schedules = schedules
        self.left = sum(schedule.matches for schedule in schedules)
        self._legs: list[_Leg] = []
        offset = 0
        for source, schedule in enumerate(schedules):
            seats, memories = len(schedule.bots), _memories(schedule)
            for turned in range(min(seats, schedule.matches)):
                numbers = range(turned, schedule.matches, seats)
                self._legs.append(_Leg(source, numbers, offset, memories))
            offset += 0 if sequential else len(range(0, schedule.matches, seats))
        self._starts_a_stretch = 1.0 if sequential else _STARTS_A_STRETCH
        self._last = Timing()
        self._match_s = 0.0
        self._start_s = 0.0

    def timed(self, timing: Timing) -> None:
        """Learn from a batch that has ended."""
        self._last = timing
        self._match_s = max(timing.play_seconds / timing.matches, 1e-6)
        self._start_s = max(self._start_s, timing.start_seconds, _LEAST_START_S)

    def fitting(self, seconds: float, growth: int) -> int:
        """Return how many matches should take this long, at most `growth` times the last batch."""
        if not self._last.matches:
            return 1
        return max(1, min(int(seconds / self._match_s), growth * self._last.matches))

    def take(self, seen: Seen, most: int, may_restart: bool = True) -> Batch | None:
        """Return a worker's next batch, or None if it should wait for others."""
        near = self._near()
        restart = False
        leg = next((leg for leg in near if seen.allows(leg) and self._suits(leg, seen)), None)
        if leg is None and may_restart:
            leg = next((leg for leg in near if not self._is_ending(leg)), None)
            restart = True
        if leg is None:
            return None
        if restart:
            seen.clear()
            self._starts_a_stretch = min(1.5 * self._starts_a_stretch, _STARTS_A_STRETCH)
        taken = leg.numbers[:most]
        seen.add(leg, len(taken))
        leg.numbers, leg.player = leg.numbers[most:], seen
        self.left -= len(taken)
        if not leg.numbers:
            self._legs.remove(leg)
        return Batch(leg.source, taken, restart)

    def _near(self) -> list[_Leg]:
        """Return the legs within a stretch of the one that is furthest behind, that one first."""
        if not self._legs:
            return []
        fitting = self._starts_a_stretch * self._start_s / self._match_s if self._match_s else 0
        stretch = max(2, min(int(fitting), _LONGEST_STRETCH))
        bound = self._legs[0].position + stretch
        near = sorted(
            takewhile(lambda leg: leg.offset < bound, self._legs), key=lambda leg: leg.position
        )
        return [leg for leg in near if leg.position < near[0].position + stretch]

    def _suits(self, leg: _Leg, seen: Seen) -> bool:
        return leg.player is seen or leg.source in seen.sources or not self._is_ending(leg)

    def _is_ending(self, leg: _Leg) -> bool:
        """Whether a leg's worker will finish it about as soon as another could start its bots."""
        soon, player = len(leg.numbers) * self._match_s < 2 * self._start_s, leg.player
        return soon and bool(leg.memories and player and not player.ended and player.allows(leg))


def _memories(schedule: Schedule) -> frozenset[tuple[str, int]]:
    """Bundled bots remember nothing, and the caller's classes all share one process."""
    if not schedule.repeats_deals:
        return frozenset()
    names = {bot.name for bot in schedule.bots if isinstance(bot, Project) and not bot.bundled}
    if any(map(is_callers, schedule.bots)):
        names.add("")
    return frozenset((name, schedule.seed) for name in names)
