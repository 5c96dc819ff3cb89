"""The events, each built from the table just after it happened."""

from collections.abc import Sequence

from sixgun.games.quickdraw import _views as views
from sixgun.games.quickdraw._dice import NUMBERS, faces_of
from sixgun.games.quickdraw._moves import card_of
from sixgun.games.quickdraw._seat import Seat
from sixgun.v1.quickdraw_pb2 import QuickdrawEvent as Event


def dealt(seat: Seat, *, known: bool) -> Event:
    gunslingers = views.gunslingers(seat.reserve, known)
    cards = views.action_cards(seat.cards, known)
    return Event(dealt=Event.Dealt(seat=seat.number, gunslingers=gunslingers, cards=cards))


def picked(seat: Seat) -> Event:
    return Event(picked=Event.Picked(seat=seat.number, gunslinger=views.gunslinger(seat.out)))


def rolled(seat: Seat, duel: int) -> Event:
    return Event(rolled=Event.Rolled(seat=seat.number, duel=duel, faces=faces_of(seat.shown)))


def locked(seat: Seat, dice: int) -> Event:
    faces = faces_of(seat.shown, dice)
    return Event(locked=Event.Locked(seat=seat.number, dice=NUMBERS[dice], faces=faces))


def rerolled(seat: Seat) -> Event:
    return Event(
        rerolled=Event.Rerolled(
            seat=seat.number,
            dice=NUMBERS[seat.rerolled],
            before=faces_of(seat.before, seat.rerolled),
            after=faces_of(seat.shown, seat.rerolled),
            fanned=seat.fanned,
        )
    )


def played(seat: int, move: int) -> Event:
    return Event(played=views.play(seat, move))


def answered(target: Seat, move: int, ducked: bool) -> Event:
    return Event(answered=Event.Answered(seat=target.number, card=card_of(move), ducked=ducked))


def delayed(seat: Seat) -> Event:
    return Event(delayed=Event.Delayed(seat=seat.number, wait=seat.wait))


def fumbled(seat: Seat, die: int, shown_before: int) -> Event:
    [before], [after] = faces_of(shown_before, 1 << die), faces_of(seat.shown, 1 << die)
    return Event(fumbled=Event.Fumbled(seat=seat.number, die=die, before=before, after=after))


def foul_called(caller: Seat, accused: Seat, right: bool) -> Event:
    dice, before = NUMBERS[accused.rerolled], faces_of(accused.before, accused.rerolled)
    call = Event.FoulCalled(seat=caller.number, right=right, dice=dice, before=before)
    return Event(foul_called=call)


def let_go(seat: Seat) -> Event:
    return Event(let_go=Event.LetGo(seat=seat.number))


def duel_ended(outcome: views.Outcome) -> Event:
    return Event(duel_ended=views.outcome(outcome))


def match_ended(scores: Sequence[int]) -> Event:
    winner = None if scores[0] == scores[1] else scores.index(max(scores))
    return Event(match_ended=Event.MatchEnded(winner=winner, out_of_time=all(scores)))
