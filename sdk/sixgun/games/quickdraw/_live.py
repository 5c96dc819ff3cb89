"""The `live` pace: neither seat waits for the other's answer, and an action counts on arrival.

A seat's turn stays open while its opponent locks, rolls or calls wrongly, none of which takes a
legal move away from it. All that could do so withdraws the turn.
"""

from typing import ClassVar

from sixgun.games.quickdraw._moves import CALL_FOUL, LOCK, PLAY_HEAD_START, REROLL
from sixgun.games.quickdraw._seat import NOTHING, TO_DUCK, TO_LOCK, TO_MOVE, Question, Seat
from sixgun.games.quickdraw._table import Table
from sixgun.support.native import i64


class Live(Table):
    __slots__ = ()

    limit: ClassVar[int] = 2000

    def _apply(self, seat: i64, move: i64) -> None:
        mine, rival = self.seats[seat], self.seats[1 - seat]
        if mine.asked == TO_MOVE:
            self._make_move(mine, rival, move)
        elif mine.asked == TO_LOCK:
            self._make_lock(mine, rival, move - LOCK)
        elif mine.asked == TO_DUCK:
            self._answer_card(mine, move)
        elif self.seal(mine, move):
            self._reveal_picks()

    def _race(self) -> None:
        self._cancel_waits()
        a, b = self.seats
        self.ask(_first_step(a), _first_step(b))

    def _make_lock(self, seat: Seat, rival: Seat, dice: int) -> None:
        self._lock(seat, dice)
        if seat.is_complete():
            self._withdraw(rival)
            self._bang(seat)
            self._go_on()
        else:
            seat.asked = TO_MOVE
            self._keep_asking()

    def _make_move(self, seat: Seat, rival: Seat, move: int) -> None:
        self.elapsed += 1
        if move < PLAY_HEAD_START:
            self._reroll(seat, move - REROLL)
            rival.wait = max(0, rival.wait - 1)
            self._carry_on(seat, rival)
        elif move != CALL_FOUL:
            self._withdraw(rival)
            self._play_card(seat, move)
            self._settle_cards()
        elif self._call_foul(seat, rival):
            self._withdraw(rival)
            self._go_on()
        else:
            self._cancel_waits()
            self._carry_on(seat, rival)

    def _carry_on(self, seat: Seat, rival: Seat) -> None:
        """After a Move that leaves the rival's turn open."""
        if self.elapsed >= self.limit:
            self._go_on()
            return
        seat.asked = _first_step(seat)
        rival.asked = rival.asked or _first_step(rival)
        self._keep_asking()

    def _keep_asking(self) -> None:
        a, b = self.seats
        self.ask(a.asked, b.asked)

    def _cards_settled(self) -> None:
        self._go_on()

    def _withdraw(self, seat: Seat) -> None:
        if self.story is not None:
            self.story.withdraw(seat.number)


def _first_step(seat: Seat) -> Question:
    if seat.wait:
        return NOTHING
    return TO_LOCK if seat.unlocked_faces() & seat.wanted else TO_MOVE
