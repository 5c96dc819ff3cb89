"""What one viewer knows of a state.

Building a nested message costs far more than parsing one, and parsing messages end to end merges
them. So the parts that recur are serialised once and kept.
"""

from __future__ import annotations

from functools import cache, lru_cache
from operator import getitem
from typing import TYPE_CHECKING

from sixgun._wire import FieldPrefix
from sixgun.cards import Card
from sixgun.games.gunslingers._data import (
    CARDS,
    HOLSTER_START,
    STREET,
    STREET_SIZE,
    TURNED_DOWN,
    Options,
    View,
    bits,
)
from sixgun.games.gunslingers._moves import NONE
from sixgun.games.story import EVERYTHING, PUBLIC

if TYPE_CHECKING:
    from sixgun.games.gunslingers._state import GunslingersState
    from sixgun.games.gunslingers._table import Table

_SEATS, _DISCARDS = FieldPrefix(View.SEATS_FIELD_NUMBER), FieldPrefix(View.DISCARDS_FIELD_NUMBER)

_RESHUFFLED = FieldPrefix(View.RESHUFFLED_FIELD_NUMBER)


def build_view(state: GunslingersState, viewer: int) -> bytes:
    if not (0 <= viewer < state.seats or viewer in (PUBLIC, EVERYTHING)):
        raise ValueError(f"a table of {state.seats} has no seat {viewer}")
    table, sees_all = state.table, viewer == EVERYTHING
    parts = [
        _sitting(viewer, state.rounds, state.round),
        _counts(len(table.deck), state.turns_taken),
        _turn(state.phase, state.turn_seat, state.extra_turns, *state.actors, *state.waiting),
        _lay_out(table, table.street, 0, viewer, sees_all),
        # Every card's number fits in one byte, so a packed list of them is just those bytes.
        _DISCARDS[len(table.pile)],
        bytes(table.pile),
    ]
    if state.resolving:
        parts.append(_resolving(state.resolving, state.resolving_position))
    if state.showdown is not None:
        parts.append(state.showdown.view_part)
    if table.reshuffled:
        parts += _RESHUFFLED[len(table.reshuffled)], bytes(sorted(table.reshuffled))
    for seat, hand in enumerate(table.hands):
        sees = sees_all or seat == viewer
        rest = _points(state.points[seat])
        if table.reshuffled:
            rest += _reshuffled_held(table, seat)
        if holster := table.holsters[seat]:
            rest += _lay_out(table, holster, HOLSTER_START[seat], viewer, sees)
        cards = bytes(hand) if sees else b"\0" * len(hand)
        parts += _before_hand(len(hand), len(rest)), cards, rest
    return b"".join(parts)


def _lay_out(table: Table, cards: list[int], place: int, viewer: int, sees: bool) -> bytes:
    """Main Street or a holster, which begins at `place`. `sees` is for its face-down cards."""
    hidden, on_street = table.hidden >> place & STREET, not place
    if not table.predating and table.seen.keys().isdisjoint(cards):
        return b"".join(map(getitem, _unremembered(hidden, sees, on_street), cards))
    memory = TURNED_DOWN | 1 << viewer if viewer >= 0 else TURNED_DOWN
    parts = b""
    for card in cards:
        seen_by, face_up = table.seen.get(card, 0), not hidden & 1
        known = face_up or sees or seen_by & memory
        predates = not face_up and card in table.predating
        parts += _table_card(card if known else 0, face_up, seen_by, on_street, predates)
        hidden >>= 1
    return parts


def _reshuffled_held(table: Table, seat: int) -> bytes:
    hidden = table.hidden >> HOLSTER_START[seat]
    face_down = [card for at, card in enumerate(table.holsters[seat]) if hidden >> at & 1]
    held = len(table.reshuffled.intersection(table.hands[seat] + face_down))
    return View.Seat(reshuffled_held=held).SerializeToString()


@cache
def _unremembered(hidden: int, sees: bool, on_street: bool) -> list[list[bytes]]:
    """By position and then by card, how one looks that nobody has peeked at or turned down."""
    return [_looks(not hidden >> position & 1, sees, on_street) for position in range(STREET_SIZE)]


@cache
def _looks(face_up: bool, sees: bool, on_street: bool) -> list[bytes]:
    shown = face_up or sees
    return [_table_card(card if shown else 0, face_up, 0, on_street) for card in (0, *CARDS)]


@cache
def _table_card(
    card: Card, face_up: bool, seen_by: int, on_street: bool, predates: bool = False
) -> bytes:
    message = View.TableCard(
        card=card,
        face_up=face_up,
        turned_down=bool(seen_by & TURNED_DOWN),
        peeked_by=bits(seen_by & ~TURNED_DOWN),
        predates_reshuffle=predates,
    )
    holder = View(street=[message]) if on_street else View.Seat(holster=[message])
    return holder.SerializeToString()


@lru_cache(maxsize=4096)
def _sitting(viewer: int, rounds: int, round: int) -> bytes:
    seat = viewer if viewer >= 0 else None
    return View(seat=seat, options=Options(rounds=rounds), round=round).SerializeToString()


@cache
def _counts(deck_size: int, turns_taken: int) -> bytes:
    return View(deck_size=deck_size, turns_taken=turns_taken).SerializeToString()


@cache
def _turn(phase: View.Phase.ValueType, turn_seat: int, extra_turns: int, *to_act: int) -> bytes:
    view = View(phase=phase, turn_seat=turn_seat, extra_turns=extra_turns, to_act=to_act)
    return view.SerializeToString()


@cache
def _resolving(card: Card, position: int) -> bytes:
    view = View(resolving=card, resolving_position=None if position == NONE else position)
    return view.SerializeToString()


@lru_cache(maxsize=4096)
def _points(points: int) -> bytes:
    return View.Seat(points=points).SerializeToString()


@cache
def _before_hand(cards: int, rest: int) -> bytes:
    """What opens a seat whose hand has this many cards, and is followed by this many bytes."""
    hand = FieldPrefix(View.Seat.HAND_FIELD_NUMBER)[cards]
    return _SEATS[len(hand) + cards + rest] + hand
