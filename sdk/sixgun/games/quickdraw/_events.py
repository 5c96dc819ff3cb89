"""The events, each encoded from the table just after it happened."""

from collections.abc import Sequence

from sixgun.games.quickdraw import _views as views
from sixgun.games.quickdraw._dice import ALL_DICE, NUMBERS, CardTables
from sixgun.games.quickdraw._moves import card_of
from sixgun.games.quickdraw._seat import Seat
from sixgun.v1 import _encode_quickdraw as encode


def dealt(seat: Seat, *, known: bool) -> bytes:
    gunslingers = views.gunslingers(seat.tables, seat.reserve, known)
    return encode.event_dealt(seat.number, gunslingers, views.action_cards(seat.cards, known))


def picked(seat: Seat) -> bytes:
    return encode.event_picked(seat.number, seat.tables.encoded_gunslingers[seat.out])


def rolled(seat: Seat, duel: int) -> bytes:
    return encode.event_rolled(seat.number, duel, seat.showing(ALL_DICE))


def locked(seat: Seat, dice: int) -> bytes:
    return encode.event_locked(seat.number, NUMBERS[dice], seat.showing(dice))


def rerolled(seat: Seat) -> bytes:
    return encode.event_rerolled(
        seat=seat.number,
        dice=NUMBERS[seat.rerolled],
        before=seat.showed(),
        after=seat.showing(seat.rerolled),
        fanned=seat.fanned,
    )


def played(seat: int, move: int) -> bytes:
    return encode.event_played(views.play(seat, move))


def answered(target: Seat, move: int, ducked: bool) -> bytes:
    return encode.event_answered(target.number, card_of(move), ducked)


def delayed(seat: Seat) -> bytes:
    return encode.event_delayed(seat.number, seat.wait)


def fumbled(seat: Seat, die: int, shown_before: int) -> bytes:
    [before], [after] = seat.tables.faces_of(shown_before, 1 << die), seat.showing(1 << die)
    return encode.event_fumbled(seat.number, die, before, after)


def foul_called(caller: Seat, accused: Seat, right: bool) -> bytes:
    dice, before = NUMBERS[accused.rerolled], accused.showed()
    return encode.event_foul_called(caller.number, right, dice, before)


def let_go(seat: Seat) -> bytes:
    return encode.event_let_go(seat.number)


def duel_ended(outcome: views.Outcome, tables: CardTables) -> bytes:
    return encode.event_duel_ended(outcome.encoded(tables))


def match_ended(scores: Sequence[int]) -> bytes:
    winner = None if scores[0] == scores[1] else scores.index(max(scores))
    return encode.event_match_ended(winner, out_of_time=all(scores))
