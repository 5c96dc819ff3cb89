"""`Game.observe`: what `encode` gives, but straight from the state, which is many times quicker."""

from typing import Final

from sixgun.games._rows import Rows
from sixgun.games.quickdraw import _moves as moves
from sixgun.games.quickdraw._data import BUTTERFINGERS, HAND_SIZE
from sixgun.games.quickdraw._dice import ALL_DICE, NUMBERS, is_matched
from sixgun.games.quickdraw._encoding import LONGEST_WAIT, START
from sixgun.games.quickdraw._live import Live
from sixgun.games.quickdraw._seat import Seat
from sixgun.games.quickdraw._table import Table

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


def observe(table: Table, viewer: int, row: Rows) -> None:
    row.put(_SEAT, viewer)
    row.put(_OPTIONS, isinstance(table, Live))
    row.put(_OPTIONS + 1, table.fouls_called)
    row.put(_OPTIONS + 2, table.options.action_cards)
    row.ratio(_ELAPSED, table.elapsed, table.limit)
    mine, theirs = table.seats[viewer], table.seats[1 - viewer]
    for number in mine.reserve:
        row.mark(_RESERVE + number - 1)
    for card in mine.cards:
        row.ratio(_CARDS + card, mine.cards.count(card), HAND_SIZE)
    row.ratio(_THEIRS + _CARDS, len(theirs.cards), HAND_SIZE)
    _dice(mine, theirs.out, 0, row)
    _dice(theirs, mine.out, _THEIRS, row)
    _side(mine, 0, row)
    _side(theirs, _THEIRS, row)
    for seat, move in table.pending:
        at, card = 0 if seat == viewer else _THEIRS, moves.card_of(move)
        row.mark(at + _PENDING + card - 1)
        if card == BUTTERFINGERS:
            row.mark(at + _PENDING_DIE + move - moves.PLAY_BUTTERFINGERS)


def _dice(seat: Seat, target: int, at: int, row: Rows) -> None:
    tables = seat.tables
    lockable, faces = seat.shown & tables.wanted[target], tables.faces
    for die, helpful in enumerate(tables.helpful[target]):
        if seat.locked >> die & 1:
            row.mark(at + _LOCKED + die)
        elif helpful:
            row.ratio(at + _HELPFUL + die, min(len(helpful), 2), 2)
            if lockable & faces[1 << die]:
                row.mark(at + _LOCKABLE + die)
    if target:
        needed = len(tables.gunslingers[target]) - len(NUMBERS[seat.locked])
        row.ratio(at + _NEEDED, max(0, needed), 5)
    if seat.shown:
        for face in seat.showing(ALL_DICE):
            row.mark(at + _FACES + face - 1)
    if seat.rerolled:
        for face in seat.showed():
            row.mark(at + _BEFORE + face - 1)
        row.put(at + _REROLL, seat.fanned)
        row.put(at + _REROLL + 1, seat.open_to_call)
        row.put(
            at + _REROLL + 2, not (seat.fanned or is_matched(seat.before & faces[seat.rerolled]))
        )


def _side(seat: Seat, at: int, row: Rows) -> None:
    """Write what both seats know of one side, but for its dice."""
    if seat.out:
        row.mark(at + _OUT + seat.out - 1)
    for number in seat.dead:
        row.mark(at + _DEAD + number - 1)
    row.ratio(at + _LEFT, seat.gunslingers_left(), HAND_SIZE)
    for card in seat.played:
        row.ratio(at + _PLAYED + card - 1, seat.played.count(card), HAND_SIZE)
    row.ratio(at + _WAIT, min(seat.wait, LONGEST_WAIT), LONGEST_WAIT)
    row.put(at + _FAN, seat.fan)
    if seat.asked:
        row.mark(at + _ASKED + seat.asked - 1)
