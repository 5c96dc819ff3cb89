"""`Game.observe`: what `encode` gives, but straight from the state, which is many times quicker."""

from typing import Final

from sixgun.games._rows import Rows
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


def observe(state: GunslingersState, viewer: int, row: Rows) -> None:
    table, seats, rounds = state.table, state.seats, state.rounds
    for card in table.hands[viewer]:
        row.mark(_HAND + card - 1)
    for card in table.pile:
        row.mark(_DISCARDS + card - 1)
    _cards(state, table.street, table.hidden, 0, viewer, False, row)
    for seat in range(seats):
        at = (seat - viewer) % seats
        row.mark(_SEATED + at)
        row.ratio(_HAND_SIZES + at, len(table.hands[seat]), _DECK)
        row.ratio(_POINTS + at, state.points[seat], ROUND_POINTS * rounds)
        hidden = table.hidden >> HOLSTER_START[seat]
        _cards(state, table.holsters[seat], hidden, HOLSTER_START[at], viewer, at == 0, row)
        if seat in state.actors or seat in state.waiting:
            row.mark(_TO_ACT + at)
    row.mark(_TURN_SEAT + (state.turn_seat - viewer) % seats)
    row.mark(_OWN_SEAT + viewer)
    row.mark(_PHASE + state.phase - 1)
    if state.resolving:
        row.mark(_RESOLVING + RANKS[state.resolving] - 2)
    if state.resolving_position != NONE:
        row.mark(_RESOLVING_POSITION + state.resolving_position)
    row.ratio(_EXTRA_TURNS, state.extra_turns, 2)
    row.ratio(_DECK_SIZE, len(table.deck), _DECK)
    row.ratio(_TURNS_TAKEN, state.turns_taken, TURN_LIMIT)
    row.ratio(_ROUND, state.round, rounds)
    row.ratio(_ROUNDS, rounds, MAX_ROUNDS)


def _cards(
    state: GunslingersState,
    cards: list[int],
    hidden: i64,
    place: int,
    viewer: int,
    own: bool,
    row: Rows,
) -> None:
    """Write Main Street or a holster from `place` on. `hidden` has a bit for each of its cards."""
    for card in cards:
        known = True
        if hidden & 1:
            seen_by = state.table.seen.get(card, 0)
            known = own or seen_by & (TURNED_DOWN | 1 << viewer) != 0
            row.mark(_SIDES + 3 * place + 1)
            if seen_by & TURNED_DOWN:
                row.mark(_SIDES + 3 * place + 2)
            for seat in range(state.seats if seen_by else 0):
                if seen_by >> seat & 1:
                    row.mark(_PEEKS + MAX_SEATS * place + (seat - viewer) % state.seats)
        else:
            row.mark(_SIDES + 3 * place)
        if known:
            row.mark(_CARDS + _DECK * place + card - 1)
        hidden >>= 1
        place += 1
