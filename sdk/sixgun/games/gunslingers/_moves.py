"""Every move, its fixed id, and the action that stands for it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Final, cast

from sixgun.cards import QUEEN, Card
from sixgun.games.gunslingers._data import (
    CARDS,
    HOLSTER_SIZE,
    PLACES,
    RANKS,
    STREET_SIZE,
    Action,
    holster_at,
)

NONE: Final = -1


class Kind(IntEnum):
    FLIP = 0
    PLAY = 1
    HOLSTER_DOWN = 2
    HOLSTER_UP = 3
    DISCARD = 4
    REVEAL = 5
    SURRENDER = 6
    KEEP = 7
    REPLACE = 8


@dataclass(frozen=True, slots=True)
class Move:
    kind: Kind
    card: int = 0
    place: int = NONE
    """The table card that is aimed at."""
    own: int = NONE
    """The position in the mover's holster that is given up, traded or turned up."""


_ON_STREET: Final = range(STREET_SIZE)
_POSITIONS: Final = range(HOLSTER_SIZE)
_TARGETS: Final[dict[int, Sequence[int]]] = {
    4: _ON_STREET,
    6: range(STREET_SIZE, PLACES),
    8: _ON_STREET,
    9: _ON_STREET,
    10: range(PLACES),
    QUEEN: _ON_STREET,
}


def _all_moves() -> Iterator[Move]:
    for place in _ON_STREET:
        yield Move(Kind.FLIP, place=place)
    for card in CARDS:
        rank = RANKS[card]
        targets = _TARGETS.get(rank, [NONE])
        for own in (NONE, *_POSITIONS):
            yield Move(Kind.HOLSTER_DOWN, card, own=own)
            if 2 <= rank <= 6:
                yield from (Move(Kind.HOLSTER_UP, card, place, own) for place in targets)
        if rank >= 7:
            for own in _POSITIONS if rank == 8 else [NONE]:
                yield from (Move(Kind.PLAY, card, place, own) for place in targets)
    yield from (Move(Kind.DISCARD, card) for card in CARDS)
    yield from (Move(Kind.REVEAL, own=own) for own in _POSITIONS)
    yield from (Move(Kind.SURRENDER, own=own) for own in _POSITIONS)
    yield Move(Kind.KEEP)
    yield Move(Kind.REPLACE)


MOVES: Final = tuple(_all_moves())
"""By id."""


def ids(kind: Kind) -> tuple[int, ...]:
    return tuple(id for id, move in enumerate(MOVES) if move.kind is kind)


def target(place: int) -> Action.Target | None:
    if place == NONE:
        return None
    if place < STREET_SIZE:
        return Action.Target(street=place)
    seat, position = holster_at(place)
    return Action.Target(seat=seat, holster=position)


def action_for(move: Move) -> Action:
    card = cast(Card, move.card)
    own = None if move.own == NONE else move.own
    match move.kind:
        case Kind.FLIP:
            return Action(flip=Action.Flip(position=move.place))
        case Kind.PLAY:
            trade = Action.Target(street=move.place, holster=own) if own is not None else None
            return Action(play=Action.Play(card=card, target=trade or target(move.place)))
        case Kind.HOLSTER_DOWN | Kind.HOLSTER_UP:
            face_up = move.kind is Kind.HOLSTER_UP
            aim = target(move.place)
            return Action(
                holster=Action.Holster(card=card, face_up=face_up, give_up=own, target=aim)
            )
        case Kind.DISCARD:
            return Action(discard=Action.Discard(card=card))
        case Kind.REVEAL:
            return Action(reveal=Action.Reveal(position=move.own))
        case Kind.SURRENDER:
            return Action(surrender=Action.Surrender(position=move.own))
        case Kind.KEEP:
            return Action(keep=Action.Keep())
        case Kind.REPLACE:
            return Action(replace=Action.Replace())
