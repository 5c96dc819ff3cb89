"""The bots of a local match: finding them, and giving each its seat."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from sixgun.errors import BadBot, BadSetup
from sixgun.games import AnyBot, AnyGame
from sixgun.lab._local.faults import Fault
from sixgun.lab._local.processes import Kept, ProcessPool
from sixgun.lab._local.seats import ClassSeat, ProcessSeat, Seat
from sixgun.runtime import hooks, in_process, seeding
from sixgun.runtime.checker import BotFailed
from sixgun.runtime.importing import checked_bot
from sixgun.runtime.params import format_params
from sixgun.runtime.project import Project, split_name
from sixgun.sandbox.launcher import find_bot_project
from sixgun.v1.log_pb2 import Header


@dataclass(frozen=True)
class Absent:
    """Stands for a bot that cannot play, and forfeits each match."""

    name: str
    message: str
    kind: str


LocalBot = Project | type[AnyBot] | Absent
B = TypeVar("B", str, type[AnyBot])

_set_up: set[type[AnyBot]] = set()
_bundled: dict[tuple[str, str], type[AnyBot]] = {}

if sys.platform != "win32":
    # What `setup` started, such as threads or an event loop, does not survive a fork.
    os.register_at_fork(after_in_child=_set_up.clear)


def with_params(bot: B, params: Mapping[str, Any] | None = None, /, **more: Any) -> B:
    """Return a bot with other values for its parameters: a name for a name, a class for a class.

    `with_params("my_bot.py", caution=0.4)` is "my_bot.py,caution=0.4".
    """
    values = {**(params or {}), **more}
    if isinstance(bot, str):
        name, earlier = split_name(bot)
        return name + format_params({**earlier, **values})
    # NumPy's scalars and arrays become plain values.
    plain = {key: v.tolist() if hasattr(v, "tolist") else v for key, v in values.items()}
    return in_process.with_params(bot, plain, bot.__name__)


def find_bot(
    bot: str | type[AnyBot], game: AnyGame, trust: bool = False, sandbox: bool = False
) -> Project | type[AnyBot]:
    """With `trust` no bot runs in the sandbox, and with `sandbox` any that has its own process."""
    if trust and sandbox:
        raise BadSetup("give --trust or --sandbox, not both")
    if not isinstance(bot, str):
        return checked_bot(bot, game, repr(bot))
    project = find_bot_project(bot, trust)
    if sandbox and not project.bundled:
        return replace(project, untrusted=True, alone=True)
    return project


def name_of(bot: str | LocalBot) -> str:
    if isinstance(bot, str):
        return bot
    if isinstance(bot, Project | Absent):
        return bot.name
    return bot.__name__ + format_params(in_process.params_of(bot))


def told_apart(names: Sequence[str]) -> list[str]:
    """Number the repeats of a name: `name#2`, `name#3` and so on."""
    return [
        f"{name}#{names[:place].count(name) + 1}" if name in names[:place] else name
        for place, name in enumerate(names)
    ]


def is_callers(bot: LocalBot) -> bool:
    """Whether a bot is a class of the caller's, given as such or as `__main__:Class`."""
    if isinstance(bot, Project):
        return bot.entry is not None and bot.entry.module == "__main__"
    return not isinstance(bot, Absent)


def ready_class(bot: Project | type[AnyBot], game: AnyGame) -> type[AnyBot]:
    """Return the class of a bot that runs in this process, with its `setup` done."""
    if isinstance(bot, Project):
        key = bot.name, game.name
        if key not in _bundled or is_callers(bot):
            _bundled[key] = in_process.load_in_process(bot, game)
        bot = _bundled[key]
    if bot not in _set_up:
        with seeding.globals_seeded(0):
            hooks.set_up(bot)
        _set_up.add(bot)
    return bot


@dataclass(frozen=True)
class Limits:
    hang_after: float | None = None
    """Seconds for one call of a bot. None is the default, which allows for the clock."""
    load_seconds: float | None = None
    """If set, a bot that cannot load in this time, or at all, forfeits. Otherwise it raises."""


@dataclass
class Lineup:
    """A match's bots, loaded and ready, by seat."""

    bots: list[type[AnyBot] | Kept | Absent]
    limits: Limits
    uses_global_random: bool
    """Whether some caller's class plays, which may draw from this process's generators."""
    warnings: list[str] = field(default_factory=list)

    def seat(
        self, place: int, header: Header, number: int, on_fault: Callable[[Fault], object]
    ) -> Seat:
        """Give the bot at `place` the seat `number` of a match."""
        bot, common = self.bots[place], (header, number, on_fault)
        if isinstance(bot, Kept):
            return ProcessSeat(*common, bot.process, self.warnings, self.limits.hang_after)
        if not isinstance(bot, Absent):
            return ClassSeat(*common, bot)
        seat = Seat(*common)
        seat.failure = BotFailed(bot.kind, bot.message)
        return seat


@contextmanager
def lined_up(
    bots: Sequence[LocalBot],
    game: AnyGame,
    pool: ProcessPool,
    limits: Limits,
    deal: int | None = None,
) -> Iterator[Lineup]:
    """Load the bots, all processes at once, and afterwards return their processes to the pool.

    `deal` is the match's seed, which none of the processes will have met before.
    """
    lineup = Lineup([], limits, any(map(is_callers, bots)))
    taken: list[Kept] = []

    def absent(bot: LocalBot, error: BadBot) -> Absent:
        if limits.load_seconds is None:
            raise error
        return Absent(name_of(bot), str(error), "failure to load")

    try:
        for bot in bots:
            try:
                if isinstance(bot, Project) and not bot.bundled:
                    taken.append(pool.take(bot, game, deal))
                    lineup.bots.append(taken[-1])
                else:
                    lineup.bots.append(bot if isinstance(bot, Absent) else ready_class(bot, game))
            except BadBot as error:
                lineup.bots.append(absent(bot, error))
        for place, kept in enumerate(lineup.bots):
            try:
                if isinstance(kept, Kept):
                    lineup.warnings += pool.wait_ready(kept, limits.hang_after, limits.load_seconds)
            except BadBot as error:
                lineup.bots[place] = absent(bots[place], error)
        yield lineup
    except BaseException:
        # Whatever they were asked is unanswered, and must not reach another match.
        pool.discard(*taken)
        raise
    for kept in taken:
        pool.give_back(kept)
