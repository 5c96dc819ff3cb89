"""The poker evaluator on plain integers, for callers whose cards are known to be sound.

A strength is six hexadecimal digits: the category, then five ranks with the weightiest first.
Adding up the cards' keys counts every rank and suit at once, and the sum is looked up in two
tables, one for flushes and one for the rest. Each entry is worked out when first needed.
"""

from collections.abc import Iterable
from enum import IntEnum
from functools import cache, lru_cache

from sixgun.cards import ACE, DECK, rank, suit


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


_HIGH_TO_LOW = range(ACE, 1, -1)
_STRAIGHTS = [
    (sum(1 << rank for rank in run), run)
    for run in [*(list(range(top, top - 5, -1)) for top in range(ACE, 5, -1)), [5, 4, 3, 2, ACE]]
]

# From its low end, a key has three bits to count each rank (Jokers are rank 0), then for each
# suit a bit for each rank.
_COUNT_BITS = 3 * (ACE + 1)
_SUIT_BITS = ACE + 1
_COUNTS = (1 << _COUNT_BITS) - 1
_ONE_SUIT = (1 << _SUIT_BITS) - 1


def _key(card: int) -> int:
    count, its_suit = 1 << 3 * rank(card), suit(card)
    if its_suit is None:
        return count
    return count | 1 << _COUNT_BITS + _SUIT_BITS * its_suit + rank(card)


_KEYS = [0, *map(_key, DECK)]


def strength(cards: Iterable[int]) -> int:
    """Orders hands of distinct cards. An unknown card counts for nothing."""
    key = 0
    for card in cards:
        key += _KEYS[card]
    best = _by_rank(key & _COUNTS)
    jokers = key & 7
    suits = key >> _COUNT_BITS
    while suits.bit_count() + jokers >= 5:
        held = suits & _ONE_SUIT
        if held.bit_count() + jokers >= 5:
            best = max(best, _flush(held, jokers))
        suits >>= _SUIT_BITS
    return best


def category_of(strength: int) -> Category:
    return Category(strength >> 20)


def ranks_of(strength: int) -> tuple[int, ...]:
    return tuple(rank for shift in (16, 12, 8, 4, 0) if (rank := strength >> shift & 15))


def _pack(category: Category, ranks: list[int]) -> int:
    a, b, c, d, e, *_ = *ranks, 0, 0, 0, 0, 0
    return category << 20 | a << 16 | b << 12 | c << 8 | d << 4 | e


@cache
def _straight(held: int, jokers: int) -> list[int] | None:
    return next((run for mask, run in _STRAIGHTS if (mask & ~held).bit_count() <= jokers), None)


@cache
def _flush(held: int, jokers: int) -> int:
    if run := _straight(held, jokers):
        return _pack(Category.STRAIGHT_FLUSH, run)
    natural = [rank for rank in _HIGH_TO_LOW if held >> rank & 1]
    missing = [rank for rank in _HIGH_TO_LOW if not held >> rank & 1]
    return _pack(Category.FLUSH, sorted(natural + missing[:jokers], reverse=True))


# Large enough for every hand of up to seven cards, and a bound on what longer ones can take.
@lru_cache(maxsize=1 << 17)
def _by_rank(counts: int) -> int:
    jokers = counts & 7
    held, most, lead = 0, 0, ACE
    ranks: list[int] = []
    for each in _HIGH_TO_LOW:
        if count := counts >> 3 * each & 7:
            held |= 1 << each
            ranks += [each] * count
            # Outside straights and flushes, Jokers do best by all joining the largest set.
            size = min(count, 5 - jokers)
            if size > most:
                most, lead = size, each
    most += jokers
    rest = [each for each in ranks if each != lead]
    best = [lead] * most
    if most > 3:
        category = Category.FIVE_OF_A_KIND if most == 5 else Category.FOUR_OF_A_KIND
        return _pack(category, best + rest)
    pair = next((each for each in rest if counts >> 3 * each & 7 > 1), 0)
    if most == 3 and pair:
        return _pack(Category.FULL_HOUSE, [*best, pair, pair])
    if run := _straight(held, jokers):
        return _pack(Category.STRAIGHT, run)
    if most == 3:
        return _pack(Category.THREE_OF_A_KIND, best + rest)
    if pair:
        kickers = [each for each in rest if each != pair]
        return _pack(Category.TWO_PAIR, [*best, pair, pair, *kickers])
    return _pack(Category.PAIR if most == 2 else Category.HIGH_CARD, best + rest)
