"""25 Outlaws: three-card poker, holdups and duels for 2 to 5 gangs. See rules.md."""

from typing import TypeAlias

from sixgun.games import bot
from sixgun.games.outlaws._aids import (
    duel_odds,
    fight_odds,
    hand_strength,
    possible_speeds,
    unseen_cards,
    unseen_rewards,
)
from sixgun.games.outlaws._data import (
    DUEL_BONUSES,
    GANGS,
    POKER_DECK,
    REWARD_COUNTS,
    SHERIFF_SPEEDS,
    WANTED_FOR,
)
from sixgun.games.outlaws._game import GAME, variant
from sixgun.games.outlaws._hands import HandValue, hand_value
from sixgun.games.outlaws._position import position
from sixgun.games.outlaws._variants import card_tables
from sixgun.v1 import outlaws_pb2

__all__ = [
    "DUEL_BONUSES",
    "GAME",
    "GANGS",
    "POKER_DECK",
    "REWARD_COUNTS",
    "SHERIFF_SPEEDS",
    "WANTED_FOR",
    "Action",
    "Bot",
    "Event",
    "HandValue",
    "Match",
    "Options",
    "Result",
    "Turn",
    "View",
    "card_tables",
    "duel_odds",
    "fight_odds",
    "hand_strength",
    "hand_value",
    "position",
    "possible_speeds",
    "unseen_cards",
    "unseen_rewards",
    "variant",
]

Options: TypeAlias = outlaws_pb2.OutlawsOptions
View: TypeAlias = outlaws_pb2.OutlawsView
Action: TypeAlias = outlaws_pb2.OutlawsAction
Event: TypeAlias = outlaws_pb2.OutlawsEvent
Turn: TypeAlias = bot.Turn[Options, View, Action, Event]
Match: TypeAlias = bot.Match[Options]
Result: TypeAlias = bot.Result[Event]


class Bot(bot.Bot[Options, View, Action, Event]):
    game = GAME
