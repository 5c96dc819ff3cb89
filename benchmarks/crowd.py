"""A start after a crash, and then many slow bots: python -m benchmarks.crowd"""

import argparse
import asyncio
import gc
import resource
import time
from tempfile import TemporaryDirectory

import uvloop

from benchmarks.midgame import ladder, stock
from benchmarks.slow_bots import slow_bots, spread
from benchmarks.watching import cpu_seconds, megabytes, stolen_seconds
from sixgun_server import testing
from sixgun_server.bench.measuring import metric

THINKING_S = (4, 6)


async def measure(server, began, tokens, matches, settling_s, seconds):
    def readings():
        turns = metric(server, "sixgun_turn_latency_seconds_count", "main")
        return cpu_seconds(server), stolen_seconds(), turns

    async with slow_bots(server.address, tokens, matches, THINKING_S) as crowd:
        while "all matches are back" not in server.log():
            await asyncio.sleep(0.2)
        print(
            f"After the start: the first turn in {crowd.first_turn_at - began:.1f} s, "
            f"and every match back in {time.perf_counter() - began:.1f} s"
        )
        print(f"While settling: {spread(await crowd.time_turns(settling_s))}", flush=True)
        before = await asyncio.to_thread(readings)
        latencies = await crowd.time_turns(seconds)
        cpu, stolen, turns = (now - then for now, then in zip(readings(), before, strict=True))
        print(
            f"{metric(server, 'sixgun_connected_bots', 'main'):,.0f} bots and "
            f"{metric(server, 'sixgun_live_matches', 'main'):,.0f} live matches: "
            f"{megabytes(server):.0f} MB, {turns / seconds:,.0f} turns a second, "
            f"{cpu / seconds:.0%} of a core, {stolen / seconds:.0%} stolen, "
            f"{metric(server, 'sixgun_timeouts_total', 'main'):.0f} timeouts\n"
            f"Answer sent to next turn received: {spread(latencies)}"
        )
        server.kill()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bots", type=int, default=1000)
    parser.add_argument("--matches", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--settling-seconds", type=int, default=45)
    parser.add_argument("--seconds", type=int, default=60)
    given = parser.parse_args()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    # A collection here would be taken for the server's delay.
    gc.disable()
    with TemporaryDirectory() as folder:
        tokens, rows = stock(folder, given.bots, given.matches, given.rounds)
        began = time.perf_counter()
        with testing.server(data=folder, ladders={"main": ladder(given.rounds)}) as server:
            print(f"Serving {rows:,} rows after {time.perf_counter() - began:.1f} s", flush=True)
            timing = given.settling_seconds, given.seconds
            uvloop.run(measure(server, began, tokens, given.matches, *timing))


if __name__ == "__main__":
    main()
