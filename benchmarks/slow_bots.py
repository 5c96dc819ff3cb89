"""Many bots that think slowly, and time the server's replies.

Each has its own connection and owner. They all live in this process, so they speak the protocol
directly, and any delay of theirs counts against the server.
"""

import asyncio
import os
import time
from contextlib import asynccontextmanager
from random import Random
from statistics import quantiles

import grpc

from sixgun.client._play.stream import Outbox
from sixgun.v1.play_service_pb2 import Accept, Answer, Hello, PlayRequest, PlayResponse


def spread(latencies):
    cuts = [1000 * cut for cut in quantiles(latencies, n=1000)]
    return (
        f"median {cuts[499]:.1f} ms, p99 {cuts[989]:.1f} ms, p99.9 {cuts[998]:.1f} ms, "
        f"worst {1000 * max(latencies):.0f} ms"
    )


@asynccontextmanager
async def slow_bots(address, tokens, matches, thinking_s):
    """Yields once the bots, which all connect at once, have been given all their seats."""
    crowd = Crowd(address, thinking_s)
    async with asyncio.timeout(900), asyncio.TaskGroup() as tasks:
        bots = [tasks.create_task(crowd.play(it, 2 * matches // len(tokens))) for it in tokens]
        while len(crowd.seats) < 2 * matches:
            await asyncio.sleep(0.05)
        yield crowd
        for bot in bots:
            bot.cancel()


class Crowd:
    def __init__(self, address, thinking_s):
        self.address = address
        self.thinking_s = thinking_s
        self.rng = Random(1)
        self.seats = set()
        self.answered_at = {}
        self.latencies = []
        self.first_turn_at = None

    async def time_turns(self, seconds):
        """From each answer to the next turn of its match."""
        self.latencies = []
        await asyncio.sleep(seconds)
        return self.latencies[:]

    async def play(self, token, at_once):
        options = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)]
        async with grpc.aio.insecure_channel(self.address, options) as channel:
            play = channel.stream_stream("/sixgun.v1.PlayService/Play")
            call, outbox = play(metadata=[("authorization", f"Bearer {token}")]), Outbox()
            await call.read()
            hello = Hello(ladder="main", version="1", concurrency=at_once, ids_only=True)
            send(outbox, hello=hello)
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
        elif kind == "start":
            self.seats.add((message.start.header.match_id, message.start.seat))
        elif kind == "offer":
            send(outbox, accept=Accept(match_id=message.offer.match_id, nonce=os.urandom(32)))
        elif kind == "end":
            self.answered_at.pop(message.end.header.match_id, None)

    def think(self, outbox, turn, now):
        match_id, self.first_turn_at = turn.match_id, self.first_turn_at or now
        if answered_at := self.answered_at.pop(match_id, None):
            self.latencies.append(now - answered_at)
        move = self.rng.choice(turn.legal_ids)
        answer = Answer(match_id=match_id, turn_id=turn.turn_id, action_id=move)
        # A first turn may be answered at once, so that the answers are spread out from the start.
        delay = self.rng.uniform(self.thinking_s[0] if answered_at else 0, self.thinking_s[1])
        asyncio.get_running_loop().call_later(delay, self.answer, outbox, answer)

    def answer(self, outbox, answer):
        self.answered_at[answer.match_id] = time.perf_counter()
        send(outbox, answer=answer)


def send(outbox, **message):
    outbox.put(PlayRequest(messages=[message]).SerializeToString())


async def write(call, outbox):
    while True:
        await call.write(await outbox.frame())
