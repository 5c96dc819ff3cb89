"""The `beats` pace: both seats choose in step, and answers are sealed until both are in."""

from typing import ClassVar

from sixgun.games.quickdraw import _events as events
from sixgun.games.quickdraw._moves import CALL_FOUL, LOCK, PLAY_HEAD_START, REROLL
from sixgun.games.quickdraw._seat import NOTHING, TO_CALL, TO_DUCK, TO_LOCK, TO_MOVE
from sixgun.games.quickdraw._table import Table
from sixgun.games.quickdraw._views import STANDOFF
from sixgun.support.native import i64


class Beats(Table):
    __slots__ = ()

    limit: ClassVar[int] = 1000

    def _apply(self, seat: i64, move: i64) -> None:
        mine = self.seats[seat]
        if not self.seal(mine, move):
            return
        asked = mine.asked
        if asked == TO_MOVE:
            self._reveal_moves()
        elif asked == TO_LOCK:
            self._reveal_locks()
        elif asked == TO_CALL:
            self._reveal_calls()
        elif asked == TO_DUCK:
            self._answer_card(mine, move)
        else:
            self._reveal_picks()

    def _race(self) -> None:
        a, b = self.seats
        if a.open_to_call or b.open_to_call:
            self.ask(TO_CALL if b.open_to_call else NOTHING, TO_CALL if a.open_to_call else NOTHING)
            return
        if a.wait and b.wait:
            self._cancel_waits()
        faces = a.tables.faces
        a_locks = not a.wait and a.shown & a.wanted & ~faces[a.locked]
        b_locks = not b.wait and b.shown & b.wanted & ~faces[b.locked]
        if a_locks or b_locks:
            self.ask(TO_LOCK if a_locks else NOTHING, TO_LOCK if b_locks else NOTHING)
        else:
            self._ask_for_moves()

    def _ask_for_moves(self) -> None:
        a, b = self.seats
        self.ask(NOTHING if a.wait else TO_MOVE, NOTHING if b.wait else TO_MOVE)

    def _reveal_calls(self) -> None:
        a, b = self.seats
        for caller, accused in (a, b), (b, a):
            if caller.sealed == CALL_FOUL:
                self._call_foul(caller, accused)
            elif caller.asked:
                accused.open_to_call = False
                if self.story is not None:
                    self.story.tell(events.let_go(caller))
        self._race()

    def _reveal_locks(self) -> None:
        complete = []
        for seat in self.seats:
            if seat.asked:
                self._lock(seat, seat.sealed - LOCK)
                if seat.is_complete():
                    complete.append(seat)
        if not complete:
            self._ask_for_moves()
            return
        if len(complete) == 1:
            self._bang(complete[0])
        else:
            self._standoff()
        self._end_beat()

    def _standoff(self) -> None:
        self.last_duel = STANDOFF
        if self.story is not None:
            self.story.tell(events.duel_ended(STANDOFF, self.tables))
        self._begin_duel()

    def _reveal_moves(self) -> None:
        a, b = self.seats
        if a.sealed >= PLAY_HEAD_START or b.sealed >= PLAY_HEAD_START:
            for seat in a, b:
                if seat.sealed >= PLAY_HEAD_START:
                    self._play_card(seat, seat.sealed)
            self._settle_cards()
            return
        for seat in a, b:
            if seat.wait:
                seat.wait -= 1
            else:
                self._reroll(seat, seat.sealed - REROLL)
        self._end_beat()

    def _cards_settled(self) -> None:
        self._end_beat()

    def _end_beat(self) -> None:
        self.elapsed += 1
        self._go_on()
