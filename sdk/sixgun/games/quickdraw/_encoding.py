"""A view as numbers, for learning: the table, then the viewer's side, then the opponent's."""

from collections.abc import Iterable

from sixgun.games.game import Feature, feature_starts
from sixgun.games.quickdraw._aids import helpful_faces, is_foul, locks_needed
from sixgun.games.quickdraw._data import HAND_SIZE
from sixgun.v1.quickdraw_pb2 import QuickdrawOptions as Options
from sixgun.v1.quickdraw_pb2 import QuickdrawView as View

LONGEST_WAIT = 8

_TABLE = (
    Feature("seat", 1, "1 for seat 1, whose card resolves second"),
    Feature("options", 3, "live pace; fouls called; action cards"),
    Feature("elapsed", 1, "beats or Moves so far, over the limit"),
)
_SIDE = (
    Feature("faces", 54, "the cards showing, at card - 1"),
    Feature("locked", 9, "by die"),
    Feature("lockable", 9, "by die: unlocked, and showing a face that may be locked"),
    Feature("helpful", 9, "by die: if unlocked, its faces that may be locked, over 2"),
    Feature("needed", 1, "locks still needed, over 5"),
    Feature("out", 12, "the gunslinger that is out, at number - 1"),
    Feature("reserve", 12, "the gunslingers known to be in reserve"),
    Feature("dead", 12, "the dead gunslingers"),
    Feature("left", 1, "gunslingers left, over 3"),
    Feature("cards", 5, "cards held, over 3: unknown, Head Start, Butterfingers, Fan, Duck"),
    Feature("played", 4, "cards played, over 3: Head Start, Butterfingers, Fan, Duck"),
    Feature("pending", 3, "its unresolved card: Head Start, Butterfingers, Fan"),
    Feature("pending_die", 9, "the die that its unresolved Butterfingers names"),
    Feature("wait", 1, f"its wait, up to {LONGEST_WAIT}, over {LONGEST_WAIT}"),
    Feature("fan", 1, "a Fan is active"),
    Feature("before", 54, "the earlier faces of its last re-roll, at card - 1"),
    Feature("reroll", 3, "that re-roll was fanned; is open to a call; was a foul"),
    Feature("asked", 5, "its question: pick, lock, move, duck, call"),
)
LAYOUT = _TABLE + tuple(
    Feature(f"{whose}_{name}", size, meaning)
    for whose in ("my", "their")
    for name, size, meaning in _SIDE
)
START = feature_starts(LAYOUT)


def encode(view: View) -> list[float]:
    options = view.options
    return [
        float(view.seat),
        float(options.pace == Options.PACE_LIVE),
        float(options.fouls == Options.FOULS_CALLED),
        float(options.action_cards),
        view.elapsed / view.limit,
        *_side(view, view.seat),
        *_side(view, 1 - view.seat),
    ]


def _side(view: View, seat: int) -> list[float]:
    side = view.seats[seat]
    helpful = helpful_faces(view, seat)
    pending = [play for play in view.pending if play.seat == seat]
    reroll = side.last_reroll
    cards, played = list(side.cards), list(side.played)
    return [
        *_marks(54, side.faces, first=1),
        *_marks(9, side.locked, first=0),
        *_marks(9, (d for d, face in enumerate(side.faces) if face in helpful.get(d, ())), first=0),
        *(min(len(helpful.get(die, ())), 2) / 2 for die in range(9)),
        locks_needed(view, seat) / 5,
        *_marks(12, [side.out.number], first=1),
        *_marks(12, (one.number for one in side.reserve), first=1),
        *_marks(12, (one.number for one in side.dead), first=1),
        side.gunslingers_left / HAND_SIZE,
        *(cards.count(card) / HAND_SIZE for card in View.ActionCard.values()),
        *(played.count(card) / HAND_SIZE for card in View.ActionCard.values()[1:]),
        *_marks(3, (play.card for play in pending), first=1),
        *_marks(9, (play.die for play in pending if play.HasField("die")), first=0),
        min(side.wait, LONGEST_WAIT) / LONGEST_WAIT,
        float(side.fan),
        *_marks(54, reroll.before, first=1),
        float(reroll.fanned),
        float(reroll.open_to_call),
        float(is_foul(reroll)),
        *_marks(5, [side.asked], first=1),
    ]


def _marks(size: int, values: Iterable[int], *, first: int) -> list[float]:
    """A 1 for each value. Where values run from 1, a 0 is unknown or absent, and marks nothing.

    Nor does a value past the last, which only a newer server would send.
    """
    marks = [0.0] * size
    for value in values:
        if first <= value < first + size:
            marks[value - first] = 1.0
    return marks
