"""The games, and the interface that they share."""

from typing import TYPE_CHECKING

from sixgun.games._registry import Package as Package
from sixgun.games._registry import UnknownGame as UnknownGame
from sixgun.games._registry import fingerprint as fingerprint
from sixgun.games._registry import get, names
from sixgun.games._registry import package_of as package_of
from sixgun.games.bot import AnyBot, AnyTurn, Bot, Match, Result, Turn, turn_at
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
    "turn_at",
]

if TYPE_CHECKING:
    NAMES: tuple[str, ...]
    """The installed games, Sixgun's own first."""
else:

    def __getattr__(name: str) -> object:
        # Listing the games reads every installed package's metadata, which a bot never needs.
        if name == "NAMES":
            return names()
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
