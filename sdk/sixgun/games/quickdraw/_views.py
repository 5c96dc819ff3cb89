"""The parts of a view, as each viewer sees them."""

from collections.abc import Sequence
from typing import Final

from sixgun.games._event_forms import EVERYTHING
from sixgun.games.quickdraw import _moves as moves
from sixgun.games.quickdraw._data import BUTTERFINGERS, ActionCard
from sixgun.games.quickdraw._dice import ALL_DICE, NUMBERS, CardTables
from sixgun.games.quickdraw._seat import UNSEALED, Seat
from sixgun.support.native import i64, mypyc_attr
from sixgun.v1 import _encode_quickdraw as encode


@mypyc_attr(serializable=True)
class Outcome:
    """How a duel ended. It never changes, so copies of a table share it."""

    __slots__ = ("fallen", "locked", "shown", "winner")

    def __init__(self, winner: int | None, fallen: int, shown: int, locked: int) -> None:
        self.winner = winner
        self.fallen = fallen
        self.shown = shown
        self.locked = locked

    def encoded(self, tables: CardTables) -> bytes:
        if self.winner is None:
            return b""
        shot = tables.faces_of(self.shown, self.locked)
        return encode.view_outcome(self.winner, tables.encoded_gunslingers[self.fallen], shot)


STANDOFF: Final = Outcome(None, 0, 0, 0)
_ACTIONS: Final = [action.SerializeToString() for action in moves.all_actions()]


def side(seat: Seat, viewer: i64) -> bytes:
    known = viewer in (seat.number, EVERYTHING)
    sealed = viewer == seat.number and seat.sealed != UNSEALED
    return encode.view_seat(
        faces=seat.showing(ALL_DICE) if seat.shown else (),
        locked=NUMBERS[seat.locked],
        out=seat.tables.encoded_gunslingers[seat.out] if seat.out else None,
        reserve=gunslingers(seat.tables, seat.reserve, known),
        dead=gunslingers(seat.tables, seat.dead, True),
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
    before = seat.showed()
    return encode.view_reroll(NUMBERS[seat.rerolled], before, seat.fanned, seat.open_to_call)


def gunslingers(tables: CardTables, numbers: tuple[int, ...], known: bool) -> list[bytes]:
    encoded = tables.encoded_gunslingers
    return [encoded[number] for number in numbers] if known else [encoded[0]] * len(numbers)


def action_cards(cards: tuple[ActionCard, ...], known: bool) -> Sequence[int]:
    return cards if known else [0] * len(cards)


def play(seat: int, move: int) -> bytes:
    card = moves.card_of(move)
    die = move - moves.PLAY_BUTTERFINGERS if card == BUTTERFINGERS else None
    return encode.view_play(seat, card, die)
