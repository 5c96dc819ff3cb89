"""How a hand fares against the hands that a rival could hold."""

from bisect import bisect_left
from typing import Final

from sixgun.games.outlaws._data import POKER_DECK
from sixgun.games.outlaws._hands import value_of
from sixgun.support.native import i64

_FIRST: Final[i64] = int(POKER_DECK[0])
_CARDS: Final[i64] = 20
_ALL: Final[i64] = (1 << _CARDS) - 1


class _Hands:
    """Every hand for one shared card. The tables are by two cards, counted from the lowest."""

    def __init__(self, shared: int) -> None:
        values = [value_of(one, other, shared) for one in POKER_DECK for other in POKER_DECK]
        ordered = sorted(set(values))
        self.places = bytes([bisect_left(ordered, value) for value in values])
        """A better hand has a greater place."""
        self.halves = [-1] * len(values)
        """What a hand scores against all hands of the other 17 cards, once that is known."""

    def score(self, place: i64, card: i64, partners: i64) -> i64:
        """Count 2 for each hand of `card` and a partner that `place` beats, and 1 for each tie."""
        halves: i64 = 0
        places, at = self.places, _CARDS * card
        while partners:
            if partners & 1:
                rival: i64 = places[at]
                halves += 2 if rival < place else 1 if rival == place else 0
            partners >>= 1
            at += 1
        return halves

    def score_with_any(self, place: i64, cards: i64, among: i64) -> i64:
        """Add up `score` for the hands of the mask `among` that hold any of the mask `cards`."""
        halves: i64 = 0
        card: i64 = 0
        while cards:
            if cards & 1:
                among &= ~(1 << card)
                halves += self.score(place, card, among)
            cards >>= 1
            card += 1
        return halves


_by_shared: Final[list[_Hands | None]] = [None] * _CARDS


def strength(high: i64, low: i64, shared: i64, unseen: i64) -> float:
    """The chance of beating two cards of the mask `unseen`. A tie is half."""
    hands = _by_shared[shared - _FIRST]
    if hands is None:
        hands = _by_shared[shared - _FIRST] = _Hands(shared)
    at = _CARDS * (high - _FIRST) + low - _FIRST
    place: i64 = hands.places[at]
    others = _ALL & ~((1 << high | 1 << low | 1 << shared) >> _FIRST)
    halves: i64 = hands.halves[at]
    if halves < 0:
        halves = hands.halves[at] = hands.score_with_any(place, others, others)
    halves -= hands.score_with_any(place, others & ~(unseen >> _FIRST), others)
    cards = int(unseen).bit_count()
    return float(halves) / float(cards * (cards - 1))
