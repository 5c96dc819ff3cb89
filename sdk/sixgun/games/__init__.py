"""The games, and the interface that they share."""

from importlib import import_module

from sixgun.errors import BadSetup
from sixgun.games.bot import AnyBot, AnyTurn, Bot, Match, Result, Turn
from sixgun.games.game import AnyGame, Feature, Game
from sixgun.games.state import State
from sixgun.games.story import EVERYTHING, PUBLIC

__all__ = [
    "EVERYTHING",
    "NAMES",
    "PUBLIC",
    "AnyBot",
    "AnyGame",
    "AnyTurn",
    "Bot",
    "Feature",
    "Game",
    "Match",
    "Result",
    "State",
    "Turn",
    "get",
]

NAMES = ("gunslingers", "outlaws", "quickdraw")
"""The registry: each name is a package here with a `GAME`, and a field in each envelope."""


_loaded: dict[str, AnyGame] = {}


def get(name: str) -> AnyGame:
    """Return the game with this name, under its newest rules. Raises BadSetup if there is none."""
    if name not in _loaded:
        if name not in NAMES:
            raise BadSetup(f"unknown game {name!r}; the games are {', '.join(NAMES)}")
        _loaded[name] = import_module(f"{__name__}.{name}").GAME
    return _loaded[name]
