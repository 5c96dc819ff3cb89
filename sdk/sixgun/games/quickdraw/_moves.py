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
    JOKERS,
    NUMBERS,
    RANKS,
    SUITS,
    dice_showing,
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
def locks(faces: int, room: int) -> Moves:
    """Every way to lock at most `room` of the dice that show these faces."""
    return tuple(LOCK + dice for dice in subsets(dice_showing(faces)) if dice.bit_count() <= room)


@cache
def any_rerolls(dice: int) -> Moves:
    return tuple(_REROLLS[part] for part in subsets(dice)[1:])


def matched_rerolls(faces: i64) -> Moves:
    """Every set of the dice showing these faces that shares a suit or a rank, each set once.

    Nine dice fall in ten million ways, but one suit or three ranks of them in a few thousand, which
    can be remembered. Two cards never share both suit and rank, so the parts do not overlap.
    """
    jokers = faces & JOKERS
    return (
        *_of_one_suit(faces & _CLUBS, jokers),
        *_of_one_suit(faces & _DIAMONDS, jokers),
        *_of_one_suit(faces & _HEARTS, jokers),
        *_of_one_suit(faces & _SPADES, jokers),
        *_of_one_rank(faces & _TWO_TO_FOUR, jokers),
        *_of_one_rank(faces & _FIVE_TO_SEVEN, jokers),
        *_of_one_rank(faces & _EIGHT_TO_TEN, jokers),
        *_of_one_rank(faces & _JACK_TO_ACE, jokers),
        *(_of_jokers(jokers) if jokers else ()),
    )


_CLUBS: Final = SUITS[0]
_DIAMONDS: Final = SUITS[1]
_HEARTS: Final = SUITS[2]
_SPADES: Final = SUITS[3]
_TWO_TO_FOUR: Final = sum(RANKS[:3])
_FIVE_TO_SEVEN: Final = sum(RANKS[3:6])
_EIGHT_TO_TEN: Final = sum(RANKS[6:9])
_JACK_TO_ACE: Final = sum(RANKS[9:])
# The remembered lists share these integer objects.
_REROLLS: Final = [REROLL + dice for dice in range(ALL_DICE + 1)]


@cache
def _of_one_suit(faces: int, jokers: int) -> Moves:
    return _groups(faces, jokers, 1)


@cache
def _of_one_rank(faces: int, jokers: int) -> Moves:
    # A lone card, with or without Jokers, is listed under its suit.
    paired = [faces & rank for rank in RANKS if (faces & rank).bit_count() > 1]
    return sum((_groups(alike, jokers, 2) for alike in paired), ())


@cache
def _of_jokers(jokers: int) -> Moves:
    return any_rerolls(dice_showing(jokers))


def _groups(alike: int, jokers: int, fewest: int) -> Moves:
    extras = subsets(dice_showing(jokers))
    parts = [part for part in subsets(dice_showing(alike)) if part.bit_count() >= fewest]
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
