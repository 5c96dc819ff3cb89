"""The process of one kind of house bot."""

import asyncio
from typing import Any

from sixgun import games
from sixgun.client import Reporter, play_online
from sixgun.games import AnyBot, AnyTurn
from sixgun.games.bot import overrides
from sixgun.loading import bot_version, load_bot
from sixgun_server.callers import HOUSE
from sixgun_server.children import Parent

CONCURRENCY = 32

Seat = tuple[str, str, str]
"""A ladder, its game, and the token to connect with."""


def _paced(bot: type[AnyBot], pace_s: float) -> type[AnyBot]:
    """Slow a bot down enough to watch, at a table of house bots alone."""
    if not pace_s or overrides(bot, "act_batch"):
        return bot

    async def act(self: AnyBot, turn: AnyTurn) -> Any:
        if all(player.owner.startswith(HOUSE) for player in turn.match.players):
            await asyncio.sleep(min(pace_s, turn.seconds_left / 4))
        action = bot.act(self, turn)
        return await action if asyncio.iscoroutine(action) else action

    return type(bot.__name__, (bot,), {"act": act})


def play(_: Parent, kind: str, server: str, pace_s: float, seats: list[Seat]) -> None:
    """Connect the bot `kind` once for each seat, and play until the server ends this process."""
    asyncio.run(_play(kind, server, pace_s, seats))


async def _play(kind: str, server: str, pace_s: float, seats: list[Seat]) -> None:
    async with asyncio.TaskGroup() as group:
        for ladder, game, token in seats:
            bot = load_bot(kind, games.get(game))
            playing = play_online(
                _paced(bot, pace_s),
                server=server,
                ladder=ladder,
                game=game,
                token=token,
                version=bot_version(bot),
                concurrency=CONCURRENCY,
                patient=True,
                reporter=Reporter(quiet=True),
            )
            group.create_task(playing)
