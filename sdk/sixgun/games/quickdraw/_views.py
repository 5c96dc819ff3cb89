"""What each viewer sees of the table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Final

from sixgun.games._event_forms import EVERYTHING
from sixgun.games.quickdraw import _moves as moves
from sixgun.games.quickdraw._data import BUTTERFINGERS, GUNSLINGERS, ActionCard
from sixgun.games.quickdraw._dice import ALL_DICE, NUMBERS, faces_of
from sixgun.games.quickdraw._seat import UNSEALED, Seat
from sixgun.support.native import i64, mypyc_attr
from sixgun.v1 import _encode_quickdraw as encode
from sixgun.v1.quickdraw_pb2 import QuickdrawView as View

if TYPE_CHECKING:
    from sixgun.games.quickdraw._table import Table


@mypyc_attr(serializable=True)
class Outcome:
    """How a duel ended. It never changes, so copies of a table share it."""

    __slots__ = ("fallen", "locked", "shown", "winner")

    def __init__(self, winner: int | None, fallen: int, shown: int, locked: int) -> None:
        self.winner = winner
        self.fallen = fallen
        self.shown = shown
        self.locked = locked

    def encoded(self) -> bytes:
        if self.winner is None:
            return b""
        shot = faces_of(self.shown, self.locked)
        return encode.view_outcome(self.winner, GUNSLINGER[self.fallen], shot)


STANDOFF: Final = Outcome(None, 0, 0, 0)
GUNSLINGER: Final = [b"", *[encode.view_gunslinger(n, hand) for n, hand in GUNSLINGERS.items()]]
"""Each gunslinger's message, by its number. Number 0 is one that is not known."""

_PICK: Final = View.PHASE_PICK
_DUEL: Final = View.PHASE_DUEL
_OVER: Final = View.PHASE_OVER
_ACTIONS: Final = [action.SerializeToString() for action in moves.all_actions()]


def encode_view(table: Table, viewer: i64) -> bytes:
    a, b = table.seats
    return encode.view(
        seat=viewer if viewer >= 0 else None,
        options=table.options.SerializeToString(),
        seats=[_seat(a, viewer), _seat(b, viewer)],
        phase=_OVER if not table.actors else _DUEL if a.out and b.out else _PICK,
        duel=table.duel,
        elapsed=table.elapsed,
        limit=table.limit,
        pending=[play(seat, move) for seat, move in table.pending] if table.pending else (),
        last_duel=None if table.last_duel is None else table.last_duel.encoded(),
    )


def _seat(seat: Seat, viewer: i64) -> bytes:
    known = viewer in (seat.number, EVERYTHING)
    sealed = viewer == seat.number and seat.sealed != UNSEALED
    return encode.view_seat(
        faces=faces_of(seat.shown, ALL_DICE) if seat.shown else (),
        locked=NUMBERS[seat.locked],
        out=GUNSLINGER[seat.out] if seat.out else None,
        reserve=gunslingers(seat.reserve, known),
        dead=gunslingers(seat.dead, True),
        cards=action_cards(seat.cards, known),
        played=seat.played,
        wait=seat.wait,
        fan=seat.fan,
        last_reroll=_last_reroll(seat) if seat.rerolled else None,
        asked=seat.asked,
        sealed=_ACTIONS[seat.sealed] if sealed else None,
        gunslingers_left=seat.gunslingers_left(),
    )


def _last_reroll(seat: Seat) -> bytes:
    before = faces_of(seat.before, seat.rerolled)
    return encode.view_reroll(NUMBERS[seat.rerolled], before, seat.fanned, seat.open_to_call)


def gunslingers(numbers: tuple[int, ...], known: bool) -> list[bytes]:
    return [GUNSLINGER[number] for number in numbers] if known else [GUNSLINGER[0]] * len(numbers)


def action_cards(cards: tuple[ActionCard, ...], known: bool) -> Sequence[int]:
    return cards if known else [0] * len(cards)


def play(seat: int, move: int) -> bytes:
    card = moves.card_of(move)
    die = move - moves.PLAY_BUTTERFINGERS if card == BUTTERFINGERS else None
    return encode.view_play(seat, card, die)
