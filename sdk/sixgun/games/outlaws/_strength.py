"""How a hand fares against the hands that a rival could hold."""

from functools import lru_cache
from itertools import combinations
from typing import Final

from sixgun.games.outlaws._data import POKER_DECK
from sixgun.games.outlaws._hands import value_of
from sixgun.support.native import i64

_WEAKER_AND_TIED: Final[dict[tuple[int, int, int], list[tuple[int, int]]]] = {}


@lru_cache(maxsize=1 << 14)
def strength(high: i64, low: i64, shared: i64, unseen: int) -> float:
    """The chance of beating two cards of the mask `unseen`. A tie is half."""
    halves: i64 = 0
    hands: i64 = 0
    for card, (weaker, tied) in enumerate(_rivals(high, low, shared), POKER_DECK[0]):
        if unseen >> card & 1:
            halves += 2 * (weaker & unseen).bit_count() + (tied & unseen).bit_count()
            hands += 1
    # Each rival hand was counted under both of its cards.
    return float(halves) / float(2 * hands * (hands - 1))


def _rivals(high: int, low: int, shared: int) -> list[tuple[int, int]]:
    """For each card, the masks of the cards with which it makes a weaker hand, and a tied one."""
    if (high, low, shared) not in _WEAKER_AND_TIED:
        mine = value_of(high, low, shared)
        weaker, tied = dict.fromkeys(POKER_DECK, 0), dict.fromkeys(POKER_DECK, 0)
        for lower, higher in combinations(POKER_DECK, 2):
            theirs = value_of(higher, lower, shared)
            if theirs <= mine:
                masks = tied if theirs == mine else weaker
                masks[lower] |= 1 << higher
                masks[higher] |= 1 << lower
        _WEAKER_AND_TIED[high, low, shared] = [(weaker[card], tied[card]) for card in POKER_DECK]
    return _WEAKER_AND_TIED[high, low, shared]
