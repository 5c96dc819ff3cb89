"""What each viewer sees of the table."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from sixgun.games.quickdraw import _moves as moves
from sixgun.games.quickdraw._data import BUTTERFINGERS, GUNSLINGERS, ActionCard
from sixgun.games.quickdraw._dice import NUMBERS, faces_of
from sixgun.games.quickdraw._seat import UNSEALED, Seat
from sixgun.games.story import EVERYTHING
from sixgun.v1.quickdraw_pb2 import QuickdrawAction as Action
from sixgun.v1.quickdraw_pb2 import QuickdrawView as View

if TYPE_CHECKING:
    from sixgun.games.quickdraw._table import Table


class Outcome(NamedTuple):
    winner: int | None
    fallen: int
    shown: int
    locked: int


STANDOFF = Outcome(None, 0, 0, 0)

_PICK, _DUEL, _OVER = View.PHASE_PICK, View.PHASE_DUEL, View.PHASE_OVER
_REMEMBERED = 4096


def build_view(table: "Table", viewer: int) -> View:
    a, b = table.seats
    view = View.FromString(_between_duels(table.duel, table.last_duel))
    if viewer >= 0:
        view.seat = viewer
    view.options.CopyFrom(table.options)
    view.elapsed, view.limit = table.elapsed, table.limit
    if not table.actors:
        view.phase = _OVER
    else:
        view.phase = _DUEL if a.out and b.out else _PICK
    for seat, move in table.pending:
        view.pending.append(play(seat, move))
    add = view.seats.add
    _show_seat(add(), a, viewer)
    _show_seat(add(), b, viewer)
    return view


def _show_seat(side: View.Seat, seat: Seat, viewer: int) -> None:
    known = viewer in (seat.number, EVERYTHING)
    side.MergeFromString(
        _holdings(seat.out, seat.reserve, seat.dead, seat.cards, seat.played, known)
        + _locks(seat.locked)
    )
    side.asked, side.wait, side.fan = seat.asked, seat.wait, seat.fan
    if seat.shown:
        side.faces.extend(faces_of(seat.shown))
    if seat.rerolled:
        side.MergeFromString(_reroll(seat.rerolled, seat.before, seat.fanned, seat.open_to_call))
    if viewer == seat.number and seat.sealed != UNSEALED:
        side.sealed.CopyFrom(_actions()[seat.sealed])


# Parsing a part that was built before is several times quicker than building it again.


@lru_cache(_REMEMBERED)
def _between_duels(duel: int, last_duel: Outcome | None) -> bytes:
    return View(duel=duel, last_duel=last_duel and outcome(last_duel)).SerializeToString()


@lru_cache(_REMEMBERED)
def _holdings(
    out: int,
    reserve: tuple[int, ...],
    dead: tuple[int, ...],
    cards: tuple[ActionCard, ...],
    played: tuple[ActionCard, ...],
    known: bool,
) -> bytes:
    return View.Seat(
        out=gunslinger(out) if out else None,
        reserve=gunslingers(reserve, known),
        dead=gunslingers(dead, True),
        cards=action_cards(cards, known),
        played=played,
        gunslingers_left=len(reserve) + (out > 0),
    ).SerializeToString()


@cache
def _locks(dice: int) -> bytes:
    return View.Seat(locked=NUMBERS[dice]).SerializeToString()


@lru_cache(_REMEMBERED)
def _reroll(dice: int, before: int, fanned: bool, open_to_call: bool) -> bytes:
    faces = faces_of(before, dice)
    reroll = View.Reroll(dice=NUMBERS[dice], before=faces, fanned=fanned, open_to_call=open_to_call)
    return View.Seat(last_reroll=reroll).SerializeToString()


@cache
def _actions() -> list[Action]:
    return list(moves.all_actions())


@cache
def gunslinger(number: int) -> View.Gunslinger:
    """Shared, so only for copying into another message. Number 0 is one that is not known."""
    return View.Gunslinger(number=number, hand=GUNSLINGERS.get(number))


def gunslingers(numbers: tuple[int, ...], known: bool) -> list[View.Gunslinger]:
    return [gunslinger(number if known else 0) for number in numbers]


def action_cards(cards: tuple[ActionCard, ...], known: bool) -> tuple[ActionCard, ...]:
    return cards if known else (View.ACTION_CARD_UNSPECIFIED,) * len(cards)


def play(seat: int, move: int) -> View.Play:
    card = moves.card_of(move)
    die = move - moves.PLAY_BUTTERFINGERS if card == BUTTERFINGERS else None
    return View.Play(seat=seat, card=card, die=die)


def outcome(duel: Outcome) -> View.Outcome:
    if duel.winner is None:
        return View.Outcome()
    shot = faces_of(duel.shown, duel.locked)
    return View.Outcome(winner=duel.winner, fallen=gunslinger(duel.fallen), shot=shot)
