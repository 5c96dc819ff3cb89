"""The SDK's `random` bot in a process of its own. Each plays until it is dismissed."""

import asyncio
from bisect import bisect
from collections.abc import Coroutine, Sequence
from multiprocessing.connection import Connection
from time import perf_counter
from typing import Any, NamedTuple

from sixgun import games
from sixgun.client import Reporter, Tally, play_online
from sixgun.client._endpoint import bearer, find_endpoint
from sixgun.client._play.reconnector import Reconnector
from sixgun.client._play.session import PlaySession
from sixgun.client._play.stream import Outbox
from sixgun.loading import load_bot
from sixgun.v1.play_service_pb2 import Hello, PlayResponse
from sixgun_server.bench.children import dismissed

GAME = "gunslingers"


class Stamps(NamedTuple):
    """When one bot's frames were sent, and its turns received. Processes share this clock."""

    sent: list[float]
    received: list[float]


def latencies(bots: Sequence[Stamps]) -> list[float]:
    """In a lone match one seat acts at a time, so a turn follows from the last frame sent."""
    sent = sorted(at for bot in bots for at in bot.sent)
    return [at - sent[bisect(sent, at) - 1] for bot in bots for at in bot.received]


def play_many(
    pipe: Connection, address: str, ladder: str, token: str, at_once: int, bot: str = "random"
) -> None:
    playing = play_online(
        bot,
        ladder=ladder,
        server=address,
        token=token,
        concurrency=at_once,
        reporter=Reporter(quiet=True),
    )
    asyncio.run(_until_dismissed(pipe, playing))
    pipe.send(None)


def play_timed(pipe: Connection, address: str, ladder: str, token: str) -> None:
    """As `play_online` does, one match at a time, with a stopwatch on the stream."""
    stamps = Stamps([], [])

    class TimedOutbox(Outbox):
        async def frame(self) -> bytes:
            frame = await super().frame()
            stamps.sent.append(perf_counter())
            return frame

    class TimedSession(PlaySession):
        def receive(self, frame: PlayResponse) -> None:
            now = perf_counter()
            # A match's first turn comes with its start, and follows no answer.
            if len(frame.messages) == 1 and frame.messages[0].HasField("turn"):
                stamps.received.append(now)
            super().receive(frame)

    async def play() -> None:
        game, reporter = games.get(GAME), Reporter(quiet=True)
        hello = Hello(ladder=ladder, version="timed", concurrency=1)
        session = TimedSession(load_bot("random", game), game, hello, reporter, Tally(), None)
        session.outbox = TimedOutbox()
        endpoint = find_endpoint(address, None)
        reconnector = Reconnector(endpoint, bearer(token), reporter, asyncio.Event(), False)
        await asyncio.gather(reconnector.play(session), session.hooks.run())

    asyncio.run(_until_dismissed(pipe, play()))
    pipe.send(stamps)


async def _until_dismissed(pipe: Connection, play: Coroutine[Any, Any, object]) -> None:
    tasks = asyncio.create_task(play), asyncio.create_task(dismissed(pipe))
    done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    for task in done:
        task.result()
