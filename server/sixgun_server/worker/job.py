"""Carries out one assignment, from its archive to its outcome."""

import asyncio
import time
from contextlib import AsyncExitStack, suppress
from typing import Any

from sixgun import games
from sixgun.client import Reporter, ServerError, WorkerClient, play_matches
from sixgun.engine import TIMEOUTS_TO_FORFEIT
from sixgun.errors import BadSetup
from sixgun.games import AnyGame
from sixgun.lab.trial import validate
from sixgun.runtime.aio import AsyncBotProcess
from sixgun.runtime.checker import Cause, LoadFailed
from sixgun.sandbox.bot import SandboxedBot
from sixgun.sandbox.bubblewrap import clipped
from sixgun.sandbox.errors import BuildFailed
from sixgun.sandbox.limits import with_defaults
from sixgun.sandbox.usage import oom_kills
from sixgun.v1.errors_pb2 import ERROR_REASON_BAD_TOKEN
from sixgun.v1.pipe_pb2 import ToBot
from sixgun.v1.play_service_pb2 import End, Hello
from sixgun.v1.worker_service_pb2 import Assignment, SandboxOutcome
from sixgun_server.worker import faults
from sixgun_server.worker.cache import BotCache
from sixgun_server.worker.machine import Machine
from sixgun_server.worker.seat_socket import SeatSocket

MOST_MATCHES = 1000
"""In one leg. The server ends it no later."""
_LOG_BYTES = 600_000
"""The logs of a leg's latest matches must fit in one report."""


class _LogReporter(Reporter):
    """Puts a bot's errors and timeouts into its own log, and prints nothing."""

    def __init__(self, bot: SandboxedBot) -> None:
        super().__init__(quiet=True)
        self._bot = bot

    def trouble(self, text: str) -> None:
        self._bot.log(text)


class _Bot(SandboxedBot):
    turn_id = 0
    """Of its latest turn, or 0 once that turn's match has ended."""

    def hold(self, message: ToBot) -> None:
        super().hold(message)
        self.turn_id = 0 if message.HasField("end") else message.turn.turn_id or self.turn_id


class Job:
    def __init__(
        self,
        assignment: Assignment,
        client: WorkerClient,
        cache: BotCache,
        machine: Machine,
        seat_socket: SeatSocket | None,
    ) -> None:
        self.assignment = assignment
        self._is_validation = assignment.kind == Assignment.KIND_VALIDATE
        self._client, self._seat_socket = client, seat_socket
        self._cache = cache
        self._machine = machine
        self._runtime = machine.runtime
        self._first_runtime = len(machine.runtimes) - 1
        self._oom_kills = 0
        self._stop: asyncio.Future[SandboxOutcome] = asyncio.get_running_loop().create_future()
        self._starting: asyncio.Future[_Bot] | None = None
        self._held = AsyncExitStack()
        self._played: list[SandboxOutcome] = []
        self._load_ms = 0

    def stop(self, status: "SandboxOutcome.Status.ValueType", detail: str) -> None:
        """End the job soon. It has no effect once the outcome is known."""
        if not self._stop.done():
            self._stop.set_result(SandboxOutcome(status=status, detail=detail))

    async def run(self, slots: asyncio.Semaphore) -> list[SandboxOutcome]:
        """Return each match's outcome once the sandbox has gone. The last is the job's."""
        async with self._held:
            work = asyncio.create_task(self._work(slots))
            either: list[asyncio.Future[Any]] = [work, self._stop]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            work.cancel()
            await asyncio.wait([work])
            error = None if work.cancelled() else work.exception()
            outcome = self._stop.result() if work.cancelled() else _first_account(error)
            if error is not None:
                # At once, since whatever was wrong with it may be put right at any moment.
                with suppress(OSError):
                    await asyncio.to_thread(self._machine.look_at_runtime)
            try:
                outcome = await self._finish(outcome)
                if isinstance(error, Exception) and not self._is_excused(error, outcome):
                    await self._judge(error, outcome)
            except Exception as trouble:
                outcome = _first_account(trouble)
        outcome.runtime = self._runtime
        return self._with_earlier(outcome)

    async def _work(self, slots: asyncio.Semaphore) -> None:
        await self._held.enter_async_context(slots)
        assignment, self._oom_kills = self.assignment, oom_kills()
        if self._is_validation:
            self._runtime = await asyncio.to_thread(self._machine.look_at_runtime)
        elif assignment.kind != Assignment.KIND_SEAT:
            raise BadSetup("this worker is older than the server, and cannot do such a job")
        game, limits = games.get(assignment.game), with_defaults(assignment.limits)
        prepared = await self._held.enter_async_context(self._cache.use(assignment))

        began, terms = time.monotonic(), (game, self._machine.environment, limits)
        self._starting = asyncio.ensure_future(
            asyncio.to_thread(_Bot, prepared, assignment.bot, *terms)
        )
        bot = await asyncio.shield(self._starting)
        process = AsyncBotProcess(bot)
        ready = await process.wait_ready(limits.load_seconds)
        self._load_ms = round(1000 * (time.monotonic() - began))
        for warning in ready.warnings[:20]:
            bot.log(warning)
        if not self._is_validation:
            await self._play(process, bot, game)
        elif assignment.seats:
            await self._validate(bot, game)

    async def _play(self, process: AsyncBotProcess, bot: _Bot, game: AnyGame) -> None:
        def on_end(end: End) -> None:
            self._played.append(outcome := bot.match_outcome())
            for seat in end.ending.result.seats[end.seat : end.seat + 1]:
                if seat.forfeited and seat.timeouts >= TIMEOUTS_TO_FORFEIT:
                    outcome.status = SandboxOutcome.STATUS_CRASHED
                    outcome.detail = "it forfeited by missing moves: it hung, was slow, or raised"

        assignment, endpoint = self.assignment, self._client.endpoint
        if self._seat_socket:
            endpoint = await self._seat_socket.endpoint(endpoint, assignment.token)
        await play_matches(
            process,
            game,
            endpoint,
            assignment.token,
            Hello(ladder=assignment.ladder, version=assignment.version, concurrency=1),
            _LogReporter(bot),
            MOST_MATCHES,
            on_end,
            # An error may be the runtime's doing, and then must not cost a move.
            strict=lambda: not self._is_validated_runtime(),
        )

    async def _validate(self, bot: SandboxedBot, game: AnyGame) -> None:
        playing = asyncio.ensure_future(asyncio.to_thread(validate, bot, game, self.assignment))
        try:
            failure = await asyncio.shield(playing)
        except asyncio.CancelledError:
            bot.abort()
            await asyncio.wait([playing])
            raise
        if failure is not None:
            raise failure

    @property
    def _bot(self) -> _Bot | None:
        starting = self._starting
        return starting.result() if starting and not starting.exception() else None

    async def _finish(self, outcome: SandboxOutcome) -> SandboxOutcome:
        """End the sandbox, if there is one, and add what it printed and used."""
        if self._starting is not None:
            await asyncio.wait([self._starting])
        if (bot := self._bot) is None:
            return outcome
        return await asyncio.to_thread(bot.finish, outcome.status, outcome.detail)

    def _is_excused(self, error: Exception, outcome: SandboxOutcome) -> bool:
        """Whether nothing has failed, though the job ended with an error."""
        failure, bot = faults.failure_of(error), self._bot
        # A program may take the End of its match for the end of its work.
        if failure and failure.exit_status == 0 and self._played and bot and bot.turn_id <= 1:
            outcome.status, outcome.detail, outcome.match_id = SandboxOutcome.STATUS_OK, "", ""
            return True
        return isinstance(error, ServerError)

    def _is_validated_runtime(self) -> bool:
        """Whether every runtime that the worker has seen since the job began is one."""
        validated = self.assignment.validated_runtimes
        self._machine.look_at_runtime()
        for runtime in reversed(self._machine.runtimes[self._first_runtime :]):
            if runtime not in validated:
                self._runtime = runtime
                return False
        return True

    async def _judge(self, error: Exception, outcome: SandboxOutcome) -> None:
        machine, failure = self._machine, faults.failure_of(error)
        saw_oom_kill = oom_kills() > self._oom_kills
        is_unexplained = faults.was_killed(failure) and not (outcome.limit or saw_oom_kill)
        trouble = await asyncio.to_thread(machine.trouble)
        if not await self._cache.is_intact(self.assignment):
            trouble = "files of the bot's build were removed from the worker's disk"
        evidence = faults.Evidence(
            error,
            self._is_validation,
            bool(outcome.limit),
            self._is_validation or await asyncio.to_thread(self._is_validated_runtime),
            trouble,
            saw_oom_kill,
            machine.count_kill(self.assignment.archive_sha256) if is_unexplained else 0,
        )
        verdict = faults.judge(evidence)
        outcome.status, outcome.cause = verdict.status, verdict.cause
        outcome.detail = clipped(verdict.reason or outcome.detail)
        if isinstance(error, LoadFailed) and error.failure.cause is Cause.SILENCE:
            outcome.limit = outcome.limit or SandboxOutcome.LIMIT_TIME

    def _with_earlier(self, outcome: SandboxOutcome) -> list[SandboxOutcome]:
        outcomes = self._played
        is_good = outcome.status in (SandboxOutcome.STATUS_OK, SandboxOutcome.STATUS_STOPPED)
        if outcomes and is_good and not outcome.match_id:
            outcomes[-1].stderr += outcome.stderr
            outcomes[-1].runtime = outcome.runtime
        else:
            outcomes.append(outcome)
        outcomes[0].load_ms, room = self._load_ms, _LOG_BYTES
        for each in reversed(outcomes):
            room -= len(each.stderr.encode())
            if room < 0:
                each.stderr = "[left out: the later matches of its leg printed too much]\n"
        return outcomes


def _first_account(error: BaseException | None) -> SandboxOutcome:
    """Describe how the work ended. A failure is ours until the evidence has been weighed."""
    if not isinstance(error, Exception):
        return SandboxOutcome(status=SandboxOutcome.STATUS_OK)
    outcome = error.outcome if isinstance(error, BuildFailed) else SandboxOutcome()
    outcome.status, outcome.detail = (
        SandboxOutcome.STATUS_WORKER_FAILED,
        clipped(faults.describe(error)),
    )
    # A refusal of the assignment's token means that the server has withdrawn it.
    if isinstance(error, ServerError) and error.reason == ERROR_REASON_BAD_TOKEN:
        outcome.status = SandboxOutcome.STATUS_STOPPED
    return outcome
