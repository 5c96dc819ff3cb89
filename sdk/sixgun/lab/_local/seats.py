"""One bot in one local match: a class in this process, or a process of its own."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Final

from sixgun.engine import OpenTurn, Referee, encode_turn, match_of, turn_of, wrap
from sixgun.games import AnyBot, AnyTurn, Result
from sixgun.lab._local.faults import Fault
from sixgun.runtime.checker import HANG, BotFailed
from sixgun.runtime.hooks import HookCaller
from sixgun.runtime.inline import break_on_entering
from sixgun.runtime.process import BotProcess
from sixgun.v1 import play_service_pb2 as pb
from sixgun.v1.game_pb2 import GameEvent, GameView
from sixgun.v1.log_pb2 import Header, MatchResult, TimeControl
from sixgun.v1.pipe_pb2 import BotFault, FromBot, Replay, ToBot

FAILED: Final = -1
"""In place of a move: the bot gave none, and gets the default."""
RESIGNED: Final = -2
"""In place of a move: the bot is out of the match."""

HANG_AFTER_S = 10.0
_LATE_ANSWER_S = 1.0


def default_hang_after(clock: TimeControl | None) -> float:
    return HANG_AFTER_S + (0 if clock is None else (clock.free_ms + clock.bank_ms) / 1000)


class Seat:
    """Call `start`, then `ask` for each turn, then `end` if it `wants_end`."""

    def __init__(self, header: Header, number: int, on_fault: Callable[[Fault], object]) -> None:
        self.header, self.number, self.on_fault = header, number, on_fault
        self.name = header.players[number].bot
        self.seconds = 0.0
        """How long the last `ask` took the bot."""
        self.note = ""
        """What the bot noted in the last `ask`."""
        self.failure: BotFailed | None = None
        """Why the bot can play no more."""
        self._is_over = False

    @property
    def wants_end(self) -> bool:
        return False

    def start(self) -> bool:
        """Tell the bot of the match. Return False if it is out of the match already."""
        if self.failure:
            self.report(0, self.failure.message, self.failure.kind, forfeited=True)
        return not self.failure

    def ask(self, referee: Referee, turn: OpenTurn, allowed_us: int) -> int:
        """Return a legal move, FAILED or RESIGNED. `allowed_us` is 0 without a clock."""
        return RESIGNED

    def ask_again(self, turn: AnyTurn, debug: bool) -> int:
        """Do as `ask` for a turn from a log, and with `debug` open the debugger in the bot."""
        return RESIGNED

    def end(self, result: MatchResult, events: Sequence[Any]) -> None:
        self._is_over = True

    def fault(self, fault: BotFault) -> None:
        self.report(fault.turn_id, fault.message, fault.kind or "error")

    def report(self, turn_id: int, message: str, kind: str, forfeited: bool = False) -> None:
        """Report a fault. A `turn_id` of 0 is outside a turn."""
        place = self.number, self.name, turn_id or None
        self.on_fault(Fault(*place, message, kind, forfeited, self._is_over))


class ClassSeat(Seat):
    """A bundled bot, or a class that the caller gave. It is its own hook caller's listener."""

    def __init__(
        self, header: Header, number: int, on_fault: Callable[[Fault], object], bot: type[AnyBot]
    ) -> None:
        super().__init__(header, number, on_fault)
        self._caller = HookCaller(bot, self)
        self._match = match_of(header, number, header.nonces[number])
        self._seat = self._caller.begin(self._match)
        self._move = FAILED

    @property
    def wants_end(self) -> bool:
        return self._caller.handles_end

    def start(self) -> bool:
        self._caller.run_ready()
        return True

    def ask(self, referee: Referee, turn: OpenTurn, allowed_us: int) -> int:
        timer = partial(_until, time.perf_counter() + allowed_us / 1e6) if allowed_us else None
        asked, began = turn_of(self._match, turn, referee.state, timer), time.perf_counter()
        self._caller.answer_now(self._seat, asked, allowed_us and allowed_us / 1e6 + 0.001)
        self.seconds = time.perf_counter() - began
        return self._move

    def ask_again(self, turn: AnyTurn, debug: bool) -> int:
        if debug:
            break_on_entering(getattr(self._caller.bot, self._caller.acts_with))
        self._caller.answer_now(self._seat, turn)
        return self._move

    def end(self, result: MatchResult, events: Sequence[Any]) -> None:
        super().end(result, events)
        self._caller.conclude(Result(self._match, result.seats, events))
        self._caller.run_ready()

    def answer(self, match_id: str, turn_id: int, move: int | None, note: str) -> None:
        self._move, self.note = FAILED if move is None else move, note

    def done(self) -> None:
        """Does nothing: `start` and `end` return when their hooks have."""


class ProcessSeat(Seat):
    """A bot that has a process, plain or sandboxed. One call of it may take `hang_after`."""

    def __init__(
        self,
        header: Header,
        number: int,
        on_fault: Callable[[Fault], object],
        process: BotProcess,
        warnings: list[str],
        hang_after: float | None,
    ) -> None:
        super().__init__(header, number, on_fault)
        self._process, self._warnings, self._match_id = process, warnings, header.match_id
        self._is_program = process.project.is_program
        if hang_after is None:
            # A Python bot without a clock may be stopped in a debugger for any length of time.
            may_stop = process.interactive and not header.HasField("time_control")
            hang_after = math.inf if may_stop else default_hang_after(header.time_control)
        self._hang_after = hang_after

    @property
    def wants_end(self) -> bool:
        process = self._process
        assert process.ready is not None
        is_there = not (self.failure or process.is_disowned)
        return is_there and (self._is_program or process.ready.python.handles_end)

    def start(self) -> bool:
        message, process = ToBot(), self._process
        self._describe_match(message.start)
        message.start.nonce = self.header.nonces[self.number]
        process.hold(message)
        # A Python bot with nothing to do yet gets this with its first turn.
        if not process.local:
            process.flush()
        elif self._is_program or process.checker.hooks_owed:
            self._wait_for_hooks()
        return not self.failure

    def ask(self, referee: Referee, turn: OpenTurn, allowed_us: int) -> int:
        process, match_id = self._process, self._match_id
        # After its tag, a PlayResponse of one message is that message following its length.
        data = encode_turn(match_id, referee, turn, allowed_us, process.ids_suffice)[1:]
        process.hold_turn(data, match_id, turn.id, referee.state.legal(turn.seat))
        # A local Python bot stops itself when its time is up. Any other is left to catch up.
        is_timed = allowed_us and (self._is_program or not process.local)
        return self._exchange(turn.id, allowed_us / 1e6 + 0.001 if is_timed else None)

    def ask_again(self, turn: AnyTurn, debug: bool) -> int:
        game = turn.match.game
        message = pb.Turn(
            match_id=self._match_id,
            turn_id=turn.id,
            view=wrap(GameView, game, turn.view),
            legal_ids=turn.moves,
            default_id=turn.default_move,
            events=[wrap(GameEvent, game, event) for event in turn.events],
        )
        if turn.match.time_control is not None:
            message.left_ms = round(turn.seconds_left * 1000)
            message.bank_ms = max(0, message.left_ms - turn.match.time_control.free_ms)
        replay = None if self._is_program else Replay(debug=debug)
        self._process.hold(ToBot(turn=message, replay=replay))
        move = self._exchange(turn.id, None)
        turn.notes = self.note
        return move

    def end(self, result: MatchResult, events: Sequence[Any]) -> None:
        super().end(result, events)
        message, process = ToBot(), self._process
        self._describe_match(message.end)
        message.end.ending.result.CopyFrom(result)
        message.end.events.extend(wrap(GameEvent, process.game, event) for event in events)
        process.hold(message)
        self._wait_for_hooks()
        if self._is_program and process.checker.late:
            # One that stays behind is ended, so that it starts its next match level.
            deadline = process.own_time() + _LATE_ANSWER_S
            with suppress(BotFailed):
                while process.checker.late and process.own_time() < deadline:
                    process.receive(0.01)
            if process.checker.late:
                process.close(busy=True)

    def _describe_match(self, message: pb.Start | pb.End) -> None:
        message.seat = self.number
        message.header.CopyFrom(self.header)
        del message.header.nonces[:]

    def _exchange(self, turn_id: int, allowed: float | None) -> int:
        """Send the turn that is held, and wait for its answer."""
        process, self.note, self.seconds = self._process, "", 0.0
        began = process.own_time()
        try:
            reply = self._receive(("answer", "resign"), began, allowed or self._hang_after)
            if reply is None and not allowed:
                raise self._hang()
        except BotFailed as failure:
            self._give_up(failure, turn_id)
            return RESIGNED
        self.seconds = process.own_time() - began
        if reply is None:
            withdrawal = pb.Withdrawal(match_id=self._match_id, turn_id=turn_id, timed_out=True)
            process.send(ToBot(withdrawal=withdrawal))
            return FAILED
        answer = reply.answer
        if not answer.turn_id:
            return RESIGNED
        self.note = answer.note
        return FAILED if answer.failed else answer.action_id

    def _wait_for_hooks(self) -> None:
        process = self._process
        if not process.checker.hooks_owed:
            process.flush()
        try:
            while process.checker.hooks_owed:
                if self._receive(("done",), process.own_time(), self._hang_after) is None:
                    raise self._hang()
        except BotFailed as failure:
            self._give_up(failure, 0)

    def _receive(self, wanted: tuple[str, ...], began: float, limit: float) -> FromBot | None:
        """Send what is held. Return the next message of a wanted kind, or None after the limit."""
        process, left = self._process, limit
        try:
            process.flush()
            while message := process.receive(left):
                kind, is_ours = message.WhichOneof("kind"), True
                if kind == "resign":
                    is_ours = message.resign.match_id == self._match_id
                elif kind == "fault":
                    self.fault(message.fault)
                elif kind == "warning":
                    self._warnings.append(message.warning)
                if kind in wanted and is_ours:
                    return message
                left = max(0.0, began + limit - process.own_time())
        except KeyboardInterrupt as interrupt:
            process.note_stack(interrupt)
            raise
        return None

    def _hang(self) -> BotFailed:
        silence = self._process.checker.silence(self._hang_after)
        gap = " " if silence.message.endswith("?") else ". "
        advice = "If it is only slow, allow it longer with --hang-after"
        return BotFailed(HANG, silence.message + gap + advice, silence.cause)

    def _give_up(self, failure: BotFailed, turn_id: int) -> None:
        self._process.pass_on_interrupt(failure)
        self.failure = failure
        self._process.close(busy=True)
        self.report(turn_id, failure.message, failure.kind, forfeited=not self._is_over)


def _until(deadline: float) -> float:
    return deadline - time.perf_counter()
