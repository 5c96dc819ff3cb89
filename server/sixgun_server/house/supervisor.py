"""Starting the house bots, and starting them again."""

import asyncio
import json
import sys
from collections import defaultdict
from contextlib import suppress
from itertools import cycle, islice
from typing import TYPE_CHECKING

import structlog

from sixgun_server.callers import HOUSE, Caller
from sixgun_server.config import LadderConfig

if TYPE_CHECKING:
    from sixgun_server.app.node import Node

log = structlog.get_logger()

_RESTART_S = 2.0


def house_bots(ladder: LadderConfig, exhibition: bool = False) -> dict[str, str]:
    """Each house bot's name on a ladder, and the registered bot that plays under it.

    A bot takes one seat at a table, so numbered copies make up the number that a table needs.
    """
    kinds = ladder.house_bots
    needed = max(len(kinds), ladder.seats if exhibition else ladder.seats - 1)
    return {
        kind if at < len(kinds) else f"{kind}-{at // len(kinds) + 1}": kind
        for at, kind in enumerate(islice(cycle(kinds), needed))
    }


async def keep_house(node: "Node") -> None:
    """One process for each kind of bot, so that one that thinks hard does not slow the others."""
    seats = defaultdict(list)
    for name, ladder in node.config.ladders.items():
        for bot, kind in house_bots(ladder, node.exhibition.tables > 0).items():
            token = node.auth.lend(Caller(HOUSE + bot, bot))
            seats[kind].append({"ladder": name, "game": ladder.game, "token": token})
    common = {"server": f"127.0.0.1:{node.local_port}", "pace_s": node.exhibition.pace_s}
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
