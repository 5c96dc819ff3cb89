"""The gangs, the three decks and the prices, as data."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Final, TypeAlias, cast

from sixgun import cards
from sixgun.cards import Card
from sixgun.support.native import mypyc_attr
from sixgun.v1.outlaws_pb2 import OutlawsView as View

Phase: TypeAlias = View.Phase.ValueType
Reward: TypeAlias = View.Reward.ValueType
Wanted: TypeAlias = View.Wanted.ValueType

GANGS: Final[tuple[tuple[int, ...], ...]] = (
    (1, 2, 3, 4, 5),
    (2, 2, 3, 4, 4),
    (1, 1, 3, 5, 5),
    (1, 3, 3, 3, 5),
    (2, 2, 2, 3, 6),
)
"""Each gang's speeds."""
GANG_SIZE: Final = 5
ROW: Final = 3
MAX_SEATS: Final = len(GANGS)
TOP_SPEED: Final = 6
TOP_DUEL_SPEED: Final = 9
"""An outlaw's with a bonus, or a sheriff's. The observation has no room for higher speeds."""
DEFAULT_ROUNDS: Final = 100
MAX_ROUNDS: Final = 1000

ALL_MONEY: Final = 1500
CHIP: Final = 10
STARTING_MONEY: Final = 100
MONEY_TO_STAY: Final = 100
ANTE: Final = 10
MAX_STAKE: Final = 50
REWARD_PRICE: Final = 30
BANK_JOB_LOOT: Final = 100

# `filter` and `zip` keep the cards that print as names. Compiled loops would make plain integers.
POKER_DECK: Final = tuple(filter(lambda card: cards.rank(card) >= 10, cards.DECK))

NO_REWARD: Final = View.REWARD_UNSPECIFIED
HAIR_TRIGGER: Final = View.REWARD_HAIR_TRIGGER
STEADY_HAND: Final = View.REWARD_STEADY_HAND
DEAD_EYE: Final = View.REWARD_DEAD_EYE
FAST_HORSE: Final = View.REWARD_FAST_HORSE
PARDON: Final = View.REWARD_PARDON
UP_THE_SLEEVE: Final = View.REWARD_UP_THE_SLEEVE
BANK_JOB: Final = View.REWARD_BANK_JOB

REWARD_COUNTS: Final[Mapping[Reward, int]] = MappingProxyType(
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
REWARD_NAMES: Final[Mapping[Reward, str]] = {
    HAIR_TRIGGER: "Hair Trigger",
    STEADY_HAND: "Steady Hand",
    DEAD_EYE: "Dead Eye",
    FAST_HORSE: "Fast Horse",
    PARDON: "Pardon",
    UP_THE_SLEEVE: "Up the Sleeve",
    BANK_JOB: "Bank Job",
}
DUEL_BONUSES: Final[Mapping[Reward, int]] = MappingProxyType(
    {HAIR_TRIGGER: 1, STEADY_HAND: 2, DEAD_EYE: 3}
)

NO_WANTED: Final = View.WANTED_UNSPECIFIED
WANTED_DECK: Final = tuple(cast(Wanted, card) for card in range(1, 11))
WANTED_NAMES: Final[Mapping[Wanted, str]] = {
    card: f"{('red', 'black')[card % 2]} {('10', 'Jack', 'Queen', 'King', 'Ace')[(card - 1) // 2]}"
    for card in WANTED_DECK
}
SHERIFF_SPEEDS: Final[Mapping[Wanted, int]] = MappingProxyType(
    dict(zip(WANTED_DECK, (2, 2, 3, 3, 3, 3, 4, 4, 5, 5), strict=True))
)
_RED: Final = (cards.DIAMONDS, cards.HEARTS)
_SHERIFFS: Final = [2 * (cards.rank(card) - 10) + (cards.suit(card) in _RED) for card in POKER_DECK]
WANTED_FOR: Final[Mapping[Card, Wanted]] = MappingProxyType(
    dict(zip(POKER_DECK, [WANTED_DECK[at] for at in _SHERIFFS], strict=True))
)
"""The wanted card whose sheriff each shared card brings."""


@mypyc_attr(serializable=True)
class CardTables:
    """What is printed on the cards, which a variant may change. Nothing may alter it."""

    __slots__ = ("encoded", "gangs", "reward_counts", "reward_deck", "sheriff_speeds")

    def __init__(
        self,
        gangs: tuple[tuple[int, ...], ...],
        sheriff_speeds: Sequence[int],
        reward_counts: Sequence[int],
        encoded: bytes | None,
    ) -> None:
        self.gangs = gangs
        self.sheriff_speeds = dict(zip(WANTED_DECK, sheriff_speeds, strict=True))
        self.reward_counts = dict(zip(REWARD_COUNTS, reward_counts, strict=True))
        self.reward_deck = tuple(
            [card for card, count in self.reward_counts.items() for _ in range(count)]
        )
        self.encoded = encoded
        """The message for a view's `tables`. The standard tables have none."""


STANDARD: Final = CardTables(GANGS, [*SHERIFF_SPEEDS.values()], [*REWARD_COUNTS.values()], None)

DRAFT: Final = View.PHASE_DRAFT
PICK: Final = View.PHASE_PICK
BET: Final = View.PHASE_BET
SHERIFF: Final = View.PHASE_SHERIFF
BUY: Final = View.PHASE_BUY
HOLDUP: Final = View.PHASE_HOLDUP
ANSWER: Final = View.PHASE_ANSWER
DUEL: Final = View.PHASE_DUEL
OVER: Final = View.PHASE_OVER
