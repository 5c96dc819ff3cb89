"""Writes a seat's encoded view straight from the state. A test holds it equal to `encode`."""

from typing import Any, Final

from sixgun.games.gunslingers._data import (
    CARDS,
    HOLSTER_START,
    MAX_ROUNDS,
    MAX_SEATS,
    RANKS,
    ROUND_POINTS,
    TURN_LIMIT,
    TURNED_DOWN,
)
from sixgun.games.gunslingers._encoding import START
from sixgun.games.gunslingers._moves import NONE
from sixgun.games.gunslingers._state import GunslingersState
from sixgun.support.native import i64

_DECK: Final = len(CARDS)
_HAND: Final = START["hand"]
_DISCARDS: Final = START["discards"]
_CARDS: Final = START["cards"]
_SIDES: Final = START["sides"]
_PEEKS: Final = START["peeks"]
_SEATED: Final = START["seated"]
_HAND_SIZES: Final = START["hand_sizes"]
_POINTS: Final = START["points"]
_TURN_SEAT: Final = START["turn_seat"]
_TO_ACT: Final = START["to_act"]
_OWN_SEAT: Final = START["own_seat"]
_PHASE: Final = START["phase"]
_RESOLVING: Final = START["resolving"]
_RESOLVING_POSITION: Final = START["resolving_position"]
_EXTRA_TURNS: Final = START["extra_turns"]
_DECK_SIZE: Final = START["deck_size"]
_TURNS_TAKEN: Final = START["turns_taken"]
_ROUND: Final = START["round"]
_ROUNDS: Final = START["rounds"]


def observe(state: GunslingersState, viewer: int, row: Any) -> None:
    table, seats, rounds = state.table, state.seats, state.rounds
    for card in table.hands[viewer]:
        row[_HAND + card - 1] = 1.0
    for card in table.pile:
        row[_DISCARDS + card - 1] = 1.0
    _cards(state, table.street, table.hidden, 0, viewer, False, row)
    for seat in range(seats):
        at = (seat - viewer) % seats
        row[_SEATED + at] = 1.0
        row[_HAND_SIZES + at] = len(table.hands[seat]) / _DECK
        row[_POINTS + at] = state.points[seat] / (ROUND_POINTS * rounds)
        hidden = table.hidden >> HOLSTER_START[seat]
        _cards(state, table.holsters[seat], hidden, HOLSTER_START[at], viewer, at == 0, row)
        if seat in state.actors or seat in state.waiting:
            row[_TO_ACT + at] = 1.0
    row[_TURN_SEAT + (state.turn_seat - viewer) % seats] = 1.0
    row[_OWN_SEAT + viewer] = 1.0
    row[_PHASE + state.phase - 1] = 1.0
    if state.resolving:
        row[_RESOLVING + RANKS[state.resolving] - 2] = 1.0
    if state.resolving_position != NONE:
        row[_RESOLVING_POSITION + state.resolving_position] = 1.0
    row[_EXTRA_TURNS] = state.extra_turns / 2
    row[_DECK_SIZE] = len(table.deck) / _DECK
    row[_TURNS_TAKEN] = state.turns_taken / TURN_LIMIT
    row[_ROUND] = state.round / rounds
    row[_ROUNDS] = rounds / MAX_ROUNDS


def _cards(
    state: GunslingersState,
    cards: list[int],
    hidden: i64,
    place: int,
    viewer: int,
    own: bool,
    row: Any,
) -> None:
    """Write Main Street or a holster from `place` on. `hidden` has a bit for each of its cards."""
    for card in cards:
        known = True
        if hidden & 1:
            seen_by = state.table.seen.get(card, 0)
            known = own or seen_by & (TURNED_DOWN | 1 << viewer) != 0
            row[_SIDES + 3 * place + 1] = 1.0
            if seen_by & TURNED_DOWN:
                row[_SIDES + 3 * place + 2] = 1.0
            for seat in range(state.seats if seen_by else 0):
                if seen_by >> seat & 1:
                    row[_PEEKS + MAX_SEATS * place + (seat - viewer) % state.seats] = 1.0
        else:
            row[_SIDES + 3 * place] = 1.0
        if known:
            row[_CARDS + _DECK * place + card - 1] = 1.0
        hidden >>= 1
        place += 1
