"""The ids of the actions, and which locks and re-rolls some faces allow."""

from collections.abc import Iterator
from functools import cache
from typing import Final

from sixgun.games.quickdraw._data import (
    BUTTERFINGERS,
    DICE,
    FAN_THE_HAMMER,
    GUNSLINGERS,
    HEAD_START,
    ActionCard,
)
from sixgun.games.quickdraw._dice import (
    ALL_DICE,
    NUMBERS,
    CardTables,
    subsets,
)
from sixgun.support.native import i64
from sixgun.v1.quickdraw_pb2 import QuickdrawAction as Action

Moves = tuple[int, ...]

PICK: Final = -1  # plus the gunslinger's number, from 1
LOCK: Final = 12  # plus a set of dice
REROLL: Final = 523  # plus a set of dice that is not empty
PLAY_HEAD_START: Final = 1035
PLAY_BUTTERFINGERS: Final = 1036  # plus a die's number
PLAY_FAN: Final = 1045
ALLOW: Final = 1046
PLAY_DUCK: Final = 1047
CALL_FOUL: Final = 1048
LET_GO: Final = 1049


def all_actions() -> Iterator[Action]:
    yield from (Action(pick=Action.Pick(gunslinger=number)) for number in GUNSLINGERS)
    yield from (Action(lock=Action.Lock(dice=dice)) for dice in NUMBERS)
    yield from (Action(reroll=Action.Reroll(dice=dice)) for dice in NUMBERS[1:])
    yield Action(head_start=Action.HeadStart())
    yield from (Action(butterfingers=Action.Butterfingers(die=die)) for die in range(len(DICE)))
    yield Action(fan_the_hammer=Action.FanTheHammer())
    yield Action(allow=Action.Allow())
    yield Action(duck=Action.Duck())
    yield Action(call_foul=Action.CallFoul())
    yield Action(let_go=Action.LetGo())


def card_of(move: int) -> ActionCard:
    """The card that a Move plays."""
    if move == PLAY_HEAD_START:
        return HEAD_START
    return FAN_THE_HAMMER if move == PLAY_FAN else BUTTERFINGERS


@cache
def card_plays(cards: tuple[ActionCard, ...], their_locks: int) -> Moves:
    plays = (PLAY_HEAD_START, *(PLAY_BUTTERFINGERS + die for die in NUMBERS[their_locks]), PLAY_FAN)
    return tuple(move for move in plays if card_of(move) in cards)


@cache
def locks(tables: CardTables, faces: int, room: int) -> Moves:
    """Every way to lock at most `room` of the dice that show these faces."""
    showing = tables.dice_showing(faces)
    return tuple(LOCK + dice for dice in subsets(showing) if dice.bit_count() <= room)


@cache
def any_rerolls(dice: int) -> Moves:
    return tuple(_REROLLS[part] for part in subsets(dice)[1:])


def matched_rerolls(tables: CardTables, faces: i64) -> Moves:
    """Every set of the dice showing these faces that shares a suit or a rank, each set once.

    Two cards never share both suit and rank, so the sets by suit and by rank do not overlap.
    """
    of_a_suit, of_a_rank, of_jokers = _rerolls(tables, faces >> _FIRST_JOKER)
    dice = tables.dice_by_suit(faces)
    moves = of_a_suit[dice & ALL_DICE] + of_a_suit[dice >> 9 & ALL_DICE]
    moves = moves + (of_a_suit[dice >> 18 & ALL_DICE] + of_a_suit[dice >> 27])
    # A rank is four bits of the faces. Compare each with the bits 1, 2 and 3 above it in its rank.
    paired = faces & (faces >> 1 & _LOW_THREE | faces >> 2 & _LOW_TWO | faces >> 3 & _LOW_ONE)
    by_rank: Moves = ()
    while paired:
        shift: i64 = int(paired).bit_length() - 1 & ~3
        by_rank = of_a_rank[shift << 2 | faces >> shift & 15] + by_rank
        paired &= (1 << shift) - 1
    return moves + (by_rank + of_jokers)


_FIRST_JOKER: Final = 52
_LOW_ONE: Final = 0x1111111111111
_LOW_TWO: Final = 0x3333333333333
_LOW_THREE: Final = 0x7777777777777
# The remembered lists share these integer objects.
_REROLLS: Final = [REROLL + dice for dice in range(ALL_DICE + 1)]


@cache
def _rerolls(tables: CardTables, jokers: int) -> tuple[list[Moves], list[Moves], Moves]:
    """The re-rolls when these Jokers show: of one suit by its dice, of one rank, and of Jokers.

    A rank's index is 16 times its place, plus four bits for its cards. A lone card, with or
    without Jokers, is listed under its suit.
    """
    wild = tables.dice_showing(jokers << _FIRST_JOKER)
    of_a_suit = [_groups(dice, wild, 1) for dice in range(ALL_DICE + 1)]
    ranks = [cards << shift for shift in range(0, _FIRST_JOKER, 4) for cards in range(16)]
    of_a_rank = [_groups(tables.dice_showing(faces), wild, 2) for faces in ranks]
    return of_a_suit, of_a_rank, any_rerolls(wild)


def _groups(dice: int, wild: int, fewest: int) -> Moves:
    extras = subsets(wild)
    parts = [part for part in subsets(dice) if part.bit_count() >= fewest]
    return tuple([_REROLLS[part | extra] for part in parts for extra in extras])


_LARGEST_FIRST: Final = sorted(
    range(ALL_DICE + 1), key=lambda dice: (-len(NUMBERS[dice]), NUMBERS[dice])
)
_PREFERENCE: Final = {
    kind + dice: place
    for kind, sets in ((LOCK, _LARGEST_FIRST), (REROLL, _LARGEST_FIRST[:-1]))
    for place, dice in enumerate(sets)
}


def largest(moves: Moves) -> int:
    """The lock or re-roll of the most dice, with ties going to the lowest die numbers."""
    return min(moves, key=_PREFERENCE.__getitem__)
