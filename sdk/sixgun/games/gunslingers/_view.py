"""What one viewer knows of a state.

Building a nested message costs far more than parsing one, and parsing messages end to end merges
them. So the parts that recur are serialised once and kept.
"""

from __future__ import annotations

from functools import cache, lru_cache
from typing import TYPE_CHECKING

from sixgun._wire import nested
from sixgun.cards import Card
from sixgun.games.gunslingers._moves import NONE
from sixgun.games.gunslingers._tables import CARDS, HOLSTER_START, TURNED_DOWN, Options, View, bits
from sixgun.games.story import EVERYTHING, PUBLIC

if TYPE_CHECKING:
    from sixgun.games.gunslingers._state import GunslingersState

_SEATS, _DISCARDS = View.SEATS_FIELD_NUMBER, View.DISCARDS_FIELD_NUMBER
_HAND = View.Seat.HAND_FIELD_NUMBER


def build_view(state: GunslingersState, viewer: int) -> View:
    if not (0 <= viewer < state.seats or viewer in (PUBLIC, EVERYTHING)):
        raise ValueError(f"a table of {state.seats} has no seat {viewer}")
    table = state.table
    hidden, seen = table.hidden, table.seen
    sees_all = viewer == EVERYTHING
    memory = TURNED_DOWN | 1 << viewer if viewer >= 0 else TURNED_DOWN

    def lay_out(cards: list[int], place: int, sees: bool, on_street: bool) -> bytes:
        face_up, unknown = _PLAIN[on_street]
        parts, down = b"", hidden >> place
        for card in cards:
            if not down & 1:
                parts += face_up[card]
            elif sees or card in seen:
                seen_by = seen.get(card, 0)
                parts += _table_card(
                    card if sees or seen_by & memory else 0, False, seen_by, on_street
                )
            else:
                parts += unknown
            down >>= 1
        return parts

    parts = [
        _sitting(viewer, state.rounds, state.round),
        _counts(len(table.deck), state.turns_taken),
        _turn(state.phase, state.turn_seat, state.extra_turns, *state.actors, *state.waiting),
        lay_out(table.street, 0, sees_all, True),
        # Every card's number fits in one byte, so a packed list of them is just those bytes.
        nested(bytes(table.pile), _DISCARDS),
    ]
    if state.resolving:
        parts.append(_resolving(state.resolving, state.resolving_position))
    if state.showdown is not None:
        parts.append(state.showdown.view_part)
    for seat, hand in enumerate(table.hands):
        sees = sees_all or seat == viewer
        held = nested(bytes(hand) if sees else b"\0" * len(hand), _HAND)
        holster = lay_out(table.holsters[seat], HOLSTER_START[seat], sees, False)
        parts.append(nested(held + holster + _points(state.points[seat]), _SEATS))
    return View.FromString(b"".join(parts))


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


# In a holster and on Main Street: each card face up, and a face-down one that nobody has seen.
_PLAIN = [
    (
        [_table_card(card, True, 0, on_street) for card in (0, *CARDS)],
        _table_card(0, False, 0, on_street),
    )
    for on_street in (False, True)
]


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
