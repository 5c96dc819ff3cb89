"""Which moves a seat has, in order of id. Nothing here reads a card that the seat cannot see."""

from functools import cache, lru_cache
from typing import Final

from sixgun.cards import ACE, QUEEN
from sixgun.games.gunslingers._data import (
    CARDS,
    DISCARD,
    HOLSTER,
    HOLSTER_SIZE,
    HOLSTER_START,
    RANKS,
    REVEAL,
    STREET,
    SURRENDER,
    bits,
)
from sixgun.games.gunslingers._moves import MOVES, NONE, Kind, Move, ids
from sixgun.games.gunslingers._table import Table
from sixgun.support.native import i64

_FLIPS: Final = ids(Kind.FLIP)
_DISCARDS: Final = dict(zip(CARDS, ids(Kind.DISCARD), strict=True))
_REVEALS: Final = ids(Kind.REVEAL)
_SURRENDERS: Final = ids(Kind.SURRENDER)
_KEEP_OR_REPLACE: Final = ids(Kind.KEEP) + ids(Kind.REPLACE)

_FLIPS_BY_HIDDEN: Final = [
    [_FLIPS[place] for place in bits(hidden)] for hidden in range(STREET + 1)
]


def turn_moves(table: Table, seat: i64, aces_barred: bool) -> list[int]:
    hidden = table.hidden
    street = hidden & STREET
    holstered: i64 = len(table.holsters[seat])
    by_card = _uses_by_card(street | holstered << 5 | (128 if aces_barred else 0))
    moves = _FLIPS_BY_HIDDEN[street].copy()
    for card in table.hands[seat]:
        # A 6 and a 10 can aim into holsters, which makes too many cases for one table.
        rank = RANKS[card]
        if hidden != street and rank in (6, 10):
            targets = hidden if rank == 10 else hidden & ~(STREET | HOLSTER[seat])
            moves.extend(_uses(card, targets, holstered))
        else:
            moves.extend(by_card[card])
    return moves


def answers(table: Table, seat: int, phase: int) -> list[int]:
    if phase == DISCARD:
        return [_DISCARDS[card] for card in table.hands[seat]]
    if phase == REVEAL:
        return [
            _REVEALS[own] for own in bits((table.hidden & HOLSTER[seat]) >> HOLSTER_START[seat])
        ]
    if phase == SURRENDER:
        return list(_SURRENDERS[: len(table.holsters[seat])])
    return list(_KEEP_OR_REPLACE)


@cache
def _uses_by_card(situation: int) -> list[tuple[int, ...]]:
    """Each card's uses, if no holster hides a card. One number is a quicker key than three."""
    street, holstered, aces_barred = situation & STREET, situation >> 5 & 3, situation >> 7

    def uses(card: int) -> tuple[int, ...]:
        rank = RANKS[card]
        if rank == ACE and aces_barred:
            return tuple(id for id in _uses(card, 0, holstered) if MOVES[id].kind is not Kind.PLAY)
        targets = ~street & STREET if rank in (4, 8, 9) else street if rank in (10, QUEEN) else 0
        return _uses(card, targets, holstered)

    return [(), *map(uses, CARDS)]


@lru_cache(maxsize=1 << 15)
def _uses(card: int, targets: int, holstered: int) -> tuple[int, ...]:
    """The ways to play or holster a card, given the places that it may be aimed at."""
    return tuple(
        id for id, place in _fitting(card, holstered) if place == NONE or targets >> place & 1
    )


@cache
def _fitting(card: int, holstered: int) -> list[tuple[int, int]]:
    """The id and target of each use of a card that suits a holster with this many cards."""

    def fits(move: Move) -> bool:
        if move.kind is Kind.PLAY:
            return move.own < holstered
        return move.kind is not Kind.DISCARD and (move.own != NONE) == (holstered == HOLSTER_SIZE)

    return [(id, move.place) for id, move in enumerate(MOVES) if move.card == card and fits(move)]
