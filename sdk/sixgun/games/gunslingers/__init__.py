"""KC Grifant's Monster Gunslingers: poker on a shared street. See rules.md."""

from typing import TypeAlias

from sixgun.games import bot
from sixgun.games.gunslingers._aids import (
    hand_strength,
    holster_after,
    known_cards,
    unseen_cards,
    win_chance,
)
from sixgun.games.gunslingers._data import CARD_RULES, HAND_SIZES, Action, Event, Options, View
from sixgun.games.gunslingers._game import GAME
from sixgun.games.gunslingers._position import position

__all__ = [
    "CARD_RULES",
    "GAME",
    "HAND_SIZES",
    "Action",
    "Bot",
    "Event",
    "Match",
    "Options",
    "Result",
    "Turn",
    "View",
    "hand_strength",
    "holster_after",
    "known_cards",
    "position",
    "unseen_cards",
    "win_chance",
]

Turn: TypeAlias = bot.Turn[Options, View, Action, Event]
Match: TypeAlias = bot.Match[Options]
Result: TypeAlias = bot.Result[Event]


class Bot(bot.Bot[Options, View, Action, Event]):
    game = GAME
