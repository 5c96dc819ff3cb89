"""Three-card hands from the 20-card pack."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from sixgun import cards
from sixgun.cards import Card
from sixgun.games.outlaws._data import POKER_DECK
from sixgun.poker import BadHand
from sixgun.v1.outlaws_pb2 import OutlawsView as View


class HandValue(NamedTuple):
    """The better hand compares greater, and tied hands are equal."""

    category: View.Category.ValueType
    ranks: tuple[int, ...]
    """In the order in which they break ties: a pair before its kicker, otherwise high to low."""


def hand_value(hand: Iterable[Card]) -> HandValue:
    """The value of three cards: two private ones and the shared one, in any order."""
    three = sorted(hand, reverse=True)
    if len(three) != 3 or len(set(three).intersection(POKER_DECK)) != 3:
        raise BadHand(f"a hand is three different cards from 10 to Ace, not {cards.show(three)}")
    return value_of(*three)


@cache
def value_of(*three: Card) -> HandValue:
    high, middle, low = sorted(map(cards.rank, three), reverse=True)
    if high == low:
        return HandValue(View.CATEGORY_THREE_OF_A_KIND, (high, middle, low))
    if middle in (high, low):
        return HandValue(View.CATEGORY_PAIR, (middle, middle, high + low - middle))
    straight = high - low == 2
    if len(set(map(cards.suit, three))) == 1:
        category = View.CATEGORY_STRAIGHT_FLUSH if straight else View.CATEGORY_FLUSH
    else:
        category = View.CATEGORY_STRAIGHT if straight else View.CATEGORY_HIGH_CARD
    return HandValue(category, (high, middle, low))
