"""One bot in one local match, played through the pipe to its process."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from sixgun._calling import describe_illegal
from sixgun.engine import OpenTurn, Referee, encode_turn, game_of, wrap
from sixgun.errors import IllegalAction
from sixgun.games import AnyTurn
from sixgun.games.bot import NOTE_LIMIT
from sixgun.lab._local.faults import Fault
from sixgun.lab._local.seats import FAILED, RESIGNED, Seat
from sixgun.runtime import protocol
from sixgun.runtime.process import BotFailed, BotProcess
from sixgun.v1 import play_service_pb2 as pb
from sixgun.v1.game_pb2 import GameAction, GameEvent, GameView
from sixgun.v1.log_pb2 import Header, MatchResult
from sixgun.v1.pipe_pb2 import FromBot, Replay, ToBot

HANG_AFTER_S = 10.0

_MAX_OTHER_MESSAGES = 1000
"""How many stray lines and the like a bot may write in place of one answer."""
_LATE_ANSWER_S = 1.0


def default_hang_after(header: Header) -> float:
    return HANG_AFTER_S + (header.time_control.free_ms + header.time_control.bank_ms) / 1000


class ProcessSeat(Seat):
    """With `interactive`, Ctrl-C in the bot's debugger stops the caller too."""

    def __init__(
        self,
        header: Header,
        number: int,
        name: str,
        on_fault: Callable[[Fault], object],
        process: BotProcess,
        warnings: list[str],
        hang_after: float | None,
        interactive: bool,
        debug_turn: int | None = None,
    ) -> None:
        super().__init__(header, number, name, on_fault)
        assert process.ready is not None
        self._process = process
        self._warnings = warnings
        self._interactive = interactive
        self._game = game_of(header)
        self._match_id = header.match_id
        self._is_program = process.project.is_program
        self._handles_start = process.ready.python.handles_start
        self.wants_end = self._is_program or process.ready.python.handles_end
        # A Python bot without a clock may be stopped in a debugger for any length of time.
        if hang_after is None and (
            self._is_program or not interactive or header.HasField("time_control")
        ):
            hang_after = default_hang_after(header)
        self._hang_after = hang_after
        self._debug_turn = debug_turn
        self._unsent = b""
        self._late_turns: set[int] = set()

    def _public_header(self, copy: Header) -> None:
        copy.CopyFrom(self.header)
        del copy.nonces[:]

    def start(self) -> bool:
        message = ToBot()
        start = message.start
        self._public_header(start.header)
        start.seat, start.nonce = self.number, self.header.nonces[self.number]
        if not (self._is_program or self._handles_start):
            # The bot has nothing to do yet, so this can go with its first turn.
            self._unsent = protocol.delimited(message.SerializeToString())
            return True
        self._process.send(message)
        try:
            if self._handles_start:
                self._wait_for("done", 0, self._hang_after)
        except BotFailed as failure:
            self._give_up(failure, 0, forfeited=True)
            return False
        return True

    def ask(self, referee: Referee, turn: OpenTurn, allowed_us: int) -> int:
        # After its tag, a PlayResponse of one message is that message following its length.
        data = encode_turn(self._match_id, referee, turn, allowed_us, self._process.ids_suffice)[1:]
        move = self._exchange(data, turn.id, allowed_us / 1e6)
        if self._is_program and move >= 0:
            return self._checked(move, referee.state.legal(turn.seat), turn.id)
        return move

    def ask_again(self, turn: AnyTurn) -> int:
        game = self._game
        message = pb.Turn(
            match_id=self._match_id,
            turn_id=turn.id,
            view=wrap(GameView, game, turn.view),
            legal=[wrap(GameAction, game, action) for action in turn.legal],
            legal_ids=turn.moves,
            default_action=wrap(GameAction, game, turn.default),
            default_id=turn.default_move,
            events=[wrap(GameEvent, game, event) for event in turn.events],
        )
        if turn.match.time_control is not None:
            message.left_ms = round(turn.seconds_left * 1000)
            message.bank_ms = max(0, message.left_ms - turn.match.time_control.free_ms)
        replay = None if self._is_program else Replay(debug=turn.id == self._debug_turn)
        data = protocol.delimited(ToBot(turn=message, replay=replay).SerializeToString())
        move = self._exchange(data, turn.id, 0.0)
        turn.notes = self.note
        return self._checked(move, turn.moves, turn.id) if move >= 0 else move

    def _checked(self, move: int, moves: Sequence[int], turn_id: int) -> int:
        if move in moves:
            return move
        self.fault(turn_id, describe_illegal(self._game, move, moves), "illegal action")
        return FAILED

    def _exchange(self, data: bytes, turn_id: int, allowed: float) -> int:
        """Send a turn, and wait for its answer."""
        process = self._process
        if self._unsent:
            data, self._unsent = self._unsent + data, b""
        data = process.encode(data)
        self.note = ""
        began = time.perf_counter()
        process.write(data)
        try:
            # A Python bot stops itself when its time is up. A program is left to catch up.
            if allowed and self._is_program:
                reply = self._wait_within_clock(turn_id, allowed + 0.001)
            else:
                reply = self._wait_for("answer", turn_id, self._hang_after)
        except BotFailed as failure:
            self.seconds = 0.0
            self._give_up(failure, turn_id, forfeited=True)
            return RESIGNED
        self.seconds = time.perf_counter() - began
        if reply is None:
            return FAILED
        answer = reply.answer
        self.note = answer.note[:NOTE_LIMIT]
        if not self._is_program:
            return FAILED if answer.failed else answer.action_id
        if reply.HasField("resign"):
            return RESIGNED
        try:
            return FAILED if answer.failed else protocol.move_of(answer, self._game)
        except IllegalAction as error:
            self.fault(turn_id, str(error), "illegal action")
            return FAILED

    def _wait_within_clock(self, turn_id: int, seconds: float) -> FromBot | None:
        try:
            return self._wait_for("answer", turn_id, seconds)
        except BotFailed as failure:
            if failure.kind != "hang":
                raise
        self._late_turns.add(turn_id)
        withdrawal = pb.Withdrawal(match_id=self._match_id, turn_id=turn_id, timed_out=True)
        self._process.send(ToBot(withdrawal=withdrawal))
        return None

    def _wait_for(self, wanted: str, turn_id: int, limit: float | None) -> FromBot | None:
        """Return the wanted kind of message, or None if the bot answered some other turn."""
        began = time.monotonic()
        message = self._receive(limit, limit)
        if not self._is_program and message.HasField(wanted):  # type: ignore[arg-type]
            return message
        reported: set[str] = set()
        for _ in range(_MAX_OTHER_MESSAGES):
            kind = message.WhichOneof("kind")
            if kind == wanted and not self._is_program:
                return message
            if kind == "answer":
                answer = message.answer
                if (answer.match_id, answer.turn_id) == (self._match_id, turn_id):
                    return message
                if not self._skip_answer(answer, turn_id):
                    return None
            elif kind == "resign" and message.resign.match_id == self._match_id and turn_id:
                return message
            elif kind == "warning":
                self._warnings.append(message.warning)
            elif kind == "fault" and message.fault.kind not in reported:
                reported.add(message.fault.kind)
                self._pass_on_fault(message)
            left = None if limit is None else max(0.0, limit - (time.monotonic() - began))
            message = self._receive(left, limit)
        raise BotFailed("endless output", f"it wrote {_MAX_OTHER_MESSAGES:,} lines and no answer")

    def _receive(self, left: float | None, limit: float | None) -> FromBot:
        try:
            message = self._process.receive(left)
        except KeyboardInterrupt as interrupt:
            if self._interactive and (stack := self._process.interrupt()):
                interrupt.add_note(stack)
            raise
        if message is None:
            raise BotFailed("hang", self._process.silence(limit or 0))
        return message

    def _skip_answer(self, answer: pb.Answer, turn_id: int) -> bool:
        """Deal with an answer to another turn. Return whether the right one may still come."""
        is_ours = answer.match_id == self._match_id
        if is_ours and answer.turn_id in self._late_turns:
            self._late_turns.remove(answer.turn_id)
            return True
        repeated = is_ours and 0 < answer.turn_id < turn_id
        self.fault(
            0 if repeated else turn_id,
            f"it answered turn_id {answer.turn_id} of match_id {answer.match_id[:40]!r}, "
            f"but was asked turn_id {turn_id} of match_id {self._match_id!r}",
            "wrong turn",
        )
        return repeated

    def _pass_on_fault(self, message: FromBot) -> None:
        fault = message.fault
        if fault.kind != protocol.INTERRUPTED or self._is_program:
            self.fault(fault.turn_id, fault.message, fault.kind or "error")
        elif self._interactive:
            raise KeyboardInterrupt

    def _give_up(self, failure: BotFailed, turn_id: int, forfeited: bool) -> None:
        self.wants_end = False
        self._process.close(busy=True)
        self.fault(turn_id, failure.message, failure.kind, forfeited)

    def end(self, result: MatchResult, events: Sequence[Any]) -> None:
        message = ToBot()
        end = message.end
        self._public_header(end.header)
        end.seat = self.number
        end.ending.result.CopyFrom(result)
        end.events.extend(wrap(GameEvent, self._game, event) for event in events)
        self._process.send_delimited(self._unsent + protocol.delimited(message.SerializeToString()))
        try:
            if not self._is_program:
                self._wait_for("done", 0, self._hang_after)
            elif self._late_turns:
                self._wait_for_late_answer()
        except BotFailed as failure:
            self._give_up(failure, 0, forfeited=False)

    def _wait_for_late_answer(self) -> None:
        """End a program that is still behind, so that it starts its next match level."""
        with suppress(BotFailed):
            self._wait_for("answer", max(self._late_turns), _LATE_ANSWER_S)
            return
        self._process.close(busy=True)
