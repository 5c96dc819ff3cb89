"""Two well-behaved bots that play on while a test kills, stops or freezes their servers."""

import asyncio
from contextlib import asynccontextmanager
from random import Random

from sixgun.client import Client
from tests.server.manual_bot import until
from tests.soak.audit import audit_outages
from tests.soak.witness import Witness

_AT_ONCE = 4


class SteadyPlay:
    def __init__(self, anns, bobs):
        self.bots = []
        for name, servers in (("ann", anns), ("bob", bobs)):
            token, addresses = servers[0].add_bot(name), [each.address for each in servers]
            self.bots.append(Witness(name, token, addresses, "main", "gunslingers", Random(1), {}))
            self.bots[-1].concurrency = _AT_ONCE

    async def more(self, turns=3 * _AT_ONCE):
        """Wait until there have been that many more turns, and a match is live."""
        ann = self.bots[0]
        goal = len(ann.sent) + turns
        await until(lambda: len(ann.sent) > goal and ann.live)


@asynccontextmanager
async def steady_play(anns, bobs):
    """Each bot dials its own list of servers. Afterwards the matches finish, and are audited."""
    play = SteadyPlay(anns, bobs)
    async with asyncio.TaskGroup() as group:
        for bot in play.bots:
            group.create_task(bot.play())
        await play.more()
        yield play
        for bot in play.bots:
            bot.leave()
    with Client(bobs[0].address) as client:
        counts = await asyncio.to_thread(audit_outages, client, ["main"], play.bots)
    assert (counts["timeouts"], counts["void matches"]) == (0, 0)
    # With no timeout, each logged decision answers a turn that its bot was told.
    assert counts["decisions"] == sum(len(bot.sent) for bot in play.bots)
