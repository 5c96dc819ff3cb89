"""Plays a single match for a process that someone else started, as a sandbox's worker does."""

import asyncio
from copy import deepcopy
from functools import partial
from typing import Any

from sixgun.client._endpoint import Endpoint, bearer
from sixgun.client._play.piped import PipedRunner, ReadyBot
from sixgun.client._play.reconnector import Reconnector
from sixgun.client._play.reporting import Reporter, Tally
from sixgun.client._play.session import PlaySession
from sixgun.games import AnyGame
from sixgun.runtime.aio import AsyncBotProcess
from sixgun.runtime.process import BotFailed
from sixgun.v1.play_service_pb2 import End, Hello

_RESIGN_S = 10
"""How long the End that confirms a resignation is waited for."""


async def play_one_match(
    process: AsyncBotProcess,
    game: AnyGame,
    endpoint: Endpoint,
    token: str,
    hello: Hello,
    reporter: Reporter,
) -> End | None:
    """Play one match, offered or resumed, with a process that is ready. Not promised to users.

    Returns the match's End, or None if the server sent the stream away first. It reconnects as
    need be, and raises ServerError for a final status. If the process fails, it resigns and raises
    BotFailed. Cancelling it hangs up without resigning. The caller closes the process.
    """
    ended: asyncio.Future[End] = asyncio.get_running_loop().create_future()

    def on_end(end: End) -> None:
        session.leave()
        if not ended.done():
            ended.set_result(end)

    hello = deepcopy(hello)
    hello.match_limit = 1  # So that hanging up after the match does not look like a lost stream.
    runner = partial(PipedRunner, ReadyBot.of(process), None)
    session = PlaySession(runner, game, hello, reporter, Tally(), on_end, takes_offered_nonce=True)
    reconnector = Reconnector(endpoint, bearer(token), reporter, asyncio.Event(), patient=True)
    playing = asyncio.create_task(reconnector.play(session))
    reading = asyncio.create_task(session.runner.run())
    over: list[asyncio.Future[Any]] = [ended, playing]
    try:
        await asyncio.wait([*over, reading], return_when=asyncio.FIRST_COMPLETED)
        if ended.done():
            return ended.result()
        if reading.done():
            if isinstance(reading.exception(), BotFailed) and session.live_matches:
                session.resign_all()
                await asyncio.wait(over, timeout=_RESIGN_S, return_when=asyncio.FIRST_COMPLETED)
            reading.result()
        playing.result()
        return None
    finally:
        playing.cancel()
        reading.cancel()
        await asyncio.gather(playing, reading, return_exceptions=True)
