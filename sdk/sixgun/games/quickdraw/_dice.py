"""Dice as bit masks.

A set of dice has bit `die` set. A set of faces has bit `card - 1` set: every card is on exactly one
die, so one integer says what all nine dice show.
"""

from collections.abc import Iterable
from functools import cache
from typing import Any, Final, TypeAlias

from sixgun import cards
from sixgun.cards import Card
from sixgun.games.quickdraw._data import DICE, GUNSLINGERS
from sixgun.support.native import i64, mypyc_attr
from sixgun.v1 import _encode_quickdraw as encode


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


Rows: TypeAlias = tuple[tuple[Card, ...], ...]


@mypyc_attr(serializable=True)
class CardTables:
    """What is printed on the dice and the gunslingers, which a variant may change.

    Beside `dice` and `gunslingers` it holds the same as masks, for the rules. Nothing may alter it.
    """

    def __init__(self, dice: Rows, hands: Rows) -> None:
        self.dice = dice
        self.gunslingers = dict(enumerate(hands, 1))
        self.faces = _unions([face_mask(faces) for faces in dice])
        """Every face of the dice in each set."""
        self.wanted = [0, *[face_mask(hand) | JOKERS for hand in hands]]
        """The faces that may be locked against each gunslinger. Number 0 is no gunslinger."""
        self.helpful = [
            [tuple([face for face in faces if wanted >> face - 1 & 1]) for faces in dice]
            for wanted in self.wanted
        ]
        """The same faces as cards, by gunslinger and then by die."""
        self.encoded_gunslingers = [b""]
        """Each gunslinger's message. Number 0 is one that is not known."""
        for number, hand in enumerate(hands, 1):
            self.encoded_gunslingers.append(encode.view_gunslinger(number, hand))
        self.encoded: bytes | None = None
        """The message for a view's `tables`. The standard tables have none."""
        if (dice, self.gunslingers) != (DICE, GUNSLINGERS):
            each_die = [encode.view_tables_die(faces) for faces in dice]
            self.encoded = encode.view_tables(each_die, self.encoded_gunslingers[1:])
        self._sides = [[face_mask([card]) for card in faces] for faces in dice]
        self._one_die = [face_mask(faces) for faces in dice]
        self._by_suit = [
            _unions([_die_by_suit(self._one_die, bit) for bit in range(at, at + 11)])
            for at in range(0, 55, 11)
        ]

    def __reduce__(self) -> tuple[Any, ...]:
        return shared_tables, (self.dice, tuple(self.gunslingers.values()))

    def roll(self, shown: i64, dice: i64, luck: Any) -> i64:
        """What is shown once these dice are rolled, lowest number first."""
        shown &= ~self.faces[dice]
        sides = self._sides
        for die in NUMBERS[dice]:
            side: i64 = luck.below(6)
            shown |= sides[die][side]
        return shown

    def faces_of(self, shown: int, dice: int) -> list[int]:
        """What each of these dice shows, lowest number first."""
        one_die = self._one_die
        return [(shown & one_die[die]).bit_length() for die in NUMBERS[dice]]

    def dice_showing(self, faces: int) -> int:
        return _dice_showing(self._one_die, faces)

    def dice_by_suit(self, faces: i64) -> int:
        """Four sets of dice, nine bits each: those showing a club, a diamond, a heart, a spade."""
        a, b, c, d, e = self._by_suit
        low = a[faces & 0x7FF] | b[faces >> 11 & 0x7FF] | c[faces >> 22 & 0x7FF]
        return low | d[faces >> 33 & 0x7FF] | e[faces >> 44]


def _dice_showing(one_die: list[int], faces: int) -> int:
    return dice_mask([die for die, sides in enumerate(one_die) if faces & sides])


def _die_by_suit(one_die: list[int], bit: int) -> int:
    return 0 if 1 << bit & ~sum(SUITS) else _dice_showing(one_die, 1 << bit) << 9 * (bit % 4)


@cache
def shared_tables(dice: Rows, hands: Rows) -> CardTables:
    """Equal tables are one object, so that they share the moves that are remembered for them."""
    return CardTables(dice, hands)


STANDARD: Final[CardTables] = shared_tables(DICE, tuple(GUNSLINGERS.values()))


def is_matched(faces: int) -> bool:
    """Whether the faces share a suit or a rank, Jokers aside."""
    plain = faces & ~JOKERS
    return any(plain & group == plain for group in _GROUPS)
