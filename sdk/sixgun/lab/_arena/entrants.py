"""Finds and builds the bots of a run, and tries those of a league."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from sixgun.errors import BadBot, BadSetup
from sixgun.games import AnyBot
from sixgun.lab._arena.contest import Contest
from sixgun.lab._arena.executors import choose_executor
from sixgun.lab._arena.legs import Legs
from sixgun.lab._arena.terms import Terms
from sixgun.lab._local.bots import Absent, LocalBot, find_bot, is_callers, name_of, ready_class
from sixgun.lab._local.play import derive
from sixgun.runtime.bot_toml import FILE_NAME
from sixgun.runtime.files import is_environment
from sixgun.runtime.project import MANIFEST, Project, registered_names
from sixgun.sandbox.launcher import built

_TRIALS = 3
_TESTS = ("test_", "conftest.")


class Named(NamedTuple):
    bot: str | type[AnyBot]
    in_folder: bool = False
    """It was found in a folder of bots, so it is taken for someone else's code."""


def built_bot(named: Named, terms: Terms) -> LocalBot:
    found = find_bot(named.bot, terms.game, terms.trust, named.in_folder and not terms.trust)
    if not isinstance(found, Project):
        return found
    if found.name == "human":
        raise BadBot("human plays one match at a time: use sixgun play")
    return built(found)


def expanded(bots: Sequence[str | type[AnyBot]], what: str) -> list[Named]:
    """Put the bots in each folder of bots in its place. `what` is the argument's name."""
    if isinstance(bots, str | type):
        raise BadSetup(f"{what} is a list of bots, such as [{name_of(bots)!r}]")
    return [named for bot in bots for named in _expand(bot)]


def baselines(against: Sequence[str | type[AnyBot]], terms: Terms) -> list[LocalBot]:
    found = [built_bot(named, terms) for named in expanded(against, "against")]
    if against and not found:
        raise BadSetup(f"there is no bot to play against in {name_of(against[0])}")
    return found


def _expand(bot: str | type[AnyBot]) -> Iterator[Named]:
    if not isinstance(bot, str) or not bot or bot in registered_names():
        yield Named(bot)
        return
    folder = Path(os.path.expanduser(bot))  # noqa: PTH111
    if not os.path.isdir(folder) or any((folder / name).exists() for name in (FILE_NAME, MANIFEST)):  # noqa: PTH112
        yield Named(bot)
        return
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "__")):
            continue
        if path.is_dir() and not is_environment(path):
            # In the working folder, a bare name could mean a bundled bot.
            name = f".{os.sep}{path}" if str(path) in registered_names() else str(path)
            yield Named(name, in_folder=True)
        elif path.suffix.lower() in (".py", ".zip") and not path.name.startswith(_TESTS):
            yield Named(str(path), in_folder=True)


def tried(bot: LocalBot, terms: Terms) -> LocalBot:
    """Load a bot, and play it against `random` until it gets through a match without hanging.

    Waiting out a bot that always hangs would take hours, so it forfeits without being run.
    """
    if isinstance(bot, Project) and bot.bundled and not is_callers(bot):
        ready_class(bot, terms.game)
        return bot
    seed = int.from_bytes(derive("trials", terms.seed)[:6])
    trials = replace(terms, matches=2 * _TRIALS, seed=seed, logs=None, adjust=False)
    lineup = [0] + [1] * (terms.game.seats[0] - 1)
    schedule = Contest(trials, [bot, find_bot("random", terms.game)], lineup).schedule
    hang = None
    with closing(choose_executor(1)(Legs([schedule], sequential=False))) as results:
        for _, _, played in islice(results, _TRIALS):
            if failure := next((f for f in played.faults if f.kind == "failure to load"), None):
                raise BadBot(failure.message)
            if not (hang := next((f for f in played.faults if f.kind == "hang"), None)):
                return bot
    assert hang
    why = f"it hung in each of {_TRIALS} trial matches, so it is not run: {hang.message}"
    return Absent(name_of(bot), why, "hang")
