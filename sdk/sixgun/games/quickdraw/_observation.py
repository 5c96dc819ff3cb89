"""Writes a seat's encoded view straight from the state. A test holds it equal to `encode`."""

from typing import Any, Final

from sixgun.games.quickdraw import _moves as moves
from sixgun.games.quickdraw._data import BUTTERFINGERS, DICE, GUNSLINGERS, HAND_SIZE
from sixgun.games.quickdraw._dice import ALL_DICE, FACES, WANTED, faces_of, is_matched
from sixgun.games.quickdraw._encoding import LONGEST_WAIT, START
from sixgun.games.quickdraw._seat import Seat
from sixgun.games.quickdraw._table import Table
from sixgun.v1.quickdraw_pb2 import QuickdrawOptions as Options

_LIVE: Final = Options.PACE_LIVE
_HELPFUL_FACES: Final = {
    number: [(FACES[1 << die] & wanted).bit_count() for die in range(len(DICE))]
    for number, wanted in [(0, 0), *WANTED.items()]
}
"""By the gunslinger that is the target, and then by die. Number 0 is no gunslinger."""

_SEAT: Final = START["seat"]
_OPTIONS: Final = START["options"]
_ELAPSED: Final = START["elapsed"]
_FACES: Final = START["my_faces"]
_LOCKED: Final = START["my_locked"]
_LOCKABLE: Final = START["my_lockable"]
_HELPFUL: Final = START["my_helpful"]
_NEEDED: Final = START["my_needed"]
_OUT: Final = START["my_out"]
_RESERVE: Final = START["my_reserve"]
_DEAD: Final = START["my_dead"]
_LEFT: Final = START["my_left"]
_CARDS: Final = START["my_cards"]
_PLAYED: Final = START["my_played"]
_PENDING: Final = START["my_pending"]
_PENDING_DIE: Final = START["my_pending_die"]
_WAIT: Final = START["my_wait"]
_FAN: Final = START["my_fan"]
_BEFORE: Final = START["my_before"]
_REROLL: Final = START["my_reroll"]
_ASKED: Final = START["my_asked"]
_THEIRS: Final = START["their_faces"] - _FACES


def observe(table: Table, viewer: int, row: Any) -> None:
    row[_SEAT] = viewer
    row[_OPTIONS] = table.options.pace == _LIVE
    row[_OPTIONS + 1] = table.fouls_called
    row[_OPTIONS + 2] = table.options.action_cards
    row[_ELAPSED] = table.elapsed / table.limit
    mine, theirs = table.seats[viewer], table.seats[1 - viewer]
    for number in mine.reserve:
        row[_RESERVE + number - 1] = 1.0
    for card in mine.cards:
        row[_CARDS + card] = mine.cards.count(card) / HAND_SIZE
    row[_THEIRS + _CARDS] = len(theirs.cards) / HAND_SIZE
    _dice(mine, theirs.out, 0, row)
    _dice(theirs, mine.out, _THEIRS, row)
    _side(mine, 0, row)
    _side(theirs, _THEIRS, row)
    for seat, move in table.pending:
        at, card = 0 if seat == viewer else _THEIRS, moves.card_of(move)
        row[at + _PENDING + card - 1] = 1.0
        if card == BUTTERFINGERS:
            row[at + _PENDING_DIE + move - moves.PLAY_BUTTERFINGERS] = 1.0


def _dice(seat: Seat, target: int, at: int, row: Any) -> None:
    wanted = WANTED[target] if target else 0
    for die, helpful in enumerate(_HELPFUL_FACES[target]):
        if seat.locked >> die & 1:
            row[at + _LOCKED + die] = 1.0
        elif helpful:
            row[at + _HELPFUL + die] = helpful / 2
            if seat.shown & wanted & FACES[1 << die]:
                row[at + _LOCKABLE + die] = 1.0
    if target:
        row[at + _NEEDED] = max(0, len(GUNSLINGERS[target]) - seat.locked.bit_count()) / 5
    if seat.shown:
        for face in faces_of(seat.shown, ALL_DICE):
            row[at + _FACES + face - 1] = 1.0
    if seat.rerolled:
        for face in faces_of(seat.before, seat.rerolled):
            row[at + _BEFORE + face - 1] = 1.0
        row[at + _REROLL] = seat.fanned
        row[at + _REROLL + 1] = seat.open_to_call
        row[at + _REROLL + 2] = not (seat.fanned or is_matched(seat.before & FACES[seat.rerolled]))


def _side(seat: Seat, at: int, row: Any) -> None:
    """Write what both seats know of one side, but for its dice."""
    if seat.out:
        row[at + _OUT + seat.out - 1] = 1.0
    for number in seat.dead:
        row[at + _DEAD + number - 1] = 1.0
    row[at + _LEFT] = seat.gunslingers_left() / HAND_SIZE
    for card in seat.played:
        row[at + _PLAYED + card - 1] = seat.played.count(card) / HAND_SIZE
    row[at + _WAIT] = min(seat.wait, LONGEST_WAIT) / LONGEST_WAIT
    row[at + _FAN] = seat.fan
    if seat.asked:
        row[at + _ASKED + seat.asked - 1] = 1.0
