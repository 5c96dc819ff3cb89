"""How a hand fares against the hands that a rival could hold."""

from functools import cache, lru_cache
from itertools import combinations

from sixgun.games.outlaws._data import POKER_DECK
from sixgun.games.outlaws._hands import HandValue, value_of
from sixgun.support.native import i64


@lru_cache(maxsize=1 << 15)
def strength(high: i64, low: i64, shared: i64, unseen: int) -> float:
    """The chance of beating two cards of the mask `unseen`. A tie is half."""
    halves: i64 = 0
    hands: i64 = 0
    card: i64 = POKER_DECK[0]
    for weaker, no_better in _rivals(shared)[value_of(high, low, shared)]:
        if unseen >> card & 1:
            halves += (weaker & unseen).bit_count() + (no_better & unseen).bit_count()
            hands += 1
        card += 1
    # Each rival hand was counted under both of its cards.
    return float(halves) / float(2 * hands * (hands - 1))


@cache
def _rivals(shared: int) -> dict[HandValue, list[tuple[int, int]]]:
    """By a hand's value and then by card, two masks of the cards that could go with that one.

    The first makes weaker hands, and the second weaker or tied ones.
    """
    by_value: dict[HandValue, list[tuple[int, int]]] = {}
    for lower, higher in combinations(POKER_DECK, 2):
        by_value.setdefault(value_of(higher, lower, shared), []).append((lower, higher))
    first: int = POKER_DECK[0]
    masks, rivals = [0] * len(POKER_DECK), {}
    for value in sorted(by_value):
        weaker = masks[:]
        for one, other in by_value[value]:
            masks[one - first] |= 1 << other
            masks[other - first] |= 1 << one
        rivals[value] = list(zip(weaker, masks, strict=True))
    return rivals
