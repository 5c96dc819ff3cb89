"""9-Shooter Quick Draw, a dice race for two seats by Ryan Strong. See rules.md."""

from typing import TypeAlias

from sixgun.games import bot
from sixgun.games.quickdraw._aids import (
    helpful_faces,
    is_foul,
    lock,
    locks_needed,
    matching_groups,
    reroll,
    target,
    unseen_action_cards,
    unseen_gunslingers,
)
from sixgun.games.quickdraw._data import (
    ACTION_DECK,
    BUTTERFINGERS,
    DICE,
    DUCK,
    FAN_THE_HAMMER,
    GUNSLINGERS,
    HEAD_START,
)
from sixgun.games.quickdraw._game import GAME, variant
from sixgun.games.quickdraw._position import position
from sixgun.games.quickdraw._variants import card_tables
from sixgun.v1.quickdraw_pb2 import QuickdrawAction as Action
from sixgun.v1.quickdraw_pb2 import QuickdrawEvent as Event
from sixgun.v1.quickdraw_pb2 import QuickdrawOptions as Options
from sixgun.v1.quickdraw_pb2 import QuickdrawView as View

__all__ = [
    "ACTION_DECK",
    "BUTTERFINGERS",
    "DICE",
    "DUCK",
    "FAN_THE_HAMMER",
    "GAME",
    "GUNSLINGERS",
    "HEAD_START",
    "Action",
    "Bot",
    "Event",
    "Match",
    "Options",
    "Result",
    "Turn",
    "View",
    "card_tables",
    "helpful_faces",
    "is_foul",
    "lock",
    "locks_needed",
    "matching_groups",
    "position",
    "reroll",
    "target",
    "unseen_action_cards",
    "unseen_gunslingers",
    "variant",
]

Turn: TypeAlias = bot.Turn[Options, View, Action, Event]
Match: TypeAlias = bot.Match[Options]
Result: TypeAlias = bot.Result[Event]


class Bot(bot.Bot[Options, View, Action, Event]):
    """Subclass this and write `act`."""

    game = GAME
