"""Naming the mistake in a view whose unknown cards and speeds a bot has filled with guesses."""

from typing import NoReturn

from sixgun.cards import show
from sixgun.errors import BadSetup
from sixgun.games.outlaws._data import POKER_DECK, CardTables
from sixgun.v1.outlaws_pb2 import OutlawsView as View


def check_guesses(view: View, tables: CardTables) -> None:
    _check_poker_cards(view)
    _check_rewards(view, tables)
    for number, seat in enumerate(view.seats):
        _check_speeds(number, seat, tables)


def _check_poker_cards(view: View) -> None:
    placed = [view.shared]
    for seat in view.seats:
        placed += *seat.cards[:], *seat.set_aside[:]
    for card in filter(None, placed):
        if card not in POKER_DECK:
            _refuse(f"{show(card)} is not in the poker deck")
        if placed.count(card) > 1:
            _refuse(f"it has {show(card)} in two places")


def _check_rewards(view: View, tables: CardTables) -> None:
    counts = tables.reward_counts
    holders = [outlaw for seat in view.seats for outlaw in seat.outlaws if outlaw.reward]
    placed = [*view.reward_discards[:], *(outlaw.reward for outlaw in holders)]
    for outlaw in holders:
        card, name = outlaw.reward, View.Reward.Name
        if card in counts and placed.count(card) > counts[card]:
            _refuse(f"it has {placed.count(card)} of {name(card)}, and the deck {counts[card]}")
        if among := outlaw.reward_among[:]:
            held = [other.reward for other in holders if other.reward_deck == outlaw.reward_deck]
            if held.count(card) > among.count(card):
                _refuse(f"it gives {name(card)} to an outlaw whose reward_among rules that out")


def _check_speeds(number: int, seat: View.Seat, tables: CardTables) -> None:
    speeds = tables.gangs[seat.gang]
    placed = [*seat.put_away[:], *(outlaw.speed for outlaw in seat.outlaws)]
    for speed in filter(None, placed):
        if placed.count(speed) > speeds.count(speed):
            _refuse(
                f"it gives seat {number} {placed.count(speed)} of speed {speed}, "
                f"and that gang's speeds are {' '.join(map(str, speeds))}"
            )


def _refuse(mistake: str) -> NoReturn:
    raise BadSetup(f"cannot sample from this view: {mistake}")
