"""What a bot that uses its whole clock costs the others: python -m benchmarks.slow_rival [S]

Two ladders run side by side, each with four bots that take 50 ms a move. One also has a bot with
concurrency 16 that answers 0.3 s before its time is up.
"""

import asyncio
import os
import sys
from contextlib import suppress

from sixgun_server import testing
from tests.server.manual_bot import ManualBot

LADDER = {"game": "gunslingers", "house_bots": [], "matches_per_hour": 0}


async def play(bot, concurrency, thinking_s):
    async def answer(turn):
        await asyncio.sleep(thinking_s(turn))
        async with writing:
            await bot.answer(turn)

    writing = asyncio.Lock()
    await bot.connect(concurrency=concurrency, match_limit=1 << 30)
    async with asyncio.TaskGroup() as answers:
        while message := await bot.next():
            if message.HasField("offer"):
                accept = {"match_id": message.offer.match_id, "nonce": os.urandom(32)}
                async with writing:
                    await bot.send(accept=accept)
            elif message.HasField("turn"):
                answers.create_task(answer(message.turn))


async def measure(server, seconds):
    def bot(name, ladder):
        return ManualBot(server.address, server.add_bot(name), ladder)

    quick = {name: [bot(f"{name}{n}", name) for n in range(4)] for name in ("alone", "shared")}
    slow = bot("slow", "shared")
    playing = [play(slow, 16, lambda turn: turn.left_ms / 1000 - 0.3)]
    playing += [play(each, 1, lambda _: 0.05) for bots in quick.values() for each in bots]
    with suppress(TimeoutError):
        await asyncio.wait_for(asyncio.gather(*playing), seconds)
    alone, shared = (len(ended(*bots)) for bots in quick.values())
    print(
        f"In {seconds:.0f} s the four finished {alone} matches alone, and {shared} beside the slow "
        f"bot ({shared / alone:.0%}), {len(ended(slow))} of them against it."
    )


def ended(*bots):
    return {m.end.header.match_id for bot in bots for m in bot.heard if m.HasField("end")}


if __name__ == "__main__":
    with testing.server(ladders={"alone": LADDER, "shared": LADDER}) as running:
        asyncio.run(measure(running, float(sys.argv[1]) if sys.argv[1:] else 100))
