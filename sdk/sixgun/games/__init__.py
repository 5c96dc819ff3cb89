"""The games, and the interface that they share."""

from functools import cache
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


@cache
def get(name: str) -> AnyGame:
    if name not in NAMES:
        raise BadSetup(f"unknown game {name!r}; the games are {', '.join(NAMES)}")
    game: AnyGame = import_module(f"{__name__}.{name}").GAME
    return game
