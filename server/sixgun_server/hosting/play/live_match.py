"""One match in play: its referee, its seats' clocks and what they are sent."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import structlog

from sixgun.engine import OpenTurn, Referee, Step, encode_turn, frame, unwrap, wrap
from sixgun.errors import MalformedAction
from sixgun.games import PUBLIC
from sixgun.games.bot import NOTE_LIMIT
from sixgun.v1.game_pb2 import GameEvent, GameView
from sixgun.v1.log_pb2 import LogRecord
from sixgun.v1.match_pb2 import LiveUpdate, MatchSummary
from sixgun.v1.play_service_pb2 import Answer, Refusal, Withdrawal
from sixgun_server.config import Limits
from sixgun_server.hosting import messages
from sixgun_server.hosting.clock import PlayClock
from sixgun_server.hosting.commit import CommitBuffer
from sixgun_server.hosting.connections.connection import Connection
from sixgun_server.hosting.connections.link import LocalLink
from sixgun_server.hosting.connections.presence import Presence
from sixgun_server.hosting.grace import Grace
from sixgun_server.hosting.play.alarms import Alarms
from sixgun_server.hosting.play.recorder import Recorder
from sixgun_server.hosting.play.visitor_seat import visitor_seat
from sixgun_server.hosting.quota import StorageQuota
from sixgun_server.logging_setup import where_raised
from sixgun_server.metrics import LadderMetrics
from sixgun_server.queues import ClosableQueue
from sixgun_server.store.matches.archive import final_summary, live_summary
from sixgun_server.store.matches.events import EventIndex
from sixgun_server.store.matches.journal_pieces import JournalEntry
from sixgun_server.times import wall_ms

log = structlog.get_logger()

_GRACE_CHECK_S = 0.25
_LONGEST_ALARM_S = 60.0
STARVED_S, _STARVED_FACTOR = 60.0, 10
"""A worker's turn may run over by this long, and this many times its allowance, before a void."""


class Outcome(Enum):
    """What one input did to a match."""

    IGNORED = auto()
    """Nothing changed. A bot's message counts against the limit on wasted ones."""
    APPLIED = auto()
    ENDED = auto()
    """The match is over, and its host must call `finish`."""


@dataclass(frozen=True, slots=True)
class MatchContext:
    """What a ladder's live matches share."""

    commits: CommitBuffer
    clock: PlayClock
    grace: Grace
    presence: Presence
    alarms: Alarms
    metrics: LadderMetrics
    limits: Limits
    quota: StorageQuota
    house_pause_s: float


@dataclass(eq=False, slots=True)
class _Seat:
    number: int
    bot: str
    link: LocalLink | None = None
    """The stream that was last sent this match's Start."""
    running: OpenTurn | None = None
    """The open turn, once it is on disk and its clock runs."""
    asked_at: float = 0
    answered_id: int = 0
    timed_out_at: float = 0
    is_overdue: bool = False
    """The open turn's time ran out, and the default move waits to see if an outage is the cause."""
    worker_keeps_clock: bool = False
    has_alarm: bool = False
    """A seat's deadline only ever moves later, so one alarm at a time is enough."""


class LiveMatch:
    def __init__(self, context: MatchContext, referee: Referee, entry: JournalEntry) -> None:
        self.id = entry.match_id
        self.header = referee.header
        self.bots = tuple(player.bot for player in self.header.players)
        self.recorder = Recorder(context.commits, context.limits, context.quota, self.header, entry)
        self.event_index = EventIndex()
        self.began = context.clock.now()
        self.thinking_s = [0.0] * len(self.bots)
        """By seat, since this host took the match up."""
        self._context = context
        self.referee = referee
        self._seats = [_Seat(number, bot) for number, bot in enumerate(self.bots)]
        self._seat_of = {seat.bot: seat for seat in self._seats}
        self._start_ms = self.header.start_time.ToMilliseconds()
        self._spectators: list[ClosableQueue[LiveUpdate]] = []
        self._visitor = visitor_seat(context.commits, referee, entry.log, context.house_pause_s)
        self._last_step, self._ended_ms = Step(), 0
        self._failure: Exception | None = None
        """What the rules raised where the match could not be ended. The next alarm voids it."""

    def begin(self, opening: Step, connections: Mapping[str, Connection]) -> Outcome:
        """Journal a new match, and send its bots the Start and the first turns."""
        self.recorder.add_secret()
        for seat in self._seats:
            self._send_start(seat, connections[seat.bot])
        opening.logged = frame([LogRecord(header=self.header)]) + opening.logged
        return self._step(lambda _: opening)

    def restart_clocks(self) -> None:
        """Start the clocks of a recovered match, whose open turns are on disk already."""
        for turn in self.referee.turns.values():
            self._ask(self._seats[turn.seat], turn, None, b"", None)

    def resume(self, connection: Connection) -> None:
        """Send a bot's new stream the Start, and its open turn if it has one."""
        seat = self._seat_of[connection.caller.bot]
        self._send_start(seat, connection)
        try:
            self._catch_up(seat, connection)
        except Exception as error:
            self._failure = error
            self._context.alarms.set(self._context.clock.now(), self.id, seat.bot)

    def _catch_up(self, seat: _Seat, connection: Connection) -> None:
        if self._visitor is not None and self._visitor.number == seat.number:
            self._visitor.catch_up()
        if turn := self.referee.turns.get(seat.number):
            spent_us = (
                self._spent_us(seat) if seat.running is turn and not seat.worker_keeps_clock else 0
            )
            left_us = max(0, self.referee.allowed_us(seat.number) - spent_us)
            ids_only = connection.link.ids_only
            connection.send(encode_turn(self.id, self.referee, turn, left_us, ids_only))

    def answer(self, connection: Connection, answer: Answer, read_at: float) -> Outcome:
        referee, turn_id = self.referee, answer.turn_id
        seat = self._seat_of[connection.caller.bot]
        if seat.running is None or seat.running.id != turn_id:
            return self._answer_closed_turn(seat, connection, turn_id)
        is_late = seat.is_overdue and self._deadline(seat) < self._context.clock.now()
        if is_late and not connection.keeps_clock:
            seat.answered_id = turn_id
            return self._time_out(seat, seat.running)
        note: str = answer.note
        if len(note) > NOTE_LIMIT:
            detail = f"the note is past the limit of {NOTE_LIMIT} characters"
            connection.refuse(self.id, turn_id, Refusal.REASON_INVALID, detail)
            return Outcome.IGNORED
        try:
            move = None
            if not answer.failed and (move := self._legal_move(seat, connection, answer)) is None:
                return Outcome.IGNORED
            if note:
                self.recorder.add_note(seat.number, turn_id, note)
            reported_us = None
            if connection.keeps_clock:
                reported_us = min(answer.spent_us, referee.allowed_us(seat.number))
            spent_us = self._stop_clock(seat, reported_us)
            self._context.metrics.thinking.observe(spent_us / 1e6)
            seat.answered_id, at_ms = turn_id, self._at_ms()
            if move is not None:
                return self._apply(referee.play(seat.number, move, at_ms, spent_us), at_ms, read_at)
            self._context.metrics.timeouts.inc()
            # The worker was told the time that is left in whole milliseconds.
            ran_out = spent_us // 1000 >= referee.allowed_us(seat.number) // 1000
            failed_after_us = None if connection.keeps_clock and ran_out else spent_us
            return self._apply(
                referee.time_out(seat.number, at_ms, failed_after_us), at_ms, read_at
            )
        except Exception as error:
            return self._void_for(error)

    def resign(self, bot: str) -> Outcome:
        return self._step(lambda at_ms: self.referee.resign(self.bots.index(bot), at_ms))

    def void(self, reason: str) -> Outcome:
        at_ms = self._at_ms()
        return self._apply(self.referee.void(reason, at_ms), at_ms, None)

    def abandon(self, bot: str, void_reason: str | None) -> Outcome:
        """Resign a seat that nobody will play, or void the match if the seat is still needed."""
        if void_reason is None:
            return self.resign(bot)
        seat = self.bots.index(bot)
        if self.referee.has_forfeited(seat) or self.referee.state.is_out(seat):
            return Outcome.IGNORED
        return self.void(void_reason)

    def check_clock(self, bot: str, until: float) -> Outcome:
        """Handle a seat's alarm: play its default move if its time was up by `until`."""
        seat = self._seat_of[bot]
        seat.has_alarm = False
        if self._failure is not None:
            return self._void_for(self._failure)
        if seat.running is None:
            return Outcome.IGNORED
        if self._deadline(seat) > until:
            seat.is_overdue = False
            self._set_alarm(seat)
            return Outcome.IGNORED
        if seat.worker_keeps_clock:
            allowed_s = self.referee.allowed_us(seat.number) / 1e6
            if until > self._deadline(seat) + STARVED_S + _STARVED_FACTOR * allowed_s:
                return self.void(f"the worker that ran {bot} was too overloaded to run it")
            seat.is_overdue = True
            self._set_alarm(seat)
            return Outcome.IGNORED
        if self._context.grace.is_excused(bot):
            return self.void(f"{bot} was cut off by an outage of the server")
        # With its bank spent, a seat could forfeit sooner than a silent outage is recognised.
        if self._context.presence.may_be_cut_off(bot, seat.timed_out_at, self._deadline(seat)):
            seat.is_overdue = True
            self._set_alarm(seat)
            return Outcome.IGNORED
        return self._time_out(seat, seat.running)

    def watch(self) -> ClosableQueue[LiveUpdate]:
        updates = ClosableQueue[LiveUpdate]()
        self._spectators = [*(each for each in self._spectators if not each.closed), updates]
        self._context.commits.after_commit(updates.put, self._update([], live_summary(self.header)))
        return updates

    def finish(self, connections: Mapping[str, Connection]) -> MatchSummary:
        """Archive a match that has ended, and send the End to its bots and its spectators."""
        referee = self.referee
        assert referee.result is not None
        summary = final_summary(
            self.header,
            referee.result,
            number=self._context.commits.next_number(),
            decisions=referee.decisions,
            at_ms=self._ended_ms,
            reason=self._last_step.records[-1].voiding.reason,
        )
        ending = self.recorder.archive(summary)
        for seat in self._seats:
            self._stop_clock(seat)
        for number, bot in enumerate(self.bots):
            if connection := connections.get(bot):
                connection.send(messages.end(self.header, ending, number, referee.unseen(number)))
        last = LiveUpdate(match=summary)
        if self._spectators and not referee.result.voided:
            try:
                last = self._update(self._last_step.events, summary)
            except Exception as error:
                log.error("the rules failed", match=self.id, error=where_raised(error))
        self._show(last)
        return summary

    def _time_out(self, seat: _Seat, turn: OpenTurn) -> Outcome:
        self._context.metrics.timeouts.inc()
        seat.timed_out_at = self._context.clock.now()
        self._withdraw(turn, timed_out=True)
        return self._step(lambda at_ms: self.referee.time_out(seat.number, at_ms))

    def _answer_closed_turn(self, seat: _Seat, connection: Connection, turn_id: int) -> Outcome:
        """A repeat gets no refusal, and a first answer that came too late is not wasted."""
        if turn_id != seat.answered_id or not turn_id:
            connection.refuse(self.id, turn_id, Refusal.REASON_STALE, f"turn {turn_id} is not open")
        if not seat.answered_id < turn_id <= self.referee.last_turn_id(seat.number):
            return Outcome.IGNORED
        seat.answered_id = turn_id
        return Outcome.APPLIED

    def _legal_move(self, seat: _Seat, connection: Connection, answer: Answer) -> int | None:
        game = self.referee.game
        try:
            if answer.HasField("action_id") and not answer.HasField("action"):
                move = answer.action_id
            else:
                move = game.action_id(unwrap(game, answer.action))
            if move in self.referee.state.legal(seat.number):
                return move
            action = game.describe_action(game.action(move))
            detail = f'"{action}" is not among this turn\'s legal actions'
        except MalformedAction as error:
            detail = str(error)
        connection.refuse(self.id, answer.turn_id, Refusal.REASON_ILLEGAL, detail)
        return None

    def _step(self, act: Callable[[int], Step]) -> Outcome:
        """Give the referee an input. An error in the rules voids this match alone."""
        at_ms = self._at_ms()
        try:
            return self._apply(act(at_ms), at_ms, None)
        except Exception as error:
            return self._void_for(error)

    def _void_for(self, error: Exception) -> Outcome:
        log.error("the rules failed", match=self.id, error=where_raised(error))
        return self.void("the server failed during this match")

    def _apply(self, step: Step, at_ms: int, read_at: float | None) -> Outcome:
        referee = self.referee
        if not step.logged:
            return Outcome.IGNORED
        self.recorder.add_records(step.logged, last=referee.result is not None)
        if referee.result is not None:
            self._last_step, self._ended_ms = step, at_ms
            return Outcome.ENDED
        for turn in step.withdrawn:
            self._withdraw(turn, timed_out=False)
        if (visitor := self._visitor) is not None:
            visitor.show(step.logged)
        for turn in step.opened:
            seat = self._seats[turn.seat]
            link, message = seat.link, b""
            if link is not None:
                left_us = referee.allowed_us(turn.seat)
                message = encode_turn(self.id, referee, turn, left_us, link.ids_only)
                if visitor is not None and visitor.holds_back(turn):
                    visitor.send_after_pause(turn, link, message)
                    link = None
            self._context.commits.after_commit(self._ask, seat, turn, link, message, read_at)
        # A sealed move has no events, so spectators do not learn that it is in.
        if self._spectators and step.events:
            self._show(self._update(step.events, None))
        return Outcome.APPLIED

    def _send_start(self, seat: _Seat, connection: Connection) -> None:
        seat.link, seat.worker_keeps_clock = connection.link, connection.keeps_clock
        connection.send(messages.start(self.header, seat.number))
        if self._visitor is not None and self._visitor.number == seat.number:
            self._visitor.attach(connection.link)

    def _ask(
        self,
        seat: _Seat,
        turn: OpenTurn,
        link: LocalLink | None,
        sent: bytes,
        read_at: float | None,
    ) -> None:
        """Send a turn that is now on disk, and start its clock."""
        if link is not None:
            link.put(sent, read_at)
        if self.referee.turns.get(seat.number) is turn:
            seat.running, seat.asked_at = turn, self._context.clock.now()
            if not seat.has_alarm:
                self._set_alarm(seat)

    def _set_alarm(self, seat: _Seat) -> None:
        now = self._context.clock.now()
        due = seat.asked_at + self.referee.allowed_us(seat.number) / 1e6
        # Grace ends early when its bot returns, so a seat that depends on it is checked often.
        if due <= now and (seat.is_overdue or self._running_since(seat) > seat.asked_at):
            due = now + _GRACE_CHECK_S
        # The alarm must lie ahead, or the round of alarms that is being handled would never end.
        due = min(max(due, now + 0.001), now + _LONGEST_ALARM_S)
        self._context.alarms.set(due, self.id, seat.bot)
        seat.has_alarm = True

    def _withdraw(self, turn: OpenTurn, timed_out: bool) -> None:
        seat = self._seats[turn.seat]
        self._stop_clock(seat)
        if seat.link is not None:
            withdrawal = Withdrawal(match_id=self.id, turn_id=turn.id, timed_out=timed_out)
            self._context.commits.after_commit(
                seat.link.put, messages.message(withdrawal=withdrawal)
            )

    def _update(self, events: list[Any], summary: MatchSummary | None) -> LiveUpdate:
        game = self.referee.game
        view = wrap(GameView, game, self.referee.state.view(PUBLIC))
        public = [wrap(GameEvent, game, forms.seen_by(PUBLIC)) for forms in events]
        return LiveUpdate(match=summary, events=public, view=view)

    def _show(self, update: LiveUpdate) -> None:
        for updates in self._spectators:
            self._context.commits.after_commit(updates.put, update)

    def _stop_clock(self, seat: _Seat, spent_us: int | None = None) -> int:
        """Return the microseconds that the seat's running turn took, or 0 if it has none."""
        if spent_us is None:
            spent_us = self._spent_us(seat) if seat.running else 0
        self.thinking_s[seat.number] += spent_us / 1e6
        seat.running, seat.is_overdue = None, False
        return spent_us

    def _running_since(self, seat: _Seat) -> float:
        return max(seat.asked_at, self._context.grace.until(seat.bot))

    def _deadline(self, seat: _Seat) -> float:
        return self._running_since(seat) + self.referee.allowed_us(seat.number) / 1e6

    def _spent_us(self, seat: _Seat) -> int:
        return max(0, round((self._context.clock.now() - self._running_since(seat)) * 1e6))

    def _at_ms(self) -> int:
        return max(0, wall_ms() - self._start_ms)
