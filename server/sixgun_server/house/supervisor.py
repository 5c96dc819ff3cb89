"""Starting the house bots, and starting them again."""

import asyncio
import json
import sys
from collections import defaultdict
from contextlib import suppress

import structlog

from sixgun_server.access.authenticator import Authenticator
from sixgun_server.callers import HOUSE, Caller
from sixgun_server.config import Config
from sixgun_server.hosting.resources import Exhibition
from sixgun_server.services.ladders import house_bots

log = structlog.get_logger()

_RESTART_S = 2.0


async def run_house_bots(
    config: Config, auth: Authenticator, local_port: int, exhibition: Exhibition
) -> None:
    """Run a process for each kind of bot, so that one that thinks hard does not slow the others."""
    seats = defaultdict(list)
    for name, ladder in config.ladders.items():
        for bot, kind in house_bots(ladder, exhibition.tables > 0).items():
            token = auth.lend(Caller(HOUSE + bot, bot))
            seats[kind].append({"ladder": name, "game": ladder.game, "token": token})
    common = {"server": f"127.0.0.1:{local_port}", "pace_s": exhibition.pace_s}
    async with asyncio.TaskGroup() as group:
        for kind, listed in seats.items():
            group.create_task(_keep(kind, json.dumps(common | {"bot": kind, "seats": listed})))


async def _keep(kind: str, orders: str) -> None:
    while True:
        # Its own session keeps a terminal's Ctrl-C from it. It ends when its input does.
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "sixgun_server.house.player"),
            stdin=asyncio.subprocess.PIPE,
            stdout=sys.__stderr__,
            start_new_session=True,
        )
        assert process.stdin is not None
        try:
            process.stdin.write(f"{orders}\n".encode())
            log.error("a house bot stopped", bot=kind, status=await process.wait())
        finally:
            process.stdin.close()
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
        await asyncio.sleep(_RESTART_S)
