"""Five-card poker hands, with two wild Jokers."""

from collections.abc import Iterable

from sixgun._strength import Category, category_of, ranks_of, strength
from sixgun.cards import ACE, DECK, JACK, KING, QUEEN, UNKNOWN, parse, show
from sixgun.errors import SixgunError

__all__ = ["BadHand", "Category", "HandValue", "best_hand"]

_DECK = frozenset(DECK)
_FACES = {JACK: "J", QUEEN: "Q", KING: "K", ACE: "A"}


class BadHand(SixgunError, ValueError):
    """A hand with an unknown or repeated card, or with something that is no card."""


class HandValue(int):
    """What `best_hand` gives. A better hand is greater, and hands that tie are equal."""

    __slots__ = ()

    @property
    def category(self) -> Category:
        return category_of(self)

    @property
    def ranks(self) -> tuple[int, ...]:
        """What the best five cards stand for, the weightiest first: (13, 13, 9, 9, 14)."""
        return ranks_of(self)

    def __repr__(self) -> str:
        ranks = " ".join(_FACES.get(rank, str(rank)) for rank in self.ranks)
        return f"{self.category} ({ranks})" if ranks else "no cards"


def best_hand(cards: Iterable[int] | str) -> HandValue:
    """The value of the best five among any number of cards, or of text such as "As Ad X1".

    The top hand is five of a kind, which takes a Joker. In a flush, a Joker stands for a rank that
    the flush lacks. A straight may begin or end with an Ace. All suits are worth the same.

    Fewer than five cards make no straight or flush, and a missing card is lower than any other.
    So adding a card never makes a hand worse.
    """
    try:
        hand: list[int] = list(parse(cards) if isinstance(cards, str) else cards)
    except ValueError as error:
        raise BadHand(str(error)) from None
    try:
        if len(_DECK.intersection(hand)) == len(hand):
            return HandValue(strength(hand))
    except TypeError:
        pass
    raise BadHand(_fault(hand))


def _fault(hand: list[int]) -> str:
    for card in hand:
        if not isinstance(card, int) or not 0 <= card <= len(DECK):
            return f"{card!r} is not a card: use the Card enum or sixgun.cards.parse"
        if card == UNKNOWN:
            return "the hand has an unknown card (??): leave out the cards that you cannot see"
    return f"{show(max(hand, key=hand.count))} is in the hand more than once"
