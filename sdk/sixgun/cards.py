"""Playing cards. A card is a value of the `Card` enum, which is a plain integer in a message."""

from collections.abc import Iterable
from typing import TypeAlias, cast

from sixgun.v1 import cards_pb2

__all__ = [
    "ACE",
    "CLUBS",
    "DECK",
    "DIAMONDS",
    "HEARTS",
    "JACK",
    "JOKERS",
    "KING",
    "QUEEN",
    "SPADES",
    "UNKNOWN",
    "Card",
    "card",
    "is_joker",
    "parse",
    "rank",
    "show",
    "suit",
]

Card: TypeAlias = cards_pb2.Card.ValueType

JACK, QUEEN, KING, ACE = 11, 12, 13, 14
CLUBS, DIAMONDS, HEARTS, SPADES = range(4)

_RANKS = ("2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A")
_NAMES = ("??", *(rank + suit for rank in _RANKS for suit in "♣♦♥♠"), "X1", "X2")


class _Named(int):
    """Prints as a card, and is otherwise the enum's integer."""

    __slots__ = ()

    def __repr__(self) -> str:
        return _NAMES[self]


UNKNOWN = cast(Card, _Named(0))
DECK = tuple(cast(Card, _Named(value)) for value in range(1, len(_NAMES)))
"""All 54 cards, from the 2 of clubs up to the Jokers."""
JOKERS = DECK[-2:]

_BY_NAME = dict(zip(_NAMES[1:], DECK, strict=True))
# Chat programs and phones put a variation selector after a suit's symbol.
_SPELLING = str.maketrans("CDHS♧♢♡♤,", "♣♦♥♠♣♦♥♠ ", "\ufe0e\ufe0f")


def card(rank: int, suit: int) -> Card:
    """The card of a rank (2 to 14) and a suit (0 to 3)."""
    if not (2 <= rank <= ACE and CLUBS <= suit <= SPADES):
        raise ValueError(f"no card has rank {rank} and suit {suit}")
    return DECK[4 * (rank - 2) + suit]


def is_joker(card: int) -> bool:
    return card > 52


def rank(card: int) -> int:
    """2 to 14, the Ace being 14. A Joker or an unknown card has rank 0."""
    return (card + 7) // 4 if 0 < card <= 52 else 0


def suit(card: int) -> int | None:
    """CLUBS, DIAMONDS, HEARTS or SPADES. A Joker or an unknown card has none."""
    return (card - 1) % 4 if 0 < card <= 52 else None


def parse(text: str) -> list[Card]:
    """Read cards such as "As 10h Td K♦ X1", in any letter case, between spaces or commas.

    "Joker" is X1, or X2 if X1 has been named.
    """
    cards: list[Card] = []
    for word in text.replace(",", " ").split():
        name = word.upper().translate(_SPELLING).replace("T", "10")
        if name == "JOKER":
            name = "X2" if JOKERS[0] in cards else "X1"
        if name not in _BY_NAME:
            raise ValueError(f"{word!r} is not a card: write one like As, 10h, K♦ or X1")
        cards.append(_BY_NAME[name])
    return cards


def show(cards: int | Iterable[int]) -> str:
    """Write a card, or several, such as "A♠ 10♥ X1". An unknown card is "??"."""
    if isinstance(cards, int):
        return _NAMES[cards]
    return " ".join(_NAMES[card] for card in cards)


def words(cards: int | Iterable[int]) -> str:
    """Write cards as `show` does, but for a person to read: X1 and X2 are both "Joker"."""
    each = [cards] if isinstance(cards, int) else cards
    return " ".join("Joker" if is_joker(card) else _NAMES[card] for card in each)
