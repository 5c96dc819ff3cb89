"""What a full house on the site costs the bots: python -m benchmarks.audience

The server has its default limits. The audience is in a process of its own, and comes from several
loopback addresses, since one address alone is held to a fifth of the site's rate.
"""

import asyncio
import gc
import json
import os
from collections import Counter
from contextlib import closing
from http.client import HTTPConnection
from itertools import cycle
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import uvloop
from websockets.asyncio.client import connect

from benchmarks.midgame import ladder, stock
from benchmarks.slow_bots import slow_bots, spread
from benchmarks.watching import cpu_seconds, stolen_seconds
from sixgun_server import testing
from sixgun_server.children import Child
from sixgun_server.config import Limits
from sixgun_server.web.limiter import FULL_SPEED_ADDRESSES

BOTS, MATCHES, ROUNDS = 100, 200, 10
THINKING_S = (0.1, 0.3)
SECONDS = 20
SETTLING_S = 10
SOURCES = [(f"127.0.0.{2 + number}", 0) for number in range(FULL_SPEED_ADDRESSES)]


class Audience:
    def __init__(self, host):
        self.host = host
        self.rng = Random(1)
        self.counts = Counter()
        self.live = []

    def get(self, source, path):
        with closing(HTTPConnection(self.host, timeout=60, source_address=source)) as http:
            http.request("GET", path)
            response = http.getresponse()
            assert response.status == 200, (path, response.status)
            self.counts["pages"] += 1
            return response.read()

    async def matches(self, source, live):
        page = await asyncio.to_thread(self.get, source, f"/api/matches?live={live}")
        return [match["match_id"] for match in json.loads(page)["matches"]]

    async def read(self, source):
        while True:
            self.live = await self.matches(source, "true")
            finished = self.rng.choice(await self.matches(source, "false"))
            replay = f"/api/matches/{finished}/replay"
            for path in ("/", "/ladders/main", "/matches", f"/matches/{finished}", replay):
                await asyncio.to_thread(self.get, source, path)

    async def watch(self, source):
        while True:
            address = f"ws://{self.host}/sockets/watch/{self.rng.choice(self.live)}"
            async with connect(address, local_addr=source, proxy=None) as socket:
                async for push in socket:
                    assert not push.startswith('{"error"'), push
                    self.counts["pushes"] += 1

    async def attend(self, parent):
        self.live = await self.matches(SOURCES[0], "true")
        seats = zip(range(Limits().spectators), cycle(SOURCES))
        async with asyncio.TaskGroup() as tasks:
            busy = [tasks.create_task(self.read(source)) for source in SOURCES]
            busy += [tasks.create_task(self.watch(source)) for _, source in seats]
            await asyncio.sleep(SETTLING_S)
            self.counts.clear()
            parent.report(None)
            await parent.dismissed()
            parent.report(self.counts.copy())
            for task in busy:
                task.cancel()


def attend(parent, host):
    # A real audience is on other machines.
    os.nice(19)
    asyncio.run(Audience(host).attend(parent))


async def timed(server, crowd):
    before, stolen = await asyncio.to_thread(cpu_seconds, server), stolen_seconds()
    latencies = await crowd.time_turns(SECONDS)
    cpu = await asyncio.to_thread(cpu_seconds, server) - before
    rate = len(latencies) / SECONDS
    return (
        f"{spread(latencies)}; {rate:,.0f} turns a second, {cpu / SECONDS:.0%} of a core, "
        f"{(stolen_seconds() - stolen) / SECONDS:.0%} stolen"
    )


async def measure(server, tokens):
    async with slow_bots(server.address, tokens, MATCHES, THINKING_S) as crowd:
        await asyncio.sleep(SETTLING_S)
        print(f"With nobody on the site: {await timed(server, crowd)}", flush=True)
        with Child("benchmarks.audience:attend", urlsplit(server.http_url).netloc) as audience:
            await asyncio.to_thread(audience.report)
            figures = await timed(server, crowd)
            counts = await asyncio.to_thread(audience.last_report)
        print(
            f"With {Limits().spectators} spectators, {counts['pushes'] / SECONDS:.0f} pushes and "
            f"{counts['pages'] / SECONDS:.0f} pages a second: {figures}"
        )


if __name__ == "__main__":
    os.environ["PYTHONPATH"] = str(Path(__file__).parents[1])  # For the audience's process.
    with TemporaryDirectory() as folder:
        tokens, _ = stock(folder, BOTS, MATCHES, ROUNDS)
        with testing.server(data=folder, ladders={"main": ladder(ROUNDS)}) as server:
            # A collection here would be taken for the server's delay.
            gc.disable()
            uvloop.run(measure(server, tokens))
