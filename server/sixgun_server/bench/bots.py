"""The SDK's `random` bot in a process of its own. Each plays until it is dismissed."""

import asyncio
from bisect import bisect
from collections.abc import Coroutine, Sequence
from typing import Any, NamedTuple

from sixgun import games
from sixgun.client import Reporter, play_online, play_with_stopwatch
from sixgun_server.children import Parent

GAME = games.NAMES[0]
"""The floors were measured on the first built-in game."""


class Stamps(NamedTuple):
    """When one bot's frames were sent, and its turns received. Processes share this clock."""

    sent: list[float]
    received: list[float]


def latencies(bots: Sequence[Stamps]) -> list[float]:
    """In a lone match one seat acts at a time, so a turn follows from the last frame sent."""
    sent = sorted(at for bot in bots for at in bot.sent)
    return [at - sent[bisect(sent, at) - 1] for bot in bots for at in bot.received]


def play_many(
    parent: Parent, address: str, ladder: str, token: str, at_once: int, bot: str = "random"
) -> None:
    playing = play_online(
        bot,
        ladder=ladder,
        server=address,
        token=token,
        concurrency=at_once,
        reporter=Reporter(quiet=True),
    )
    asyncio.run(_until_dismissed(parent, playing))
    parent.report(None)


def play_timed(parent: Parent, address: str, ladder: str, token: str) -> None:
    """As `play_online` does, one match at a time, with a stopwatch on the stream."""
    stamps = Stamps([], [])

    playing = play_with_stopwatch(GAME, address, ladder, token, stamps.sent, stamps.received)
    asyncio.run(_until_dismissed(parent, playing))
    parent.report(stamps)


async def _until_dismissed(parent: Parent, play: Coroutine[Any, Any, object]) -> None:
    tasks = asyncio.create_task(play), asyncio.create_task(parent.dismissed())
    done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    for task in done:
        task.result()
