"""Loads a Python bot's class into the calling process, for its own tests and tools.

Commands and `sixgun.lab` do not need this: given a bot's name, they run it in its own process.
"""

from sixgun.games import AnyBot, AnyGame
from sixgun.runtime.in_process import class_version, load_in_process
from sixgun.runtime.project import find_project, registered_names

__all__ = ["bot_version", "load_bot", "registered_bots"]


def registered_bots() -> list[str]:
    return registered_names()


def load_bot(spec: str, game: AnyGame) -> type[AnyBot]:
    """Return the class that a file, `module:Class`, a registered name or a folder means.

    A file or an entry point's module may hold a bot for each game. With parameters, the class is
    a subclass that has their values. A file that was edited since its last load is run again.
    """
    return load_in_process(find_project(spec), game)


def bot_version(bot: type[AnyBot]) -> str:
    """Return a hash of the class's file, its local imports, its `files` and its parameters."""
    return class_version(bot)
