"""What one viewer knows of a state.

Building a nested message costs far more than parsing one, and parsing messages end to end merges
them. So the parts that recur are serialised once and kept.
"""

from __future__ import annotations

from functools import cache, lru_cache
from typing import TYPE_CHECKING, cast

from sixgun.cards import Card
from sixgun.games.gunslingers._moves import NONE
from sixgun.games.gunslingers._tables import HOLSTER_START, TURNED_DOWN, Options, View, bits
from sixgun.games.story import EVERYTHING, PUBLIC

if TYPE_CHECKING:
    from sixgun.games.gunslingers._state import GunslingersState


def build_view(state: GunslingersState, viewer: int) -> View:
    if not (0 <= viewer < state.seats or viewer in (PUBLIC, EVERYTHING)):
        raise ValueError(f"a table of {state.seats} has no seat {viewer}")
    table = state.table
    hidden, seen = table.hidden, table.seen
    sees_all = viewer == EVERYTHING
    memory = TURNED_DOWN | 1 << viewer if viewer >= 0 else TURNED_DOWN

    def lay_out(cards: list[int], place: int, sees: bool) -> bytes:
        parts = b""
        for card in cards:
            seen_by = seen.get(card, 0)
            face_up = not hidden >> place & 1
            known = face_up or sees or seen_by & memory
            parts += _table_card(card if known else 0, face_up, seen_by, cards is table.street)
            place += 1
        return parts

    view = View(
        discards=cast("list[Card]", table.pile),
        deck_size=len(table.deck),
        round=state.round,
        turns_taken=state.turns_taken,
    )
    view.MergeFromString(
        _sitting(viewer, state.rounds)
        + _turn(state.phase, state.turn_seat, state.extra_turns, *state.actors, *state.waiting)
        + _resolving(state.resolving, state.resolving_position)
        + lay_out(table.street, 0, sees_all)
        + (b"" if state.showdown is None else state.showdown.view_part)
    )
    add_seat = view.seats.add
    for seat, hand in enumerate(table.hands):
        sees = sees_all or seat == viewer
        holster = lay_out(table.holsters[seat], HOLSTER_START[seat], sees)
        if sees:
            add_seat(hand=hand, points=state.points[seat]).MergeFromString(holster)
        else:
            add_seat().MergeFromString(_other_seat(len(hand), state.points[seat]) + holster)
    return view


@cache
def _table_card(card: Card, face_up: bool, seen_by: int, on_street: bool) -> bytes:
    message = View.TableCard(
        card=card,
        face_up=face_up,
        turned_down=bool(seen_by & TURNED_DOWN),
        peeked_by=bits(seen_by & ~TURNED_DOWN),
    )
    holder = View(street=[message]) if on_street else View.Seat(holster=[message])
    return holder.SerializeToString()


@cache
def _sitting(viewer: int, rounds: int) -> bytes:
    seat = viewer if viewer >= 0 else None
    return View(seat=seat, options=Options(rounds=rounds)).SerializeToString()


@cache
def _turn(phase: View.Phase.ValueType, turn_seat: int, extra_turns: int, *to_act: int) -> bytes:
    view = View(phase=phase, turn_seat=turn_seat, extra_turns=extra_turns, to_act=to_act)
    return view.SerializeToString()


@cache
def _resolving(card: Card, position: int) -> bytes:
    view = View(resolving=card, resolving_position=None if position == NONE else position)
    return view.SerializeToString()


@lru_cache(maxsize=4096)
def _other_seat(hand_size: int, points: int) -> bytes:
    return View.Seat(hand=cast("list[Card]", [0] * hand_size), points=points).SerializeToString()
