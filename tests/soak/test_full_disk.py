"""The kernel refuses the writes of a real server, as it does when a disk is full."""

import asyncio
import json
import resource
from random import Random
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest

from sixgun.client import Client
from sixgun.v1 import log_pb2
from sixgun.v1.play_service_pb2 import Goodbye
from sixgun_server import testing
from tests.server.manual_bot import ManualBot, seat, until
from tests.soak.audit import audit
from tests.soak.witness import Witness

pytestmark = pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")

ROOM_FOR_THE_LOG_ALONE = 64 << 10
"""The database's files are longer than this from the start."""


def limit_files(server, size):
    _, hard = resource.prlimit(server.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (hard if size is None else size, hard))


def is_ready(server):
    try:
        with build_opener(ProxyHandler({})).open(f"{server.http_url}/readyz"):
            return True
    except HTTPError as error:
        error.close()
        return False


def errors(server):
    entries = (json.loads(line) for line in server.log().splitlines() if line.startswith("{"))
    return [entry for entry in entries if entry["level"] in ("error", "critical")]


@pytest.mark.parametrize("size", [ROOM_FOR_THE_LOG_ALONE, 0], ids=["database", "log too"])
@pytest.mark.slow
async def test_play_stops_at_no_cost_and_goes_on_once_there_is_room(size):
    main = {"game": "quickdraw", "house_bots": [], "clock": "2+1"}
    with testing.server(ladders={"main": main}) as server:
        bots = [ManualBot(server.address, server.add_bot(name)) for name in ("ann", "bob")]
        await seat([await bot.connect() for bot in bots])
        turns = [await bot.expect("turn") for bot in bots]
        limit_files(server, size)
        await bots[0].answer(turns[0])
        for bot in bots:
            assert (await bot.expect("goodbye")).reason == Goodbye.REASON_RESTARTING
        # For longer than either seat has on its clock.
        for _ in range(7):
            await asyncio.sleep(0.5)
            assert not is_ready(server)
        if size:
            first = errors(server)[0]
            assert "cannot save moves, so play stops" in first["event"]
            assert "disk" in first["cause"]

        limit_files(server, None)
        await until(lambda: is_ready(server))
        for bot, turn in zip(bots, turns, strict=True):
            await bot.connect(live_match_ids=[bot.match_id], concurrency=0)
            again = await bot.skip_to("turn")
            assert (again.turn_id, again.view, again.bank_ms) == (1, turn.view, 1000)
            await bot.answer(again)
            await bot.be_heard(again)
        await bots[0].send(resign={"match_id": bots[0].match_id})
        for bot in bots:
            await bot.skip_to("end")
            await bot.hang_up()
        with Client(server.address) as client:
            log = client.log(bots[0].match_id)
    log.verify()
    played = [moment.decision for moment in log.moments() if moment.decision]
    assert [(d.cause, d.bank_left_us) for d in played] == [(log_pb2.CAUSE_BOT, 1_000_000)] * 2


@pytest.mark.slow
async def test_a_disk_that_fails_in_the_middle_of_writes_takes_back_nothing(tmp_path):
    ladders = {"main": {"game": "gunslingers", "options": {"rounds": 4}, "house_bots": []}}
    rng = Random(1)
    with testing.server(ladders=ladders, data=tmp_path / "data") as server:
        bots = [
            Witness(name, server.add_bot(name), [server.address], "main", "gunslingers", rng, {})
            for name in ("ann", "bob")
        ]
        playing = asyncio.gather(*(bot.play() for bot in bots))
        for _ in range(2):
            goal, failures = len(bots[0].sent) + 20, len(errors(server))
            await until(lambda goal=goal: len(bots[0].sent) > goal)
            written = (tmp_path / "data" / "sixgun.db-wal").stat().st_size
            # SQLite goes back to the start of this file once it passes 4 MB.
            limit_files(server, min(written, 3_000_000) + rng.randrange(50_000))
            await until(lambda failures=failures: len(errors(server)) > failures)
            # What was told but not stored would now be gone for good.
            server.kill()
            await asyncio.to_thread(server.start)
        for bot in bots:
            bot.leave()
        await playing
        with Client(server.address, token=server.admin_token) as client:
            _, checked = audit(client, ladders, bots)
    assert checked["turns checked"] > 80
    assert not checked["timeouts"]
