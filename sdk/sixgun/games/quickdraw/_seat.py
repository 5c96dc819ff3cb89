"""One side of the table."""

from typing import Final, TypeAlias

from sixgun.games.chance import Stream
from sixgun.games.quickdraw._data import ActionCard
from sixgun.games.quickdraw._dice import CardTables
from sixgun.games.quickdraw._moves import Moves
from sixgun.support.native import i64, mypyc_attr
from sixgun.v1.quickdraw_pb2 import QuickdrawView as View

Question: TypeAlias = View.Question.ValueType

NOTHING: Final = View.QUESTION_UNSPECIFIED
TO_PICK: Final = View.QUESTION_PICK
TO_LOCK: Final = View.QUESTION_LOCK
TO_MOVE: Final = View.QUESTION_MOVE
TO_DUCK: Final = View.QUESTION_DUCK
TO_CALL: Final = View.QUESTION_CALL

UNSEALED: Final = -1


@mypyc_attr(serializable=True)
class Seat:
    """Dice and faces are the masks of `_dice`. Only `luck` is changed in place."""

    __slots__ = (
        "asked",
        "before",
        "cards",
        "dead",
        "fan",
        "fanned",
        "locked",
        "luck",
        "moves",
        "needed",
        "number",
        "open_to_call",
        "out",
        "played",
        "rerolled",
        "reserve",
        "sealed",
        "shown",
        "tables",
        "wait",
        "wanted",
    )

    def __init__(self, number: int, tables: CardTables) -> None:
        self.number = number
        self.tables = tables
        self.luck: Stream  # each duel brings its own

        self.reserve: tuple[int, ...] = ()
        self.out = 0
        self.dead: tuple[int, ...] = ()
        self.cards: tuple[ActionCard, ...] = ()
        self.played: tuple[ActionCard, ...] = ()

        self.asked: Question = NOTHING
        self.moves: Moves = ()
        self.sealed: int = UNSEALED

        # The target: the faces that may be locked, and how many locks kill it.
        self.wanted: i64 = 0
        self.needed = 0
        self.clear()

    def clear(self) -> None:
        """Forget all that lasts for one duel."""
        self.shown: i64 = 0
        self.locked = self.wait = 0
        self.fan = False
        # The latest re-roll: its dice, their earlier faces, and whether a Fan covered it.
        self.rerolled = self.before = 0
        self.fanned = self.open_to_call = False

    def aim_at(self, gunslinger: int) -> None:
        self.wanted = self.tables.wanted[gunslinger]
        self.needed = len(self.tables.gunslingers[gunslinger])

    def unlocked_faces(self) -> int:
        return self.shown & ~self.tables.faces[self.locked]

    def showing(self, dice: int) -> list[int]:
        """What each of these dice shows, lowest number first."""
        return self.tables.faces_of(self.shown, dice)

    def showed(self) -> list[int]:
        """What the dice of the latest re-roll showed before it."""
        return self.tables.faces_of(self.before, self.rerolled)

    def is_complete(self) -> bool:
        return self.locked.bit_count() == self.needed

    def gunslingers_left(self) -> int:
        return len(self.reserve) + (self.out > 0)

    def spend(self, card: ActionCard) -> None:
        at = self.cards.index(card)
        self.cards = self.cards[:at] + self.cards[at + 1 :]
        self.played += (card,)

    def copy(self) -> "Seat":
        twin = Seat.__new__(Seat)
        twin.number, twin.tables = self.number, self.tables
        if self.shown:
            twin.luck = self.luck.copy()
        twin.reserve, twin.out, twin.dead = self.reserve, self.out, self.dead
        twin.cards, twin.played = self.cards, self.played
        twin.asked, twin.moves, twin.sealed = self.asked, self.moves, self.sealed
        twin.wanted, twin.needed = self.wanted, self.needed
        twin.shown, twin.locked = self.shown, self.locked
        twin.wait, twin.fan = self.wait, self.fan
        twin.rerolled, twin.before = self.rerolled, self.before
        twin.fanned, twin.open_to_call = self.fanned, self.open_to_call
        return twin
