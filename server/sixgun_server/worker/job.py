"""Carries out one assignment, from its archive to its outcome."""

import asyncio
import time
from contextlib import AsyncExitStack

from sixgun import games
from sixgun.client import Reporter, ServerError, WorkerClient, play_one_match
from sixgun.engine import TIMEOUTS_TO_FORFEIT
from sixgun.errors import BadBot, BadSetup
from sixgun.games import AnyGame
from sixgun.runtime.aio import AsyncBotProcess
from sixgun.runtime.process import BotFailed
from sixgun.sandbox.bot import SandboxedBot
from sixgun.sandbox.bubblewrap import clipped
from sixgun.sandbox.environment import Environment
from sixgun.sandbox.errors import BuildFailed
from sixgun.sandbox.limits import with_defaults
from sixgun.sandbox.trial import validate
from sixgun.v1.errors_pb2 import ERROR_REASON_BAD_TOKEN
from sixgun.v1.play_service_pb2 import Hello
from sixgun.v1.worker_service_pb2 import Assignment, SandboxOutcome
from sixgun_server.logging_setup import where_raised
from sixgun_server.worker.cache import BotCache


class _LogReporter(Reporter):
    """Puts a bot's errors and timeouts into its own log, and prints nothing."""

    def __init__(self, bot: SandboxedBot) -> None:
        super().__init__(quiet=True)
        self._bot = bot

    def trouble(self, text: str) -> None:
        self._bot.log(text)


class Job:
    def __init__(
        self,
        assignment: Assignment,
        client: WorkerClient,
        cache: BotCache,
        environment: Environment,
    ) -> None:
        self.assignment = assignment
        self._client = client
        self._cache = cache
        self._environment = environment
        self._stop: asyncio.Future[SandboxOutcome] = asyncio.get_running_loop().create_future()
        self._starting: asyncio.Future[SandboxedBot] | None = None
        self._held = AsyncExitStack()
        self._measured = SandboxOutcome()

    def stop(self, status: "SandboxOutcome.Status.ValueType", detail: str) -> None:
        """End the job soon, without resigning. It has no effect once the outcome is known."""
        if not self._stop.done():
            self._stop.set_result(SandboxOutcome(status=status, detail=detail))

    async def run(self, slots: asyncio.Semaphore) -> SandboxOutcome:
        """Return the outcome, once the sandbox has gone."""
        async with self._held:
            work = asyncio.create_task(self._work(slots))
            either: list[asyncio.Future[SandboxOutcome]] = [work, self._stop]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            work.cancel()
            await asyncio.wait([work])
            outcome = self._stop.result() if work.cancelled() else work.result()
            if self._starting is not None:
                await asyncio.wait([self._starting])
                if self._starting.exception() is None:
                    bot = self._starting.result()
                    outcome = await asyncio.to_thread(bot.finish, outcome.status, outcome.detail)
        outcome.MergeFrom(self._measured)
        return outcome

    async def _work(self, slots: asyncio.Semaphore) -> SandboxOutcome:
        try:
            await self._held.enter_async_context(slots)
            return SandboxOutcome(status=await self._load_and_play())
        except BuildFailed as failure:
            return failure.outcome
        except BadBot as error:
            status, detail = SandboxOutcome.STATUS_LOAD_FAILED, str(error)
        except BotFailed as failure:
            status, detail = SandboxOutcome.STATUS_CRASHED, failure.message
        except ServerError as error:
            # A refusal of the assignment's token means that the server has withdrawn it.
            status, detail = SandboxOutcome.STATUS_STOPPED, str(error)
            if error.reason != ERROR_REASON_BAD_TOKEN:
                status = SandboxOutcome.STATUS_WORKER_FAILED
        except (BadSetup, OSError) as error:
            status, detail = SandboxOutcome.STATUS_WORKER_FAILED, str(error)
        except Exception as error:
            status, detail = SandboxOutcome.STATUS_WORKER_FAILED, where_raised(error)
        return SandboxOutcome(status=status, detail=clipped(detail))

    async def _load_and_play(self) -> "SandboxOutcome.Status.ValueType":
        assignment = self.assignment
        if assignment.kind not in (Assignment.KIND_VALIDATE, Assignment.KIND_SEAT):
            raise BadSetup("this worker is older than the server, and cannot do such a job")
        game, limits = games.get(assignment.game), with_defaults(assignment.limits)
        prepared = await self._held.enter_async_context(self._cache.use(assignment))

        began, is_validation = time.monotonic(), assignment.kind == Assignment.KIND_VALIDATE
        self._starting = asyncio.ensure_future(
            asyncio.to_thread(
                SandboxedBot,
                prepared,
                assignment.bot,
                game,
                self._environment,
                limits,
                local=is_validation,
            )
        )
        bot = await asyncio.shield(self._starting)
        process = AsyncBotProcess(bot)
        try:
            ready = await process.wait_ready(limits.load_seconds)
        except BadBot:
            if time.monotonic() - began > limits.load_seconds:
                self._measured.limit = SandboxOutcome.LIMIT_TIME
            raise
        self._measured.load_ms = round(1000 * (time.monotonic() - began))
        for warning in ready.warnings[:20]:
            bot.log(warning)

        if is_validation:
            if assignment.seats:
                await self._validate(bot, game)
            return SandboxOutcome.STATUS_OK
        hello = Hello(ladder=assignment.ladder, version=assignment.version, concurrency=1)
        endpoint, reporter = self._client.endpoint, _LogReporter(bot)
        end = await play_one_match(process, game, endpoint, assignment.token, hello, reporter)
        seats = end.ending.result.seats[end.seat : end.seat + 1] if end else []
        if any(seat.forfeited and seat.timeouts >= TIMEOUTS_TO_FORFEIT for seat in seats):
            raise BotFailed("hang", "it forfeited by missing moves: it hung, was slow, or raised")
        return SandboxOutcome.STATUS_OK if end else SandboxOutcome.STATUS_STOPPED

    async def _validate(self, bot: SandboxedBot, game: AnyGame) -> None:
        playing = asyncio.ensure_future(asyncio.to_thread(validate, bot, game, self.assignment))
        try:
            failure = await asyncio.shield(playing)
        except asyncio.CancelledError:
            bot.abort()
            await asyncio.wait([playing])
            raise
        if failure is not None:
            raise BotFailed("validation", failure)
