"""Many slow bots, and then a crash: python -m tests.benchmarks.crowd

Each bot has its own connection and owner. They all live in this process, so they speak the protocol
directly, and any delay of theirs counts against the server. First each match is hurried to a
random point, so that the matches are of all ages. Then each turn is answered after 4 to 6 seconds.
"""

import argparse
import asyncio
import gc
import os
import resource
import time
from pathlib import Path
from random import Random
from statistics import quantiles
from tempfile import TemporaryDirectory

import grpc
import uvloop

from sixgun.client._stream import Outbox
from sixgun.v1.play_service_pb2 import Accept, Answer, Hello, PlayRequest, PlayResponse
from sixgun_server import testing
from sixgun_server.bench.measuring import DECISIONS, metric
from sixgun_server.store.accounts import ensure_bot
from sixgun_server.store.database import Database
from tests.benchmarks.watching import cpu_seconds, megabytes, restart_seconds

LADDER = {"game": "gunslingers", "clock": "10+30", "house_bots": [], "matches_per_hour": 0}
TURNS_PER_ROUND = 14
"""About as many as one seat takes in random play."""
THINKING_S = (4, 6)


class Crowd:
    def __init__(self, address):
        self.address = address
        self.rng = Random(1)
        self.dialling = asyncio.Semaphore(8)
        self.live = set()
        self.hurried_until = {}
        self.answered_at = {}
        self.latencies = []

    async def play(self, token, at_once):
        options = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)]
        async with grpc.aio.insecure_channel(self.address, options) as channel:
            play = channel.stream_stream("/sixgun.v1.PlayService/Play")
            call, outbox = play(metadata=[("authorization", f"Bearer {token}")]), Outbox()
            await call.read()
            self.dialling.release()
            send(outbox, hello=Hello(ladder="main", version="1", concurrency=at_once))
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(write(call, outbox))
                while True:
                    frame, now = await call.read(), time.perf_counter()
                    for message in PlayResponse.FromString(frame).messages:
                        self.hear(outbox, message, now)

    def hear(self, outbox, message, now):
        kind = message.WhichOneof("kind")
        if kind == "turn":
            self.think(outbox, message.turn, now)
        elif kind == "offer":
            send(outbox, accept=Accept(match_id=message.offer.match_id, nonce=os.urandom(32)))
        elif kind == "start":
            self.live.add(message.start.header.match_id)
        elif kind == "end":
            match_id = message.end.header.match_id
            self.live.discard(match_id)
            self.answered_at.pop(match_id, None)
            self.hurried_until.pop(match_id, None)

    def think(self, outbox, turn, now):
        match_id = turn.match_id
        if answered_at := self.answered_at.pop(match_id, None):
            self.latencies.append(now - answered_at)
        answer = Answer(match_id=match_id, turn_id=turn.turn_id, action=self.rng.choice(turn.legal))
        if turn.turn_id <= self.hurried_until.get(match_id, 0):
            self.answer(outbox, answer)
        else:
            self.hurried_until.pop(match_id, None)
            delay = self.rng.uniform(*THINKING_S)
            asyncio.get_running_loop().call_later(delay, self.answer, outbox, answer)

    def answer(self, outbox, answer):
        self.answered_at[answer.match_id] = time.perf_counter()
        send(outbox, answer=answer)


def send(outbox, **message):
    outbox.put(PlayRequest(messages=[message]).SerializeToString())


async def write(call, outbox):
    while True:
        await call.write(await outbox.frame())


async def measure(server, tokens, matches, rounds, seconds):
    def reading(name):
        return asyncio.to_thread(metric, server, name, "main")

    crowd = Crowd(server.address)
    async with asyncio.timeout(900), asyncio.TaskGroup() as tasks:
        bots = []
        for token in tokens:
            await crowd.dialling.acquire()
            bots.append(tasks.create_task(crowd.play(token, 2 * matches // len(tokens))))
        await asyncio.sleep(THINKING_S[1])
        turns = TURNS_PER_ROUND * rounds
        crowd.hurried_until = {match_id: crowd.rng.randrange(turns) for match_id in crowd.live}
        while crowd.hurried_until:
            await asyncio.sleep(0.1)
        # This lets the answers spread out in time.
        await asyncio.sleep(3 * THINKING_S[1])
        cpu, decisions = await asyncio.to_thread(cpu_seconds, server), await reading(DECISIONS)
        crowd.latencies = []
        await asyncio.sleep(seconds)
        latencies = crowd.latencies[:]
        cpu, total = cpu_seconds(server) - cpu, metric(server, DECISIONS, "main")
        live = metric(server, "sixgun_live_matches", "main")
        cuts = [1000 * cut for cut in quantiles(latencies, n=1000)]
        print(
            f"{metric(server, 'sixgun_connected_bots', 'main'):,.0f} bots and {live:,.0f} live "
            f"matches: {megabytes(server):.0f} MB, {(total - decisions) / seconds:,.0f} decisions "
            f"a second, {cpu / seconds:.0%} of a core, "
            f"{metric(server, 'sixgun_timeouts_total', 'main'):.0f} timeouts\n"
            f"From an answer to the next turn: median {cuts[499]:.1f} ms, p99 {cuts[989]:.1f} ms, "
            f"p99.9 {cuts[998]:.1f} ms, worst {1000 * max(latencies):.0f} ms"
        )
        server.kill()
        for bot in bots:
            bot.cancel()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bots", type=int, default=1000)
    parser.add_argument("--matches", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--seconds", type=int, default=40)
    given = parser.parse_args()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with TemporaryDirectory() as folder:
        database = Database.open(Path(folder))
        names = [f"bot{number}" for number in range(given.bots)]
        tokens = database.transact(lambda c: [ensure_bot(c, name, name) for name in names])
        database.close()
        ladder = LADDER | {"options": {"rounds": given.rounds}}
        with testing.server(data=folder, ladders={"main": ladder}) as server:
            # A collection here would be taken for the server's delay.
            gc.disable()
            uvloop.run(measure(server, tokens, given.matches, given.rounds, given.seconds))
            database = Database.open(Path(folder))
            rows = database.transact(
                lambda c: c.exec_driver_sql("SELECT count(*) FROM journal").scalar()
            )
            database.close()
            seconds = restart_seconds(server)
            time.sleep(0.5)
            print(
                f"After a crash: {metric(server, 'sixgun_live_matches', 'main'):,.0f} matches "
                f"recovered from {rows:,} rows in {seconds:.1f} s, in {megabytes(server):.0f} MB"
            )


if __name__ == "__main__":
    main()
