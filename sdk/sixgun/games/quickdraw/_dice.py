"""Dice as bit masks.

A set of dice has bit `die` set. A set of faces has bit `card - 1` set: every card is on exactly one
die, so one integer says what all nine dice show.
"""

from collections.abc import Iterable
from functools import cache
from typing import Any, Final

from sixgun import cards
from sixgun.games.quickdraw._data import DICE, GUNSLINGERS
from sixgun.support.native import i64


def dice_mask(dice: Iterable[int]) -> int:
    return sum(1 << die for die in dice)


def face_mask(faces: Iterable[int]) -> int:
    return sum(1 << (card - 1) for card in faces)


def _unions(masks: Iterable[int]) -> list[int]:
    """The union of each subset of the masks, at the index that has a bit for each member."""
    unions = [0]
    for mask in masks:
        unions += [union | mask for union in unions]
    return unions


ALL_DICE: Final = 0b111111111
JOKERS: Final = face_mask(cards.JOKERS)

NUMBERS: Final = [
    tuple(die for die in range(len(DICE)) if dice >> die & 1) for dice in range(ALL_DICE + 1)
]
"""The numbers of the dice in each set."""
FACES: Final = _unions(map(face_mask, DICE))
"""Every face of the dice in each set."""
WANTED: Final = {number: face_mask(hand) | JOKERS for number, hand in GUNSLINGERS.items()}
"""The faces that may be locked against each gunslinger."""

_SIDES: Final = [tuple(face_mask([card]) for card in faces) for faces in DICE]
_ONE_DIE: Final = [FACES[1 << die] for die in range(len(DICE))]


def roll(shown: i64, dice: i64, luck: Any) -> i64:
    """What is shown once these dice are rolled, lowest number first."""
    shown &= ~FACES[dice]
    for die in NUMBERS[dice]:
        side: i64 = luck.below(6)
        shown |= _SIDES[die][side]
    return shown


def faces_of(shown: int, dice: int) -> list[int]:
    """What each of these dice shows, lowest number first."""
    return [(shown & _ONE_DIE[die]).bit_length() for die in NUMBERS[dice]]


def dice_showing(faces: int) -> int:
    return dice_mask(die for die, sides in enumerate(_ONE_DIE) if faces & sides)


@cache
def subsets(dice: int) -> tuple[int, ...]:
    """In rising order, from the empty set."""
    return tuple(_unions(1 << die for die in NUMBERS[dice]))


SUITS: Final = tuple(
    face_mask(card for card in cards.DECK if cards.suit(card) == suit) for suit in range(4)
)
RANKS: Final = tuple(
    face_mask(card for card in cards.DECK if cards.rank(card) == rank) for rank in range(2, 15)
)
_GROUPS: Final = SUITS + RANKS


def _die_by_suit(bit: int) -> int:
    return 0 if 1 << bit & ~sum(SUITS) else dice_showing(1 << bit) << 9 * (bit % 4)


_BY_SUIT: Final = [_unions(map(_die_by_suit, range(at, at + 11))) for at in range(0, 55, 11)]


def dice_by_suit(faces: i64) -> int:
    """Four sets of dice, nine bits each: those that show a club, a diamond, a heart and a spade."""
    a, b, c, d, e = _BY_SUIT
    low = a[faces & 0x7FF] | b[faces >> 11 & 0x7FF] | c[faces >> 22 & 0x7FF]
    return low | d[faces >> 33 & 0x7FF] | e[faces >> 44]


def is_matched(faces: int) -> bool:
    """Whether the faces share a suit or a rank, Jokers aside."""
    plain = faces & ~JOKERS
    return any(plain & group == plain for group in _GROUPS)
