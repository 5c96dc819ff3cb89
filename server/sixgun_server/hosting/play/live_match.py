"""One match in play: the referee, its journal rows, its seats' clocks and what they are told."""

from collections.abc import Callable
from heapq import heappush
from typing import Any

import structlog

from sixgun.engine import OpenTurn, Referee, Step, encode_turn, ending_for, frame
from sixgun.errors import MalformedAction
from sixgun.games import PUBLIC
from sixgun.games.bot import NOTE_LIMIT
from sixgun.v1.log_pb2 import LogRecord, MatchResult, Note, Notes
from sixgun.v1.match_pb2 import LiveUpdate, MatchSummary
from sixgun.v1.play_service_pb2 import Answer, Refusal, Withdrawal
from sixgun_server.hosting import messages
from sixgun_server.hosting.connections.entrant import Entrant
from sixgun_server.hosting.connections.link import LocalLink
from sixgun_server.hosting.play.tables import Seat, Tables
from sixgun_server.logging_setup import where_raised
from sixgun_server.queues import ClosableQueue
from sixgun_server.store.matches import journal
from sixgun_server.store.matches.archive import Finished, final_summary, live_summary
from sixgun_server.store.matches.journal import Journalled
from sixgun_server.times import wall_ms

log = structlog.get_logger()

_GRACE_CHECK_S = 0.25
_LONGEST_ALARM_S = 60.0


class LiveMatch:
    def __init__(
        self, tables: Tables, referee: Referee, kept: Journalled, entrants: list[Entrant]
    ) -> None:
        self.id = kept.match_id
        self.header = referee.header
        self.kept = kept
        self.began = tables.clock.now()
        self.seats = [Seat(self, number, entrant) for number, entrant in enumerate(entrants)]
        self._tables = tables
        self._referee = referee
        self._start_ms = referee.header.start_time.ToMilliseconds()
        self._spectators: list[ClosableQueue[LiveUpdate]] = []
        tables.live[self.id] = self
        for seat in self.seats:
            seat.entrant.seats[self.id] = seat

    def begin(self) -> None:
        self._keep(journal.SECRET, self.kept.secret)
        for seat in self.seats:
            self.resume(seat)
        step = self._referee.begin()
        step.logged = frame([LogRecord(header=self.header)]) + step.logged
        self._follow(step, 0, None)

    def restart_clocks(self) -> None:
        """For a recovered match, whose open turns are on disk already."""
        for turn in self._referee.turns.values():
            self._ask(self.seats[turn.seat], turn, None, b"", None)

    def resume(self, seat: Seat) -> None:
        """Tell a seat's present stream that the match is on, and what it is asked."""
        link = seat.link = seat.entrant.link
        if link is None:
            return
        then = self._tables.ledger.after_commit
        then(link.tell, messages.start(self.header, seat.number))
        if turn := self._referee.turns.get(seat.number):
            spent_us = self._spent_us(seat) if seat.running is turn else 0
            left_us = max(0, self._referee.allowed_us(seat.number) - spent_us)
            then(link.tell, encode_turn(self.id, self._referee, turn, left_us))

    def answer(self, seat: Seat, link: LocalLink, answer: Answer, read_at: float) -> bool:
        """Says whether the answer was of any use, which a first one to a closed turn counts as."""
        referee, tables, turn_id = self._referee, self._tables, answer.turn_id
        turn = seat.running
        if turn is None or turn.id != turn_id:
            if turn_id != seat.answered_id or not turn_id:
                detail = f"turn {turn_id} is not open"
                tables.refuse(link, self.id, turn_id, Refusal.REASON_STALE, detail)
            first = seat.answered_id < turn_id <= referee.last_turn_id(seat.number)
            seat.answered_id = turn_id if first else seat.answered_id
            return first
        if len(answer.note) > NOTE_LIMIT:
            detail = f"the note is past the limit of {NOTE_LIMIT} characters"
            tables.refuse(link, self.id, turn_id, Refusal.REASON_INVALID, detail)
            return False
        move = None if answer.failed else self._legal_move(seat, link, answer)
        if move is None and not answer.failed:
            return False
        if answer.note:
            note = Note(seat=seat.number, turn_id=turn_id, text=answer.note)
            data = Notes(notes=[note]).SerializeToString()
            self.kept.notes += data
            self._keep(journal.NOTE, data)
        spent_us = self._spent_us(seat)
        tables.metrics.thinking.observe(spent_us / 1e6)
        seat.running, seat.answered_id = None, turn_id
        if move is None:
            tables.metrics.timeouts.inc()
            self._step(lambda at_ms: referee.time_out(seat.number, at_ms, spent_us), read_at)
        else:
            self._step(lambda at_ms: referee.play(seat.number, move, at_ms, spent_us), read_at)
        return True

    def resign(self, seat: Seat) -> bool:
        logged = len(self.kept.log)
        self._step(lambda at_ms: self._referee.resign(seat.number, at_ms), None)
        return len(self.kept.log) > logged

    def void(self, reason: str) -> None:
        at_ms = self._at_ms()
        self._follow(self._referee.void(reason, at_ms), at_ms, None)

    def check_clock(self, seat: Seat, until: float) -> None:
        seat.has_alarm = False
        turn = seat.running
        if turn is None:
            return
        allowed_s = self._referee.allowed_us(seat.number) / 1e6
        if max(seat.asked_at, seat.entrant.grace_until) + allowed_s > until:
            self._set_alarm(seat)
            return
        self._tables.metrics.timeouts.inc()
        self._withdraw(turn, timed_out=True)
        self._step(lambda at_ms: self._referee.time_out(seat.number, at_ms), None)

    def watch(self) -> ClosableQueue[LiveUpdate]:
        updates = ClosableQueue[LiveUpdate]()
        self._spectators = [*(each for each in self._spectators if not each.closed), updates]
        self._tables.ledger.after_commit(updates.put, self._update([], live_summary(self.header)))
        return updates

    def _legal_move(self, seat: Seat, link: LocalLink, answer: Answer) -> int | None:
        game = self._referee.game
        action = getattr(answer.action, game.name)
        try:
            move = game.action_id(action)
        except MalformedAction as error:
            detail = str(error)
        else:
            if move in self._referee.state.legal(seat.number):
                return move
            detail = f'"{game.describe_action(action)}" is not among this turn\'s legal actions'
        self._tables.refuse(link, self.id, answer.turn_id, Refusal.REASON_ILLEGAL, detail)
        return None

    def _step(self, act: Callable[[int], Step], read_at: float | None) -> None:
        at_ms = self._at_ms()
        try:
            self._follow(act(at_ms), at_ms, read_at)
        except Exception as error:
            if self.id not in self._tables.live:
                raise
            log.error("the rules failed", match=self.id, error=where_raised(error))
            self.void("the server failed during this match")

    def _follow(self, step: Step, at_ms: int, read_at: float | None) -> None:
        referee, then = self._referee, self._tables.ledger.after_commit
        data = step.logged
        self.kept.log += data
        if referee.result is not None:
            self._finish(referee.result, step, at_ms)
            return
        if data:
            self._keep(journal.RECORDS, data)
        for turn in step.withdrawn:
            self._withdraw(turn, timed_out=False)
        for turn in step.opened:
            seat = self.seats[turn.seat]
            left_us = referee.allowed_us(turn.seat)
            told = encode_turn(self.id, referee, turn, left_us) if seat.link else b""
            then(self._ask, seat, turn, seat.link, told, read_at)
        # A sealed move has no events, so spectators do not learn that it is in.
        if self._spectators and step.events:
            self._show(self._update(step.events, None))

    def _ask(
        self, seat: Seat, turn: OpenTurn, link: LocalLink | None, told: bytes, read_at: float | None
    ) -> None:
        if link is not None:
            link.tell(told, read_at)
        if self._referee.turns.get(seat.number) is turn:
            seat.running, seat.asked_at = turn, self._tables.clock.now()
            if not seat.has_alarm:
                self._set_alarm(seat)

    def _set_alarm(self, seat: Seat) -> None:
        now = self._tables.clock.now()
        due = seat.asked_at + self._referee.allowed_us(seat.number) / 1e6
        # Grace ends early when its bot returns, so a seat that lives on it is checked often.
        if due <= now and seat.entrant.grace_until > seat.asked_at:
            due = now + _GRACE_CHECK_S
        # The alarm must lie ahead, or the round of alarms that is ringing would never end.
        due = min(max(due, now + 0.001), now + _LONGEST_ALARM_S)
        heappush(self._tables.alarms, (due, self.id, seat.number))
        seat.has_alarm = True

    def _withdraw(self, turn: OpenTurn, timed_out: bool) -> None:
        seat = self.seats[turn.seat]
        seat.running = None
        if seat.link is not None:
            withdrawal = Withdrawal(match_id=self.id, turn_id=turn.id, timed_out=timed_out)
            self._tables.ledger.after_commit(
                seat.link.tell, messages.message(withdrawal=withdrawal)
            )

    def _finish(self, result: MatchResult, step: Step, at_ms: int) -> None:
        referee, kept, ledger = self._referee, self.kept, self._tables.ledger
        del self._tables.live[self.id]
        summary = final_summary(
            self.header,
            result,
            number=ledger.next_number(),
            decisions=referee.decisions,
            at_ms=at_ms,
            reason=step.records[-1].voiding.reason,
        )
        ending = ending_for(kept.log, result, kept.secret)
        whole = bytes(kept.log) + frame([LogRecord(ending=ending)])
        ledger.archive(Finished(summary, whole, notes_of(kept)), kept.rows)
        for seat in self.seats:
            seat.running = None
            del seat.entrant.seats[self.id]
            if link := seat.entrant.link:
                unseen = referee.unseen(seat.number)
                ledger.after_commit(
                    link.tell, messages.end(self.header, ending, seat.number, unseen)
                )
        if self._spectators:
            last = (
                LiveUpdate(match=summary) if result.voided else self._update(step.events, summary)
            )
            self._show(last)
        self._tables.on_end(self, summary)
        # Seats point back here, and a cycle would keep the log in memory until a collection.
        self.seats = []

    def _update(self, events: list[Any], summary: MatchSummary | None) -> LiveUpdate:
        game = self.header.game
        view: Any = {game: self._referee.state.view(PUBLIC)}
        public: list[Any] = [{game: told.seen_by(PUBLIC)} for told in events]
        return LiveUpdate(match=summary, events=public, view=view)

    def _show(self, update: LiveUpdate) -> None:
        for updates in self._spectators:
            self._tables.ledger.after_commit(updates.put, update)

    def _keep(self, kind: int, data: bytes) -> None:
        self.kept.rows.append(self._tables.ledger.append(self.id, kind, data))

    def _spent_us(self, seat: Seat) -> int:
        now = self._tables.clock.now()
        return max(0, round((now - max(seat.asked_at, seat.entrant.grace_until)) * 1e6))

    def _at_ms(self) -> int:
        return max(0, wall_ms() - self._start_ms)


def notes_of(kept: Journalled) -> bytes:
    """Serialised messages merge when they are joined, so this is one Notes message."""
    return Notes(match_id=kept.match_id).SerializeToString() + kept.notes if kept.notes else b""
