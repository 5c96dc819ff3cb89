"""Poker strengths of many holsters on many ways that Main Street may turn out, by table look-up.

Card 0 is an empty place. A seat's cards lie in slots, of which the last is always empty, and a
holster is a pair of slots.
"""

from functools import cache
from itertools import combinations
from math import comb
from random import Random

import numpy as np
from numpy.typing import NDArray

from sixgun import cards
from sixgun.analysis._network import Ints
from sixgun.games.gunslingers.model.files import arrays

JOKER = 14
RANKS = [0, *(cards.rank(card) - 1 for card in cards.DECK[:52]), JOKER, JOKER]
"""By card: 1 for a two, up to 13 for an Ace."""
SUITS = [4, *((card - 1) % 4 for card in cards.DECK[:52]), 4, 4]

SLOTS = 7
EMPTY = SLOTS
PAIRS = [*combinations(range(SLOTS + 1), 2), (EMPTY, EMPTY)]
PAIR_OF = {(a, b): row for row, pair in enumerate(PAIRS) for a, b in (pair, pair[::-1])}
FIRST, SECOND = np.array(PAIRS).T
ALONE = np.array([PAIR_OF[slot, EMPTY] for slot in range(SLOTS + 1)])
HOLDS = np.array([[slot in pair for pair in PAIRS] for slot in range(SLOTS + 1)])
"""By slot, then by pair."""

RANK_OF = np.array(RANKS)
_SUIT_KEYS = np.array([8**suit if suit < 4 else 0 for suit in SUITS])
_LONGEST_SUIT = np.argmax(np.arange(8**4)[:, None] >> np.array([0, 3, 6, 9]) & 7, axis=1)
_IN_SUIT = np.array(
    [
        [(SUITS[card] == suit) << max(RANKS[card] - 1, 0) for card in range(53)]
        + [1 << 13, 1 << 14]
        for suit in range(4)
    ],
    np.int16,
).ravel()
"""By suit, then by card: its bit in the index of the table of flushes."""
_PLACE_VALUES = np.array([[comb(rank + at, at + 1) for at in range(5)] for rank in range(13)])
_ORDER = np.array(Random(0).sample(range(1, 53), 52))


def rank_numbers(ranks: Ints) -> Ints:
    """Number each set of five ranks from 1 to 13, in which a rank may repeat."""
    numbers: Ints = _PLACE_VALUES[np.sort(ranks, axis=-1) - 1, np.arange(5)].sum(axis=-1)
    return numbers


class Boards:
    """For each street, `count` completions from its unseen cards. They are the same every time."""

    def __init__(self, streets: Ints, unseen: NDArray[np.bool_], count: int) -> None:
        possible = unseen[:, _ORDER]
        # The discards come back when the deck runs out, and any card will do as a guess at them.
        possible[possible.sum(axis=1) < 5] = True
        pools = _ORDER[np.argsort(~possible, axis=1, kind="stable")]
        picks = _picks(count)[possible.sum(axis=1)] + 52 * np.arange(len(pools))[:, None, None]
        known = streets[:, None, :]
        boards = np.where(known > 0, known, pools.take(picks))
        self._ranks = rank_numbers(RANK_OF.take(boards))[:, None, :] * (JOKER + 1) ** 2
        suits = _LONGEST_SUIT.take(_SUIT_KEYS.take(boards).sum(axis=2)) * 55
        self._suited = np.bitwise_or.reduce(_IN_SUIT.take(suits[..., None] + boards), 2)[:, None, :]
        self._suits = suits[:, None, :]

    def of_holsters(self, first: Ints, second: Ints) -> NDArray[np.uint16]:
        """Strengths by street, holster and board, for cards that are given in that shape."""
        suited = _IN_SUIT.take(self._suits + first) | _IN_SUIT.take(self._suits + second)
        return self._strengths(RANK_OF.take(first), RANK_OF.take(second), suited)

    def of_pairs(self, slots: Ints) -> NDArray[np.uint16]:
        """Strengths by street, pair of slots and board."""
        ranks = RANK_OF.take(slots)[..., None]
        suited = _IN_SUIT.take(self._suits + slots[..., None])
        both = suited[:, FIRST] | suited[:, SECOND]
        return self._strengths(ranks[:, FIRST], ranks[:, SECOND], both)

    def _strengths(
        self, first: Ints, second: Ints, suited: NDArray[np.int16]
    ) -> NDArray[np.uint16]:
        tables = arrays("gunslingers-hands")
        plain = tables["plain"].take(self._ranks + (first * (JOKER + 1) + second))
        best: NDArray[np.uint16] = np.maximum(plain, tables["flushes"].take(self._suited | suited))
        return best


@cache
def _picks(count: int) -> Ints:
    """By the size of a pool, which five of it each board takes. Each comes up equally often."""
    picks = np.zeros((53, count, 5), np.intp)
    for size in range(5, 53):
        rng = Random(size)
        rows: list[Ints] = []
        while len(rows) * size < count:
            order = np.array(rng.sample(range(size), size))
            rows.append(order[(np.arange(size)[:, None] + np.arange(5)) % size])
        picks[size] = np.concatenate(rows)[:count]
    return picks


def best_first(hand: list[int], others: list[int]) -> list[int]:
    """A hand in a rough order of use for poker, beside the street's and the holster's cards."""
    ranks, suits = [0] * (JOKER + 1), [0] * 5
    for card in hand + others:
        ranks[RANKS[card]] += 12
    for card in others:
        suits[SUITS[card]] += 1
    ranks[JOKER] = 99
    return sorted(hand, key=lambda c: -ranks[RANKS[c]] - RANKS[c] - 2 * suits[SUITS[c]] ** 2)


def unseen_mask(seen: list[list[int]]) -> NDArray[np.bool_]:
    """For each list of cards, which of the cards 0 to 54 it lacks. Card 0 is never unseen."""
    unseen = np.ones((len(seen), 55), bool)
    lines = np.repeat(np.arange(len(seen)), [len(each) for each in seen])
    unseen[lines, np.array([card for each in seen for card in each], np.intp)] = False
    unseen[:, 0] = False
    return unseen
