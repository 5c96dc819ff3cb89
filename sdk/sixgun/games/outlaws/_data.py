"""The gangs, the three decks and the prices, as data."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import TypeAlias, cast

from sixgun import cards
from sixgun.cards import Card
from sixgun.v1.outlaws_pb2 import OutlawsView as View

Phase: TypeAlias = View.Phase.ValueType
Reward: TypeAlias = View.Reward.ValueType
Wanted: TypeAlias = View.Wanted.ValueType

GANGS = ((1, 2, 3, 4, 5), (2, 2, 3, 4, 4), (1, 1, 3, 5, 5), (1, 3, 3, 3, 5), (2, 2, 2, 3, 6))
"""Each gang's speeds."""
ROW = 3
MAX_SEATS = len(GANGS)
DEFAULT_ROUNDS, MAX_ROUNDS = 100, 1000

ALL_MONEY = 1500
CHIP = 10
STARTING_MONEY = 100
MONEY_TO_STAY = 100
ANTE = 10
MAX_STAKE = 50
REWARD_PRICE = 30
BANK_JOB_LOOT = 100

POKER_DECK = tuple(card for card in cards.DECK if cards.rank(card) >= 10)

NO_REWARD = View.REWARD_UNSPECIFIED
HAIR_TRIGGER = View.REWARD_HAIR_TRIGGER
STEADY_HAND = View.REWARD_STEADY_HAND
DEAD_EYE = View.REWARD_DEAD_EYE
FAST_HORSE = View.REWARD_FAST_HORSE
PARDON = View.REWARD_PARDON
UP_THE_SLEEVE = View.REWARD_UP_THE_SLEEVE
BANK_JOB = View.REWARD_BANK_JOB

REWARD_COUNTS: Mapping[Reward, int] = MappingProxyType(
    {
        HAIR_TRIGGER: 6,
        STEADY_HAND: 5,
        DEAD_EYE: 2,
        FAST_HORSE: 4,
        PARDON: 3,
        UP_THE_SLEEVE: 3,
        BANK_JOB: 2,
    }
)
REWARD_DECK = tuple(card for card, count in REWARD_COUNTS.items() for _ in range(count))
DUEL_BONUSES: Mapping[Reward, int] = MappingProxyType(
    {HAIR_TRIGGER: 1, STEADY_HAND: 2, DEAD_EYE: 3}
)

NO_WANTED = View.WANTED_UNSPECIFIED
WANTED_DECK = tuple(cast(Wanted, card) for card in range(1, 11))
SHERIFF_SPEEDS: Mapping[Wanted, int] = MappingProxyType(
    dict(zip(WANTED_DECK, (2, 2, 3, 3, 3, 3, 4, 4, 5, 5), strict=True))
)
WANTED_FOR: Mapping[Card, Wanted] = MappingProxyType(
    {
        card: WANTED_DECK[
            2 * (cards.rank(card) - 10) + (cards.suit(card) in (cards.DIAMONDS, cards.HEARTS))
        ]
        for card in POKER_DECK
    }
)
"""The wanted card whose sheriff each shared card brings."""

DRAFT = View.PHASE_DRAFT
PICK = View.PHASE_PICK
BET = View.PHASE_BET
SHERIFF = View.PHASE_SHERIFF
BUY = View.PHASE_BUY
HOLDUP = View.PHASE_HOLDUP
ANSWER = View.PHASE_ANSWER
DUEL = View.PHASE_DUEL
OVER = View.PHASE_OVER
