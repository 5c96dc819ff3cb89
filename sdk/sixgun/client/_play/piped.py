"""Joins a play session to a bot's process, for `connect` and for a worker."""

import asyncio
from collections.abc import Awaitable, Callable
from copy import deepcopy
from functools import partial
from time import monotonic

from sixgun.client._endpoint import Endpoint, bearer
from sixgun.client._play.reconnector import Reconnector, until_first
from sixgun.client._play.reporting import Reporter, Tally
from sixgun.client._play.session import PlaySession
from sixgun.errors import BadBot
from sixgun.games import AnyGame
from sixgun.runtime import checker, protocol
from sixgun.runtime.aio import AsyncBotProcess
from sixgun.runtime.checker import BotFailed, Cause
from sixgun.v1 import play_service_pb2 as pb
from sixgun.v1.pipe_pb2 import FromBot, ToBot

_MAX_FAILURES_IN_A_ROW = 4
"""Three failed turns in a row forfeit a match, so this lets a bot crash all through one."""


class _PipedRunner:
    """Passes a session's messages to a bot that is ready, and its checked messages back."""

    def __init__(self, bot: AsyncBotProcess, session: PlaySession) -> None:
        process = bot.process
        assert process.ready is not None
        self.name = process.ready.python.qualified_name.rpartition(".")[2] or process.project.name
        self._bot, self._session = bot, session
        self._is_up = True
        self._starts: dict[str, pb.Start] = {}
        self._open: dict[str, tuple[pb.Turn, float]] = {}
        """Each match's unanswered turn, and when it came, in the bot's own time."""
        self._warned: set[str] = set()

    def start(self, start: pb.Start) -> None:
        self._starts[start.header.match_id] = start
        self._hold(ToBot(start=start))

    def turn(self, turn: pb.Turn) -> None:
        self._open[turn.match_id] = turn, self._bot.process.own_time()
        self._hold(ToBot(turn=turn))

    def withdrawal(self, withdrawal: pb.Withdrawal) -> None:
        process, unanswered = self._bot.process, self._open.pop(withdrawal.match_id, None)
        is_silent = withdrawal.timed_out and withdrawal.match_id in process.checker.unheard
        if unanswered and is_silent and process.project.is_program:
            silence = process.checker.silence(unanswered[0].left_ms / 1000)
            self._warn_once(silence.kind, f"{self.name}: {silence}")
        self._hold(ToBot(withdrawal=withdrawal))

    def end(self, end: pb.End) -> None:
        del self._starts[end.header.match_id]
        self._open.pop(end.header.match_id, None)
        self._hold(ToBot(end=end))

    def dispatch(self) -> None:
        if self._is_up:
            self._bot.process.flush()

    async def run(self) -> None:
        """Read the bot's output until cancelled. Raises BotFailed."""
        await self._bot.listen(lambda it: self._handle(it) if it else self._check_time())

    async def wait_until_idle(self) -> None:
        """Wait for a Python bot's `on_end`, unless it is still busy with a match."""
        while self._is_up and self._bot.process.checker.hooks_owed and not self._starts:
            await asyncio.sleep(0.01)

    def _check_time(self) -> None:
        """Called while the bot is silent, several times a second."""

    def _answer(self, answer: pb.Answer, turn: pb.Turn, came: float) -> None:
        move = None if answer.failed else answer.action_id
        self._session.answer(turn.match_id, turn.turn_id, move, answer.note)

    def _repeats(self, turn: pb.Turn) -> bool:
        return turn.match_id in self._open and self._open[turn.match_id][0].turn_id == turn.turn_id

    def _hold(self, message: ToBot) -> None:
        if self._is_up:
            self._bot.process.hold(message)

    def _handle(self, message: FromBot) -> None:
        kind, fault = message.WhichOneof("kind"), message.fault
        if kind == "answer":
            answer = message.answer
            turn, came = self._open.get(answer.match_id, (None, 0.0))
            if turn is not None and turn.turn_id == answer.turn_id:
                del self._open[answer.match_id]
                self._answer(answer, turn, came)
        elif fault.kind == protocol.STRAY_OUTPUT:
            self._warn_once(fault.kind, f"{self.name}: {fault.message}")
        elif kind == "fault":
            if self._bot.process.project.is_program and not fault.match_id:
                fault.message = f"{self.name}: {fault.message}"
            self._session.fault(fault)
        elif kind == "resign":
            self._open.pop(message.resign.match_id, None)
            self._session.resign(message.resign.match_id)
        elif kind == "warning":
            self._warn_once(message.warning, message.warning)

    def _warn_once(self, kind: str, text: str) -> None:
        if kind not in self._warned:
            self._warned.add(kind)
            self._session.warn(text)


class RestartingRunner(_PipedRunner):
    """Starts a bot again if it exits, breaks the protocol or hangs, and gives it its matches."""

    def __init__(
        self,
        bot: AsyncBotProcess,
        restart: Callable[[PlaySession], Awaitable[AsyncBotProcess]],
        concurrency: int,
        session: PlaySession,
    ) -> None:
        super().__init__(bot, session)
        self._restart = restart
        self._failures = 0
        # A Python bot with threads first leaves a stuck hook behind by itself.
        has_threads = concurrency > 1 and not bot.process.project.is_program
        self._patience_s = checker.STUCK_S * (2 if has_threads else 1)
        self._ended_unheard: dict[str, float] = {}

    def turn(self, turn: pb.Turn) -> None:
        # Only a Python bot can renew a turn's clock, and a program would answer twice.
        if not (self._repeats(turn) and self._bot.process.project.is_program):
            super().turn(turn)

    def end(self, end: pb.End) -> None:
        super().end(end)
        if end.header.match_id in self._bot.process.checker.unheard:
            self._ended_unheard[end.header.match_id] = monotonic()

    async def run(self) -> None:
        while True:
            try:
                await super().run()
            except BotFailed as failure:
                await self._recover(failure)

    def _answer(self, answer: pb.Answer, turn: pb.Turn, came: float) -> None:
        if not answer.failed:
            self._failures = 0
        super()._answer(answer, turn, came)

    def _check_time(self) -> None:
        for match_id, ended in list(self._ended_unheard.items()):
            if match_id not in self._bot.process.checker.unheard:
                del self._ended_unheard[match_id]
            elif monotonic() - ended > self._patience_s:
                text = f"it is still running {self._patience_s:g} s after the end of a match"
                raise BotFailed(checker.HANG, f"{text}, with a turn unanswered", Cause.SILENCE)

    async def _recover(self, failure: BotFailed) -> None:
        if failure.kind == protocol.INTERRUPTED:
            raise BadBot(f"{self.name} was interrupted, or its debugger was quit")
        if failure.cause is not Cause.SILENCE:
            # One of these turns may be the cause, and would end the next process too.
            for turn, _ in self._open.values():
                self._session.answer(turn.match_id, turn.turn_id, None, "")
            self._open.clear()
        self._failures += 1
        if self._failures == _MAX_FAILURES_IN_A_ROW:
            raise BadBot(f"{self.name} has failed {self._failures} times in a row: {failure}")
        self._session.count_fault(f"{self.name} failed, and is being started again: {failure}")
        old, self._is_up = self._bot, False
        await old.close(busy=True)
        self._bot, self._is_up = await self._restart(self._session), True
        for start in self._starts.values():
            self._hold(ToBot(start=start))
        for turn, came in list(self._open.values()):
            turn.left_ms = max(0, turn.left_ms - int((old.process.own_time() - came) * 1000))
            super().turn(turn)
        self.dispatch()


class _ClockKeeper(_PipedRunner):
    """Times each turn by the bot's own time, which only the side that runs the bot can know."""

    def __init__(
        self, bot: AsyncBotProcess, strict: Callable[[], bool], session: PlaySession
    ) -> None:
        super().__init__(bot, session)
        self._strict = strict
        self._last_fault = "it failed a turn"

    def turn(self, turn: pb.Turn) -> None:
        if not self._repeats(turn):
            super().turn(turn)

    def _handle(self, message: FromBot) -> None:
        self._last_fault = message.fault.message or self._last_fault
        super()._handle(message)
        self._check_time()

    def _answer(self, answer: pb.Answer, turn: pb.Turn, came: float) -> None:
        spent_us = max(0, round((self._bot.process.own_time() - came) * 1e6))
        move, is_late = answer.action_id, spent_us > turn.left_ms * 1000
        if is_late:
            self._session.timed_out(turn.match_id, turn.turn_id)
        elif answer.failed and self._strict():
            raise BotFailed("error", self._last_fault)
        failed = is_late or answer.failed
        place = turn.match_id, turn.turn_id
        self._session.answer(*place, None if failed else move, answer.note, spent_us)

    def _check_time(self) -> None:
        for turn, came in list(self._open.values()):
            if self._bot.process.own_time() - came > turn.left_ms / 1000 + 0.001:
                self._answer(pb.Answer(failed=True), turn, came)
                self.withdrawal(
                    pb.Withdrawal(match_id=turn.match_id, turn_id=turn.turn_id, timed_out=True)
                )
                self.dispatch()


async def play_matches(
    process: AsyncBotProcess,
    game: AnyGame,
    endpoint: Endpoint,
    token: str,
    hello: pb.Hello,
    reporter: Reporter,
    count: int,
    on_end: Callable[[pb.End], object],
    *,
    strict: Callable[[], bool] = lambda: False,
) -> None:
    """Play up to `count` matches with a process that is ready, for a worker. Not for users.

    It keeps the bot's clock, reconnects as need be, and returns early if the server sends it away.
    It raises ServerError for a final status, and BotFailed if the process fails or, while
    `strict()`, fails a turn. It never resigns, and the caller closes the process.
    """
    tally, finished = Tally(), asyncio.Event()

    def ended(end: pb.End) -> None:
        on_end(end)
        if tally.matches >= count:
            session.leave()
            finished.set()

    hello = deepcopy(hello)
    hello.match_limit, hello.keeps_clock = count, True
    runner = partial(_ClockKeeper, process, strict)
    session = PlaySession(runner, game, hello, reporter, tally, ended, takes_offered_nonce=True)
    reconnector = Reconnector(endpoint, bearer(token), reporter, asyncio.Event(), patient=True)
    await until_first(finished.wait(), reconnector.play(session), session.runner.run())
