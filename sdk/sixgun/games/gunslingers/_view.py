"""What one viewer knows of a state."""

from typing import Final

from sixgun.games._event_forms import EVERYTHING, PUBLIC
from sixgun.games.gunslingers._data import CARDS, HOLSTER_START, TURNED_DOWN, bits
from sixgun.games.gunslingers._match import MatchState
from sixgun.games.gunslingers._moves import NONE
from sixgun.games.gunslingers._table import Table
from sixgun.support.native import i64
from sixgun.v1 import _encode_gunslingers as encode

# Most cards on the table look like one of these. Card 0 is one that the viewer does not know.
_FACE_UP: Final = [encode.view_table_card(card, face_up=True) for card in (0, *CARDS)]
_FACE_DOWN: Final = [encode.view_table_card(card, face_up=False) for card in (0, *CARDS)]


def encode_view(state: MatchState, viewer: i64) -> bytes:
    if not (0 <= viewer < state.seats or viewer in (PUBLIC, EVERYTHING)):
        raise ValueError(f"a table of {state.seats} has no seat {viewer}")
    table = state.table
    return encode.view(
        seat=viewer if viewer >= 0 else None,
        options=encode.options(state.rounds),
        seats=[_seat(state, seat, viewer) for seat in range(state.seats)],
        street=_row(table, table.street, 0, viewer, viewer == EVERYTHING),
        discards=table.pile,
        deck_size=len(table.deck),
        round=state.round,
        turns_taken=state.turns_taken,
        phase=state.phase,
        turn_seat=state.turn_seat,
        to_act=[*state.actors, *state.waiting] if state.waiting else state.actors,
        extra_turns=state.extra_turns,
        resolving=state.resolving,
        resolving_position=None if state.resolving_position == NONE else state.resolving_position,
        last_showdown=None if state.showdown is None else state.showdown.encoded(),
        reshuffled=sorted(table.reshuffled) if table.reshuffled else (),
    )


def _seat(state: MatchState, seat: i64, viewer: i64) -> bytes:
    table = state.table
    hand, holster, own = table.hands[seat], table.holsters[seat], viewer in (seat, EVERYTHING)
    return encode.view_seat(
        hand if own else [0] * len(hand),
        _row(table, holster, HOLSTER_START[seat], viewer, own) if holster else (),
        state.points[seat],
        _reshuffled_held(table, seat) if table.reshuffled else 0,
    )


def _row(table: Table, cards: list[int], start: i64, viewer: i64, sees_all: bool) -> list[bytes]:
    """Encode Main Street or a holster, whose first place is `start`."""
    hidden = table.hidden >> start
    row = []
    for card in cards:
        if not hidden & 1:
            row.append(_FACE_UP[card])
        elif card in table.seen or table.predating:
            row.append(_remembered(table, card, viewer, sees_all))
        else:
            row.append(_FACE_DOWN[card if sees_all else 0])
        hidden >>= 1
    return row


def _remembered(table: Table, card: int, viewer: i64, sees_all: bool) -> bytes:
    """Encode a face-down card that someone may have seen, or that may predate a reshuffle."""
    seen_by: i64 = table.seen.get(card, 0)
    turned_down = seen_by & TURNED_DOWN != 0
    known = sees_all or turned_down or (viewer >= 0 and seen_by >> viewer & 1 != 0)
    peeked_by = bits(seen_by & ~TURNED_DOWN) if seen_by else ()
    predates = card in table.predating
    return encode.view_table_card(card if known else 0, False, turned_down, peeked_by, predates)


def _reshuffled_held(table: Table, seat: i64) -> int:
    hidden = table.hidden >> HOLSTER_START[seat]
    face_down = [card for at, card in enumerate(table.holsters[seat]) if hidden >> at & 1]
    return len(table.reshuffled.intersection(table.hands[seat] + face_down))
