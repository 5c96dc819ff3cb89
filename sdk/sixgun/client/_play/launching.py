"""Loads a bot for online play, in a process of its own or in this one."""

import asyncio
import inspect
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial

from sixgun.client._play.main_thread import MainThread, MainThreadCaller
from sixgun.client._play.piped import RestartingRunner
from sixgun.client._play.reporting import Reporter
from sixgun.client._play.session import BotRunner, PlaySession
from sixgun.errors import BadBot
from sixgun.games import AnyBot, AnyGame
from sixgun.runtime.aio import AsyncBotProcess
from sixgun.runtime.hooks import setup_failure
from sixgun.runtime.importing import checked_bot
from sixgun.runtime.in_process import class_version, load_in_process
from sixgun.runtime.inline import BOT_ERRORS
from sixgun.runtime.project import Project
from sixgun.runtime.threads import ConcurrentCaller
from sixgun.sandbox.launcher import built, start_bot

_SLOW_TO_LOAD_S = 10

_set_up: dict[type[AnyBot], asyncio.Event] = {}
"""The classes whose `setup` has begun in this process. Each event is set when that has ended."""


@asynccontextmanager
async def launched(
    bot: Project | type[AnyBot],
    game: AnyGame,
    version: str | None,
    concurrency: int,
    reporter: Reporter,
    main_thread: MainThread | None,
) -> AsyncIterator[tuple[str, Callable[[PlaySession], BotRunner]]]:
    """Load a bot, and yield its version and its runner. On exit, end its process gently."""
    if not isinstance(bot, Project) or bot.bundled:
        if isinstance(bot, Project):
            kind = load_in_process(bot, game)
        else:
            kind = checked_bot(bot, game, repr(bot))
        version = version or class_version(kind)
        if main_thread and main_thread.runs_hooks:
            await _set_up_once(kind, main_thread.set_up)
            yield version, partial(MainThreadCaller, main_thread, kind)
        else:
            await _set_up_once(kind, _set_up_on_loop)
            yield version, partial(ConcurrentCaller, kind, concurrency)
        return
    latest: AsyncBotProcess | None = None

    async def start() -> tuple[AsyncBotProcess, str]:
        nonlocal latest
        project = await asyncio.to_thread(built, bot)
        process = start_bot(project, game, concurrency=concurrency, interactive=True)
        latest = AsyncBotProcess(process)
        hint = asyncio.get_running_loop().call_later(
            _SLOW_TO_LOAD_S,
            lambda: reporter.news(
                f"Still waiting for {project.name}: {process.checker.silence(_SLOW_TO_LOAD_S)}"
            ),
        )
        try:
            for warning in (await latest.wait_ready()).warnings:
                reporter.trouble(warning)
        finally:
            hint.cancel()
        return latest, version or await asyncio.to_thread(lambda: process.contents().version())

    async def restart(session: PlaySession) -> AsyncBotProcess:
        process, now = await start()
        if now != first_version:
            changed = f"the files of {session.runner.name} have changed"
            session.stop(BadBot(f"{changed}: connect it again as a new version"))
        return process

    try:
        first, first_version = await start()
        yield first_version, partial(RestartingRunner, first, restart, concurrency)
    finally:
        if latest is not None:
            checker = latest.process.checker
            is_idle = checker.ready and not (checker.open or checker.unheard or checker.hooks_owed)
            await latest.close(busy=not is_idle)


async def _set_up_once(
    bot: type[AnyBot], set_up: Callable[[type[AnyBot]], Awaitable[None]]
) -> None:
    """Run `setup` once for the process, however many connections share the class."""
    while (done := _set_up.get(bot)) is not None:
        if done.is_set():
            return
        await done.wait()
    done = _set_up[bot] = asyncio.Event()
    try:
        await set_up(bot)
    except BaseException:
        del _set_up[bot]
        raise
    finally:
        done.set()


async def _set_up_on_loop(bot: type[AnyBot]) -> None:
    try:
        if inspect.isawaitable(returned := bot.setup()):
            await returned
    except BOT_ERRORS as error:
        raise setup_failure(bot, error) from error
