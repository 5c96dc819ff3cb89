"""Real workers and small submitted bots, around a node in the test's own loop."""

import asyncio
import tempfile
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path

from sixgun.v1.submission_service_pb2 import Submission
from sixgun_server.worker.process import WorkerSettings, check_sandbox, work
from tests import needs
from tests.runtime.folders import write

PATIENCE_S = 120

_PROGRAM = """\
import json, os, sys, time
for line in sys.stdin:
    message = json.loads(line)
    if "setup" in message:
        {on_setup}
        print(json.dumps({{"ready": {{}}}}), flush=True)
    elif start := message.get("start"):
        is_real = bool(start["header"]["ladder"])
    elif turn := message.get("turn"):
        {on_turn}
        answer = {{key: turn[key] for key in ("match_id", "turn_id")}}
        print(json.dumps({{"answer": answer | {{"action_id": turn["legal_ids"][-1]}}}}), flush=True)
"""


def program(folder, on_turn="pass", on_setup="pass"):
    """Write a bot that starts quickly. In `on_turn`, `is_real` is false during validation."""
    source = _PROGRAM.format(on_turn=on_turn, on_setup=on_setup)
    write(folder, {"bot.py": source, "bot.toml": 'run = ["python", "-S", "bot.py"]'})
    return str(folder)


async def eventually(ask):
    """Return the first truthy answer of an async function."""
    async with asyncio.timeout(PATIENCE_S):
        while not (answer := await ask()):
            await asyncio.sleep(0.05)
    return answer


async def new_owner(here, name):
    """Return a client with a new owner's token."""
    return here.client(await here.admin.create_owner(name))


async def submit(author, bot, name, ladder="main"):
    """Upload a bot, and return its submission once it has passed or failed."""
    sent = await author.submit(str(bot), ladder=ladder, name=name)

    async def decided():
        found = await author.submission(ladder, name, sent.version)
        return found if found.status != Submission.STATUS_PENDING else None

    return await eventually(decided)


@cache
def sandbox():
    return check_sandbox(None, [])


@asynccontextmanager
async def running_worker(here, slots=2, name="pool"):
    """Run a worker in the test's loop, with a new token of this name. Yield its task."""
    needs.sandbox()
    token, stopping = await here.admin.create_worker_token(name), asyncio.Event()
    with tempfile.TemporaryDirectory() as folder:
        settings = WorkerSettings(here.address, token, slots, Path(folder), *sandbox())
        running = asyncio.create_task(work(settings, asyncio.Event(), stopping))
        try:
            yield running
        finally:
            stopping.set()
            await asyncio.wait([running])
