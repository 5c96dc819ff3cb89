"""The poker evaluator on plain integers, for callers whose cards are known to be sound.

A strength is six hexadecimal digits: the category, then five ranks with the weightiest first.
A set of ranks is a mask with bit 2 for a two, up to bit 14 for an Ace. Straights, flushes and
kickers are looked up by mask, in tables whose entries are worked out when first needed.
"""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import cache
from typing import Final

from sixgun.cards import ACE, DECK, rank, suit
from sixgun.support.native import i64


class Category(IntEnum):
    """The kinds of hand, from worst to best."""

    HIGH_CARD = 1
    PAIR = 2
    TWO_PAIR = 3
    THREE_OF_A_KIND = 4
    STRAIGHT = 5
    FLUSH = 6
    FULL_HOUSE = 7
    FOUR_OF_A_KIND = 8
    STRAIGHT_FLUSH = 9
    FIVE_OF_A_KIND = 10

    def __str__(self) -> str:
        return self.name.lower().replace("_", " ")


_HIGH_CARD: Final = 1 << 20
_PAIR: Final = 2 << 20
_TWO_PAIR: Final = 3 << 20
_THREE_OF_A_KIND: Final = 4 << 20
_STRAIGHT: Final = 5 << 20
_FLUSH: Final = 6 << 20
_FULL_HOUSE: Final = 7 << 20
_FOUR_OF_A_KIND: Final = 8 << 20
_STRAIGHT_FLUSH: Final = 9 << 20
_FIVE_OF_A_KIND: Final = 10 << 20

_HIGH_TO_LOW: Final = range(ACE, 1, -1)
_RUNS: Final[list[Sequence[int]]] = [
    *(range(top, top - 5, -1) for top in range(ACE, 5, -1)),
    (5, 4, 3, 2, ACE),
]
_STRAIGHTS: Final = [(sum(1 << rank for rank in run), run) for run in _RUNS]

# Added up, the keys give a set of ranks for each suit, 15 bits apart, and then the Jokers' count.
_KEYS: Final = [
    0,
    *(1 << 60 if (at := suit(card)) is None else 1 << 15 * at + rank(card) for card in DECK),
]


def strength(cards: Iterable[i64]) -> int:
    """Orders hands of distinct cards. An unknown card counts for nothing."""
    key = 0
    for card in cards:
        key += _KEYS[card]
    jokers = key >> 60
    clubs, diamonds = key & 0x7FFF, key >> 15 & 0x7FFF
    hearts, spades = key >> 30 & 0x7FFF, key >> 45 & 0x7FFF
    best = _without_flush(clubs, diamonds, hearts, spades, jokers)
    for held in (clubs, diamonds, hearts, spades):
        if held.bit_count() + jokers >= 5:
            best = max(best, _flush(held, jokers))
    return best


def category_of(strength: int) -> Category:
    return Category(strength >> 20)


def ranks_of(strength: int) -> tuple[int, ...]:
    return tuple([digit for shift in (16, 12, 8, 4, 0) if (digit := strength >> shift & 15)])


def _without_flush(clubs: int, diamonds: int, hearts: int, spades: int, jokers: int) -> int:
    # The ranks that are held at least once, twice, three times and four times.
    once = clubs | diamonds | hearts | spades
    twice = clubs & diamonds | hearts & spades | (clubs | diamonds) & (hearts | spades)
    thrice = clubs & diamonds & (hearts | spades) | hearts & spades & (clubs | diamonds)
    all_four = clubs & diamonds & hearts & spades
    # Outside straights and flushes, Jokers do best by all joining one set. Alone, they are Aces.
    sets = [1 << ACE] * jokers + [once, twice, thrice, all_four, 0]
    singles, pairs, threes, fours, fives = sets[:5]
    lead = (fives or fours or threes or pairs or singles or 1).bit_length() - 1
    others = ~(1 << lead)

    # Multiplying by 0x11100, say, writes a rank in the first three digits.
    if fives:
        return _FIVE_OF_A_KIND | lead * 0x11111
    if fours:
        return _FOUR_OF_A_KIND | lead * 0x11110 | _highest(once & others) >> 16
    second = (twice & others or 1).bit_length() - 1
    if threes and second:
        return _FULL_HOUSE | lead * 0x11100 | second * 0x11
    if run := _straight(once, jokers):
        return _STRAIGHT | run
    if threes:
        return _THREE_OF_A_KIND | lead * 0x11100 | _highest(once & others) >> 12
    if second:
        kicker = _highest(once & others & ~(1 << second)) >> 16
        return _TWO_PAIR | lead * 0x11000 | second * 0x110 | kicker
    if pairs:
        return _PAIR | lead * 0x11000 | _highest(once & others) >> 8
    return _HIGH_CARD | _highest(singles)


@cache
def _flush(held: int, jokers: int) -> int:
    if run := _straight(held, jokers):
        return _STRAIGHT_FLUSH | run
    missing = [1 << rank for rank in _HIGH_TO_LOW if not held >> rank & 1]
    return _FLUSH | _highest(held + sum(missing[:jokers]))


@cache
def _straight(held: int, jokers: int) -> int:
    """The digits of the best straight, or 0."""
    for needed, run in _STRAIGHTS:
        if (needed & ~held).bit_count() <= jokers:
            return _digits(run)
    return 0


@cache
def _highest(held: int) -> int:
    return _digits([rank for rank in _HIGH_TO_LOW if held >> rank & 1])


def _digits(ranks: Iterable[int]) -> int:
    """The first five ranks as five digits, with zeros for any that are missing."""
    a, b, c, d, e = [*ranks, 0, 0, 0, 0, 0][:5]
    return a << 16 | b << 12 | c << 8 | d << 4 | e
