"""Joins a play session to a bot that speaks the pipe protocol."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from time import monotonic
from typing import Protocol

from sixgun.client._play.session import PlaySession
from sixgun.errors import BadBot, IllegalAction
from sixgun.runtime import concurrent, protocol
from sixgun.runtime.aio import AsyncBotProcess
from sixgun.runtime.process import BotFailed
from sixgun.v1 import play_service_pb2 as pb
from sixgun.v1.pipe_pb2 import BotFault, FromBot, ToBot

_MAX_FAILURES_IN_A_ROW = 4
"""Three failed turns in a row forfeit a match, so this lets a bot crash all through one."""


class Pipe(Protocol):
    def send(self, message: ToBot) -> None: ...

    async def receive(self) -> FromBot:
        """Raises BotFailed."""

    async def close(self, *, busy: bool = False) -> None: ...


@dataclass(frozen=True, slots=True)
class ReadyBot:
    """A bot that has loaded."""

    pipe: Pipe
    name: str
    """For messages: a Python bot's class, or a program as it was named."""
    is_program: bool = False
    version: str = ""
    has_threads: bool = False
    """It leaves a stuck hook behind by itself."""
    explain_silence: Callable[[float], str] = "it gave no answer in {:g} s".format

    @classmethod
    def of(cls, pipe: AsyncBotProcess, version: str = "", concurrency: int = 1) -> "ReadyBot":
        process, is_program = pipe.process, pipe.process.project.is_program
        assert process.ready is not None
        class_name = process.ready.python.qualified_name.rpartition(".")[2]
        name = process.project.name if is_program else class_name
        has_threads = concurrency > 1 and not is_program
        return cls(pipe, name, is_program, version, has_threads, process.silence)


class PipedRunner:
    """Passes a session's matches to the bot, and checks its answers.

    A bot that exits, breaks the protocol or hangs is started again with `restart`, and given its
    live matches. Without `restart`, `run` raises BotFailed.
    """

    def __init__(
        self,
        bot: ReadyBot,
        restart: Callable[[], Awaitable[ReadyBot]] | None,
        session: PlaySession,
    ) -> None:
        self.needs_actions = bot.is_program
        self._bot = bot
        self._restart = restart
        self._session = session
        self._is_up = True
        self._starts: dict[str, pb.Start] = {}
        self._open: dict[str, tuple[pb.Turn, float]] = {}
        """Each match's unanswered turn, and when it came."""
        self._silent_in: set[str] = set()
        """The matches that have had a turn since the bot last wrote anything."""
        self._endings = 0
        """How many Ends a Python bot has yet to finish with."""
        self._idle = asyncio.Event()
        self._failures = 0
        self._hang: asyncio.Timeout | None = None
        self._closing: asyncio.Task[None] | None = None
        self._warned: set[str] = set()

    def start(self, start: pb.Start) -> None:
        self._starts[start.header.match_id] = start
        self._send(ToBot(start=start))

    def turn(self, turn: pb.Turn) -> None:
        earlier = self._open.get(turn.match_id)
        self._open[turn.match_id] = turn, monotonic()
        if not self._bot.is_program:
            turn.ClearField("legal")  # It builds them from their ids.
        elif earlier is not None and earlier[0].turn_id == turn.turn_id:
            return  # Only a Python bot can renew a turn's clock, and a program would answer twice.
        if self._is_up:
            self._silent_in.add(turn.match_id)
            self._bot.pipe.send(ToBot(turn=turn))

    def withdrawal(self, withdrawal: pb.Withdrawal) -> None:
        unanswered = self._open.pop(withdrawal.match_id, None)
        self._send(ToBot(withdrawal=withdrawal))
        silent = withdrawal.timed_out and withdrawal.match_id in self._silent_in
        if unanswered and silent and self._bot.is_program:
            self._warn_once("silence", self._bot.explain_silence(unanswered[0].left_ms / 1000))

    def end(self, end: pb.End) -> None:
        match_id = end.header.match_id
        del self._starts[match_id]
        self._open.pop(match_id, None)
        self._endings += self._is_up and not self._bot.is_program
        self._send(ToBot(end=end))
        if match_id in self._silent_in and self._restart is not None:
            asyncio.get_running_loop().call_later(self._patience_s, self._check_for_hang, match_id)

    def dispatch(self) -> None:
        """Does nothing: each message was sent as it came."""

    async def run(self) -> None:
        """Read the bot's output until cancelled."""
        while True:
            try:
                async with asyncio.timeout(None) as self._hang:
                    while True:
                        self._handle(await self._bot.pipe.receive())
            except TimeoutError:
                await self._recover(
                    f"it is still running {self._patience_s:g} s after the end of a match, "
                    "with a turn unanswered"
                )
            except BotFailed as failure:
                if self._restart is None:
                    raise
                # One of these turns may be the cause, and would end the next process too.
                for turn, _ in self._open.values():
                    self._session.answer(turn.match_id, turn.turn_id, None, "")
                self._open.clear()
                await self._recover(failure.message)

    async def wait_until_idle(self) -> None:
        """Wait for a Python bot's `on_end`, unless it is still busy with a match."""
        while self._endings and not self._starts:
            self._idle.clear()
            await self._idle.wait()

    async def close(self) -> None:
        """End the bot gently, which is only briefly if it is in the middle of a match."""
        await self._close(busy=bool(self._open or self._endings))

    async def _close(self, *, busy: bool) -> None:
        # `run` may be cancelled while it closes a failed bot, which must not be closed twice.
        self._closing = self._closing or asyncio.create_task(self._bot.pipe.close(busy=busy))
        await asyncio.shield(self._closing)

    @property
    def _patience_s(self) -> float:
        return concurrent.STUCK_S * (2 if self._bot.has_threads else 1)

    def _send(self, message: ToBot) -> None:
        if self._is_up:
            self._bot.pipe.send(message)

    def _handle(self, message: FromBot) -> None:
        kind = message.WhichOneof("kind")
        if kind == "fault" and message.fault.kind == protocol.STRAY_OUTPUT:
            self._warn_once(protocol.STRAY_OUTPUT, message.fault.message)
            return
        self._silent_in.clear()
        if kind == "answer":
            self._answer(message.answer)
        elif kind == "fault":
            if message.fault.kind == protocol.INTERRUPTED and self._restart is not None:
                raise BadBot(f"{self._bot.name} was interrupted, or its debugger was quit")
            self._session.fault(self._describe(message.fault))
        elif kind == "resign":
            self._session.resign(message.resign.match_id)
        elif kind == "warning":
            self._session.warn(message.warning)
        elif kind == "done" and self._endings:
            self._endings -= 1
            self._idle.set()

    def _answer(self, answer: pb.Answer) -> None:
        match_id, turn_id = answer.match_id, answer.turn_id
        turn = self._open[match_id][0] if match_id in self._open else None
        if turn is None or turn.turn_id != turn_id:
            # Any other answer is only late.
            if not (match_id and turn_id) or (turn is not None and turn_id > turn.turn_id):
                self._warn_once("ids", "each answer must repeat its turn's match_id and turn_id")
            return
        del self._open[match_id]
        move = None
        try:
            if not answer.failed:
                move = self._legal_move(answer, turn)
                self._failures = 0
        except IllegalAction as error:
            fault = BotFault(match_id=match_id, turn_id=turn_id, message=str(error))
            self._session.fault(self._describe(fault))
        self._session.answer(match_id, turn_id, move, answer.note)

    def _legal_move(self, answer: pb.Answer, turn: pb.Turn) -> int:
        move = protocol.move_of(answer, self._session.game)
        if move not in turn.legal_ids:
            raise IllegalAction(f"it answered with action {move}, which is not among legal_ids")
        return move

    def _describe(self, fault: BotFault) -> str:
        name = self._bot.name
        if fault.match_id:
            place = fault.hook, fault.match_id, fault.turn_id
            return concurrent.describe_fault(name, *place, fault.message)
        return f"{name}: {fault.message}" if self._bot.is_program else fault.message

    def _warn_once(self, kind: str, text: str) -> None:
        if kind not in self._warned:
            self._warned.add(kind)
            self._session.warn(f"{self._bot.name}: {text}")

    def _check_for_hang(self, match_id: str) -> None:
        if match_id in self._silent_in and self._hang is not None:
            self._hang.reschedule(0)
            self._hang = None

    async def _recover(self, cause: str) -> None:
        assert self._restart is not None
        old, self._is_up, self._endings = self._bot, False, 0
        self._silent_in.clear()
        self._idle.set()
        self._failures += 1
        if self._failures == _MAX_FAILURES_IN_A_ROW:
            raise BadBot(f"{old.name} has failed {self._failures} times in a row: {cause}")
        self._session.fault(f"{old.name} failed, and is being started again: {cause}")
        await self._close(busy=True)
        self._bot = await self._restart()
        self._is_up, self._closing = True, None
        if self._bot.version != old.version:
            self._session.stop(
                BadBot(f"the files of {old.name} have changed: connect it again as a new version")
            )
        for start in self._starts.values():
            self._send(ToBot(start=start))
        waiting, self._open = self._open, {}
        for turn, arrived in waiting.values():
            turn.left_ms = max(0, turn.left_ms - int((monotonic() - arrived) * 1000))
            self.turn(turn)
