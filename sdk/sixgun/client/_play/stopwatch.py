"""Online play with times taken at the stream, for the server's benchmark."""

import asyncio
from functools import partial
from time import perf_counter

from sixgun import games
from sixgun.client._endpoint import bearer, find_endpoint
from sixgun.client._play.reconnector import Reconnector
from sixgun.client._play.reporting import Reporter, Tally
from sixgun.client._play.session import PlaySession
from sixgun.client._play.stream import Outbox
from sixgun.loading import load_bot
from sixgun.runtime.threads import ConcurrentCaller
from sixgun.v1.play_service_pb2 import Hello, PlayResponse


async def play_with_stopwatch(
    game_name: str, address: str, ladder: str, token: str, sent: list[float], received: list[float]
) -> None:
    """Play the `random` bot, one match at a time, until cancelled. Not promised to users.

    `sent` gains the time of each frame sent, and `received` that of each turn received.
    """

    class TimedOutbox(Outbox):
        async def frame(self) -> bytes:
            frame = await super().frame()
            sent.append(perf_counter())
            return frame

    class TimedSession(PlaySession):
        def receive(self, frame: PlayResponse) -> None:
            now = perf_counter()
            # A match's first turn comes with its start, and follows no answer.
            if len(frame.messages) == 1 and frame.messages[0].HasField("turn"):
                received.append(now)
            super().receive(frame)

    game, reporter = games.get(game_name), Reporter(quiet=True)
    hello = Hello(ladder=ladder, version="timed", concurrency=1)
    runner = partial(ConcurrentCaller, load_bot("random", game), 1)
    session = TimedSession(runner, game, hello, reporter, Tally(), None)
    session.outbox = TimedOutbox()
    endpoint = find_endpoint(address, None)
    reconnector = Reconnector(endpoint, bearer(token), reporter, asyncio.Event(), False)
    await asyncio.gather(reconnector.play(session), session.runner.run())
