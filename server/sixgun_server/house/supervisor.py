"""Starts the house bots' processes, and restarts any that stops."""

import asyncio
from collections import defaultdict

import structlog

from sixgun_server.access.authenticator import Authenticator
from sixgun_server.callers import HOUSE, Caller
from sixgun_server.children import keep_running
from sixgun_server.config import Config
from sixgun_server.hosting.resources import Exhibition
from sixgun_server.services.ladders import house_bots

log = structlog.get_logger()


async def run_house_bots(
    config: Config, auth: Authenticator, local_port: int, exhibition: Exhibition
) -> None:
    """Run a process for each kind of bot, so that one that thinks hard does not slow the others."""
    seats = defaultdict(list)
    for name, ladder in config.ladders.items():
        for bot, kind in house_bots(ladder, exhibition.tables > 0).items():
            token = auth.lend(Caller(HOUSE + bot, bot))
            seats[kind].append((name, ladder.game, token))
    server = f"127.0.0.1:{local_port}"
    async with asyncio.TaskGroup() as group:
        for kind, listed in seats.items():
            group.create_task(_run_bot(kind, server, exhibition.pace_s, listed))


async def _run_bot(kind: str, *args: object) -> None:
    await keep_running(
        "sixgun_server.house.player:play",
        kind,
        *args,
        on_exit=lambda status: log.error("a house bot stopped", bot=kind, status=status),
    )
