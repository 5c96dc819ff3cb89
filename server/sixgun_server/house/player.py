"""The process of one kind of house bot. Its orders hold tokens, so they come on standard input."""

import asyncio
import json
import os
import sys
import threading
from typing import Any

from sixgun import games
from sixgun.client import Reporter, play_online
from sixgun.games import AnyBot, AnyTurn
from sixgun.games.bot import overrides
from sixgun.loading import bot_version, load_bot
from sixgun_server.callers import HOUSE, VISITOR

CONCURRENCY = 32


def _paced(bot: type[AnyBot], pace_s: float) -> type[AnyBot]:
    """Slow enough to watch, except for an author, who came for results."""
    if not pace_s or overrides(bot, "act_batch"):
        return bot

    async def act(self: AnyBot, turn: AnyTurn) -> Any:
        if all(player.owner.startswith((HOUSE, VISITOR)) for player in turn.match.players):
            await asyncio.sleep(min(pace_s, turn.seconds_left / 4))
        action = bot.act(self, turn)
        return await action if asyncio.iscoroutine(action) else action

    return type(bot.__name__, (bot,), {"act": act})


async def _play(orders: dict[str, Any]) -> None:
    async with asyncio.TaskGroup() as group:
        for seat in orders["seats"]:
            bot = load_bot(orders["bot"], games.get(seat["game"]))
            playing = play_online(
                _paced(bot, orders["pace_s"]),
                server=orders["server"],
                version=bot_version(bot),
                concurrency=CONCURRENCY,
                patient=True,
                reporter=Reporter(quiet=True),
                **seat,
            )
            group.create_task(playing)


def _end_with_the_server() -> None:
    while os.read(0, 1):
        pass
    os._exit(0)


if __name__ == "__main__":
    given = json.loads(sys.stdin.readline())
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    asyncio.run(_play(given))
