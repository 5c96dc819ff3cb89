"""Loads a bot for online play, in a process of its own or in this one."""

import asyncio
import inspect
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import NamedTuple

from sixgun._calling import BOT_ERRORS, explain
from sixgun.client._play.main_thread import MainThread
from sixgun.client._play.piped import PipedRunner, ReadyBot
from sixgun.client._play.reporting import Reporter
from sixgun.client._play.session import BotRunner, PlaySession
from sixgun.errors import BadBot
from sixgun.games import AnyBot, AnyGame
from sixgun.loading import bot_version, checked_bot, load_bot
from sixgun.runtime.aio import AsyncBotProcess
from sixgun.runtime.build import build
from sixgun.runtime.concurrent import ConcurrentRunner
from sixgun.runtime.process import BotProcess
from sixgun.runtime.project import Project, find_project

_SLOW_TO_LOAD_S = 10

_set_up: dict[type[AnyBot], asyncio.Event] = {}
"""The classes whose `setup` has begun in this process. Each event is set when that has ended."""


class Launched(NamedTuple):
    version: str
    make_runner: Callable[[PlaySession], BotRunner]


def separate_project(bot: str | type[AnyBot]) -> Project | None:
    """Return the bot's project if it needs a process of its own."""
    project = find_project(bot) if isinstance(bot, str) else None
    return None if project is None or project.bundled else project


@asynccontextmanager
async def launched(
    bot: str | type[AnyBot],
    game: AnyGame,
    version: str | None,
    concurrency: int,
    reporter: Reporter,
    main_thread: MainThread | None,
) -> AsyncIterator[Launched]:
    """Load a bot and run its `setup`. On exit, end its process gently."""
    start: Callable[[], Awaitable[ReadyBot]]
    if (project := separate_project(bot)) is not None:
        start = partial(_start_process, project, game, version, concurrency, reporter)
    else:
        kind = load_bot(bot, game) if isinstance(bot, str) else checked_bot(bot, game, repr(bot))
        version = version or bot_version(kind)
        await _set_up_once(kind, main_thread.set_up if main_thread else _set_up_on_loop)
        if main_thread is None:
            yield Launched(version, partial(ConcurrentRunner, kind, concurrency))
            return
        start = partial(_start_on_main_thread, main_thread, kind, version)

    first, runners = await start(), []

    def make_runner(session: PlaySession) -> BotRunner:
        runners.append(PipedRunner(first, start, session))
        return runners[0]

    try:
        yield Launched(first.version, make_runner)
    finally:
        await (runners[0] if runners else first.pipe).close()


async def _start_process(
    project: Project, game: AnyGame, version: str | None, concurrency: int, reporter: Reporter
) -> ReadyBot:
    await asyncio.to_thread(build, project)
    process = BotProcess(project, game, concurrency=concurrency, interactive=True)
    pipe = AsyncBotProcess(process)
    hint = asyncio.get_running_loop().call_later(
        _SLOW_TO_LOAD_S, reporter.news, f"Still waiting for {process.not_ready(_SLOW_TO_LOAD_S)}"
    )
    try:
        for warning in (await pipe.wait_ready()).warnings:
            reporter.trouble(warning)
        version = version or await asyncio.to_thread(lambda: process.contents().version())
    except BaseException:
        await pipe.close(busy=True)
        raise
    finally:
        hint.cancel()
    return ReadyBot.of(pipe, version, concurrency)


async def _start_on_main_thread(thread: MainThread, bot: type[AnyBot], version: str) -> ReadyBot:
    return ReadyBot(thread.serve(bot), bot.__name__, version=version)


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
        raise BadBot(f"{bot.__name__}.setup failed:\n{explain(error)}") from error
