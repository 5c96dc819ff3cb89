"""A bot on a ladder."""

import asyncio
import signal
import threading
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from contextlib import ExitStack
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict, Unpack

from sixgun import games
from sixgun._calling import in_event_loop
from sixgun.client._endpoint import CaFile, bearer, find_endpoint, given_token, saved_bot_token
from sixgun.client._hooks import set_up
from sixgun.client._play.log_saver import LogSaver
from sixgun.client._play.reconnector import Reconnector
from sixgun.client._play.reporting import Reporter, Tally
from sixgun.client._play.session import PlaySession
from sixgun.client._queries.matches import MatchCalls
from sixgun.errors import BadSetup
from sixgun.games import AnyBot
from sixgun.loading import bot_version, checked_bot, load_bot
from sixgun.v1.play_service_pb2 import Hello

_MOST = (1 << 32) - 1


class PlayOptions(TypedDict, total=False):
    """The keywords of `play_online` and `connect`."""

    server: str | None
    token: str | None
    """Default: SIXGUN_TOKEN, or that of the login's only bot."""
    ca: CaFile
    version: str | None
    """Default: a hash of the bot's files."""
    concurrency: int
    """How many matches to play at once. Default: 1."""
    matches: int | None
    """Stop after this many, besides any that an earlier process left live."""
    unrated: bool
    """Take only challenges and other unrated matches."""
    save_logs: str | PathLike[str] | None
    """A folder in which to keep each log, once verified, and the bot's notes."""
    patient: bool
    """Keep trying even if the very first attempt finds no server."""
    game: str | None
    """The ladder's game, which saves asking the server."""
    reporter: Reporter


async def play_online(
    bot: str | type[AnyBot],
    *,
    ladder: str,
    leave: asyncio.Event | None = None,
    **options: Unpack[PlayOptions],
) -> Tally:
    """Play on a ladder, reconnecting as need be. Several may share an event loop.

    Set `leave` to finish the live matches and return; cancel it to drop them at once.
    """
    return await _play(bot, ladder, leave or asyncio.Event(), options, lambda: None)


async def _play(
    bot: str | type[AnyBot],
    ladder: str,
    leave: asyncio.Event,
    options: PlayOptions,
    on_ready: Callable[[], object],
) -> Tally:
    if unknown := options.keys() - PlayOptions.__annotations__:
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
    concurrency, matches = options.get("concurrency", 1), options.get("matches")
    if not (1 <= concurrency <= _MOST and 0 <= (matches or 0) <= _MOST):
        raise BadSetup("concurrency must be at least 1, and matches at least 0")
    endpoint = find_endpoint(options.get("server"), options.get("ca"))
    token = given_token(options.get("token")) or saved_bot_token(endpoint)
    reporter, tally = options.get("reporter", Reporter()), Tally()
    reconnector = Reconnector(
        endpoint, bearer(token), reporter, leave, options.get("patient", False)
    )

    named = options.get("game")
    game = games.get(named) if named else await reconnector.game_of(ladder)
    if game is None:
        return tally
    kind = load_bot(bot, game) if isinstance(bot, str) else checked_bot(bot, game, repr(bot))
    version = options.get("version") or bot_version(kind)
    terms = Hello(ladder=ladder, version=version, concurrency=concurrency, match_limit=matches)
    terms.unrated = options.get("unrated", False)

    with ExitStack() as stack:
        saver = None
        if (folder := options.get("save_logs")) is not None:
            open_client = partial(MatchCalls, str(endpoint), token=token, ca=options.get("ca"))
            saver = LogSaver(Path(folder), open_client, reporter, tally)
            stack.callback(saver.close)
        await set_up(kind)
        on_ready()
        session = PlaySession(kind, game, terms, reporter, tally, saver.add if saver else None)

        async def play() -> None:
            tally.replaced = await reconnector.play(session)
            if tally.replaced:
                reporter.news("Another connection of this bot has taken over.")
                session.hand_off()
            await session.hooks.wait_until_idle()
            if saver is not None:
                await saver.wait_until_idle()
            if session.error is not None:
                raise session.error

        async def heed() -> None:
            await leave.wait()
            session.leave()

        await _run_with(play, [session.hooks.run, heed, *([saver.run] if saver else [])])
    return tally


async def _run_with(
    main: Callable[[], Awaitable[None]], helpers: Sequence[Callable[[], Coroutine[Any, Any, None]]]
) -> None:
    """The helpers stop when `main` does, and whichever fails first is the failure of all."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(helper()) for helper in helpers]
            await main()
            for task in tasks:
                task.cancel()
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None


def connect(bot: str | type[AnyBot], *, ladder: str, **options: Unpack[PlayOptions]) -> Tally:
    """`play_online`, blocking. Ctrl-C finishes the live matches, and a second one interrupts."""
    if in_event_loop():
        raise BadSetup("connect cannot block a running event loop: use `await play_online(...)`")
    reporter = options.setdefault("reporter", Reporter())
    leave = asyncio.Event()
    if threading.current_thread() is not threading.main_thread():
        return asyncio.run(play_online(bot, ladder=ladder, **options))

    def begin_leaving() -> None:
        reporter.news("Finishing the live matches. Press Ctrl-C again to quit now.")
        leave.set()

    with asyncio.Runner() as runner:
        loop = runner.get_loop()
        loop.set_exception_handler(_report_unless_quitting)

        def interrupted(*_: object) -> None:
            signal.signal(signal.SIGINT, _quit)
            loop.call_soon_threadsafe(begin_leaving)

        # Until `setup` has returned, there is nothing to finish.
        before = signal.signal(signal.SIGINT, _quit)
        try:
            on_ready = partial(signal.signal, signal.SIGINT, interrupted)
            return runner.run(_play(bot, ladder, leave, options, on_ready))
        finally:
            signal.signal(signal.SIGINT, before)


def _quit(*_: object) -> None:
    raise KeyboardInterrupt


def _report_unless_quitting(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """Ctrl-C lands in whichever task is running, and asyncio would print it as that one's fault."""
    if not isinstance(context.get("exception"), KeyboardInterrupt):
        loop.default_exception_handler(context)
