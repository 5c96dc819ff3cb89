"""Plays a bot on a ladder: `play_online`, and its blocking form `connect`."""

import asyncio
import threading
from contextlib import AsyncExitStack
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TypedDict, Unpack

from sixgun import games
from sixgun.client._endpoint import CaFile, bearer, find_endpoint, given_token, saved_bot_token
from sixgun.client._play.launching import launched
from sixgun.client._play.log_saver import LogSaver
from sixgun.client._play.main_thread import MainThread
from sixgun.client._play.reconnector import Reconnector, until_first
from sixgun.client._play.reporting import Reporter, Tally
from sixgun.client._play.session import PlaySession
from sixgun.client._queries.matches import MatchCalls
from sixgun.errors import BadSetup
from sixgun.games import AnyBot
from sixgun.runtime.inline import in_event_loop
from sixgun.runtime.project import Project
from sixgun.sandbox.launcher import built, find_bot_project
from sixgun.v1.play_service_pb2 import Hello

_MAX_COUNT = (1 << 32) - 1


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
    trust: bool
    """Run a downloaded submission with no sandbox."""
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
    return await _play(_found(bot, options), ladder, leave or asyncio.Event(), options, None)


def connect(bot: str | type[AnyBot], *, ladder: str, **options: Unpack[PlayOptions]) -> Tally:
    """Play on a ladder, blocking. Ctrl-C finishes the live matches, and a second one interrupts."""
    if in_event_loop():
        raise BadSetup("connect cannot block a running event loop: use `await play_online(...)`")
    reporter = options.setdefault("reporter", Reporter())
    if threading.current_thread() is not threading.main_thread():
        return asyncio.run(play_online(bot, ladder=ladder, **options))
    leave, found = asyncio.Event(), _found(bot, options)
    if isinstance(found, Project):
        found = built(found)  # Here, Ctrl-C can stop it.
    is_here = not isinstance(found, Project) or found.bundled

    def begin_leaving() -> None:
        reporter.news("Finishing the live matches. Press Ctrl-C again to quit now.")
        leave.set()

    main_thread = MainThread(begin_leaving, is_here and options.get("concurrency", 1) == 1)
    return main_thread.run(partial(_play, found, ladder, leave, options, main_thread))


def _found(bot: str | type[AnyBot], options: PlayOptions) -> Project | type[AnyBot]:
    return find_bot_project(bot, options.get("trust", False)) if isinstance(bot, str) else bot


async def _play(
    bot: Project | type[AnyBot],
    ladder: str,
    leave: asyncio.Event,
    options: PlayOptions,
    main_thread: MainThread | None,
) -> Tally:
    if unknown := options.keys() - PlayOptions.__annotations__:
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
    concurrency, matches = options.get("concurrency", 1), options.get("matches")
    if not (1 <= concurrency <= _MAX_COUNT and 0 <= (matches or 0) <= _MAX_COUNT):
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

    async with AsyncExitStack() as stack:
        saver = None
        if (folder := options.get("save_logs")) is not None:
            open_client = partial(MatchCalls, str(endpoint), token=token, ca=options.get("ca"))
            saver = LogSaver(Path(folder), open_client, reporter, tally)
            stack.callback(saver.close)
        version, make_runner = await stack.enter_async_context(
            launched(bot, game, options.get("version"), concurrency, reporter, main_thread)
        )
        if main_thread is not None:
            main_thread.is_playing = True
        hello = Hello(ladder=ladder, version=version, concurrency=concurrency, match_limit=matches)
        hello.unrated = options.get("unrated", False)
        session = PlaySession(
            make_runner, game, hello, reporter, tally, saver.add if saver else None
        )

        async def play() -> None:
            tally.replaced = await reconnector.play(session)
            if tally.replaced:
                reporter.news("Another connection of this bot has taken over.")
            await session.runner.wait_until_idle()
            if saver is not None:
                await saver.wait_until_idle()
            if session.error is not None:
                raise session.error

        async def leave_when_asked() -> None:
            await leave.wait()
            session.leave()
            await asyncio.Future()

        helpers = [leave_when_asked(), *([saver.run()] if saver else [])]
        await until_first(play(), session.runner.run(), *helpers)
    return tally
