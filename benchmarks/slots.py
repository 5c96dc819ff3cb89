"""How evenly many submitted bots share a few slots: python -m benchmarks.slots [MATCHES]

It counts matches, so a busy machine makes it slower and changes nothing else. The bots are `sed`
scripts, to keep it short.
"""

import asyncio
import logging
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from sixgun.v1.submission_service_pb2 import Submission
from sixgun_server.config import Config, LadderConfig
from sixgun_server.logging_setup import configure_logging
from tests.runtime.folders import write
from tests.server.nodes import running_node

BOTS, SLOTS = 200, 4

SCRIPT = r"""
/^\{ *"setup"/ c {"ready": {}}
/^\{ *"turn"/ !d
s/.*"match_id": *("[^"]*").*"turn_id": *([0-9]+).*"legal_ids": *\[([0-9]+).*/\1 \2 \3/
s/(.*) (.*) (.*)/{"answer": {"match_id": \1, "turn_id": \2, "action_id": \3}}/
"""


async def submit_all(here, folder):
    for number in range(BOTS):
        files = {"bot.sed": f"{SCRIPT}# {number}", "bot.toml": 'run = ["sed", "-uEf", "bot.sed"]'}
        write(folder / str(number), files)
        author = here.client(await here.admin.create_owner(f"owner{number}"))
        await author.submit(str(folder / str(number)), ladder="main", name=f"bot{number}")
        await author.close()
    while (statuses := {it.status for it in await here.admin.submissions()}) != {
        Submission.STATUS_ACTIVE
    }:
        assert Submission.STATUS_FAILED not in statuses
        await asyncio.sleep(2)


async def measure(folder, each):
    ladder = LadderConfig(game="gunslingers", bots="submitted")
    config = Config(
        data=folder / "data", port=0, http_port=0, slots=SLOTS, ladders={"main": ladder}
    )
    async with running_node(config) as here:
        await here.admin.set_paused("main", True)
        await submit_all(here, folder)
        print(f"{BOTS} bots are validated", flush=True)
        await here.admin.set_paused("main", False)
        began, wanted = time.monotonic(), BOTS * each // 2
        while here.metric("matches_total", ladder="main", outcome="played") < wanted:
            await asyncio.sleep(0.5)
        took_s, matches = time.monotonic() - began, await here.admin.matches(ladder="main")
    rated = [match for match in matches if match.rated]
    played = Counter(it.bot for match in rated for it in match.players if it.submitted)
    counts = sorted(played[f"bot{number}"] for number in range(BOTS))
    mean = sum(counts) / BOTS
    print(f"{len(rated)} rated matches of {len(matches)} on {SLOTS} slots, in {took_s:.0f} s")
    print("bots by matches played:", dict(Counter(counts)))
    fewest, most = counts[0] / mean - 1, counts[-1] / mean - 1
    print(f"the mean is {mean:.2f}, and the extremes are {fewest:+.0%} and {most:+.0%} of it")


if __name__ == "__main__":
    configure_logging(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(measure(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 8))
