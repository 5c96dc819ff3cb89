"""Real server processes and a real PostgreSQL, killed, frozen and restarted during play."""

import asyncio
import time
from contextlib import contextmanager

import grpc
import pytest

from sixgun.client import Client
from sixgun.v1 import log_pb2
from sixgun.v1.play_service_pb2 import Goodbye
from tests.server.cluster.helpers import (
    come_back,
    eventually,
    fetch,
    frozen,
    hosts_main,
    processes,
    readiness,
)
from tests.server.manual_bot import ManualBot, outlast, seat, until
from tests.soak.steady import steady_play

# Each test starts several processes, which takes long on a busy machine.
pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

# A turn's time is shorter than a lease, so a clock that ran through an outage would be seen.
MAIN = {"game": "gunslingers", "house_bots": [], "clock": "3+3", "matches_per_hour": 0}
SHORT = {"lease_seconds": 4}


async def test_matches_go_on_within_15_s_of_their_owner_being_killed(postgres_url):
    with processes(postgres_url, 3, ladders={"main": MAIN}) as (owner, second, third):
        async with steady_play([owner, second], [third]) as play:
            assert hosts_main(owner)
            killed_at = time.monotonic()
            owner.kill()
            await eventually(lambda: '"hosting"' in second.log() + third.log())
            await play.more()
            assert time.monotonic() - killed_at < 15
            assert hosts_main(second) != hosts_main(third)
        assert [fetch(each, "/ladders/main")[0] for each in (second, third)] == [200, 200]


async def test_restarting_postgresql_and_then_each_node_loses_no_match(postgres, postgres_url):
    with processes(postgres_url, 2, ladders={"main": MAIN}) as servers:
        async with steady_play(servers, servers[::-1]) as play:
            with crashed(postgres):
                for server in servers:
                    await eventually(lambda server=server: readiness(server) == (False, False))
            await play.more()
            for server in servers:
                await asyncio.to_thread(server.stop)
                await play.more()
                await asyncio.to_thread(server.start)
        for server in servers:
            assert postgres.password not in server.log()
            assert readiness(server) == (True, True)


@contextmanager
def crashed(postgres):
    postgres.crash()
    try:
        yield
    finally:
        postgres.start()


@pytest.mark.parametrize("outage", ["refuses", "hangs", "hangs-past-the-lease"])
async def test_no_clock_runs_while_the_database_is_away(postgres, postgres_url, outage):
    main = {"game": "quickdraw", "house_bots": [], "clock": "2+0.1"}
    cluster = SHORT if outage == "hangs-past-the-lease" else {"lease_seconds": 60}
    with processes(postgres_url, 2, ladders={"main": main}, cluster=cluster) as servers:
        tokens = [servers[0].add_bot(name) for name in ("ann", "bob")]
        bots = [ManualBot(s.address, token) for s, token in zip(servers, tokens, strict=True)]
        bots = await seat([await bot.connect() for bot in bots])
        turns = [await bot.expect("turn") for bot in bots]
        with crashed(postgres) if outage == "refuses" else postgres.frozen():
            for server in servers:
                await eventually(lambda server=server: readiness(server) == (False, False))
            lease_s = SHORT["lease_seconds"] + 1 if cluster is SHORT else 0
            await asyncio.gather(outlast(turns[0]), asyncio.sleep(lease_s))
            assert fetch(servers[0], "/healthz")[0] == 200
        for server in servers:
            await eventually(lambda server=server: readiness(server) == (True, True))
        for bot, turn in zip(bots, turns, strict=True):
            if cluster is SHORT:
                assert (await bot.expect("goodbye")).reason == Goodbye.REASON_RESTARTING
                await come_back(bot)
                assert (await bot.expect("turn")).turn_id == turn.turn_id
            await bot.answer(turn)
            await bot.be_heard(turn)
        await bots[0].send(resign={"match_id": bots[0].match_id})
        await bots[0].skip_to("end")
        servers[1].add_bot("cal")
        with Client(servers[1].address) as client:
            records = client.log(bots[0].match_id).records()
        played = [
            (r.decision.cause, r.decision.bank_left_us) for r in records if r.HasField("decision")
        ]
        assert played == [(log_pb2.CAUSE_BOT, 100_000)] * 2
        for bot in bots:
            await bot.hang_up()


async def test_an_owner_woken_past_its_lease_neither_writes_nor_tells(postgres, postgres_url):
    main = MAIN | {"clock": "60+600"}
    with processes(postgres_url, 2, ladders={"main": main}, cluster=SHORT) as (owner, other):
        ann = ManualBot(owner.address, owner.add_bot("ann"))
        bob = ManualBot(other.address, owner.add_bot("bob"))
        await seat([await ann.connect(), await bob.connect()])
        if bob.start.seat == 0:
            await bob.answer(await bob.expect("turn"))
        turn = await ann.expect("turn")

        def journal():
            return postgres.sql("SELECT * FROM journal ORDER BY 2", postgres_url)

        before = journal()
        with frozen(owner):
            await ann.answer(turn)
            await ann.answer(turn, turn_id=99)
            await ann.send(resign={"match_id": ann.match_id})
            assert (await bob.expect("goodbye")).reason == Goodbye.REASON_RESTARTING
            await come_back(bob)
            assert hosts_main(other)
        assert (await ann.next()).goodbye.reason == Goodbye.REASON_RESTARTING
        assert await ann.next() is None
        await come_back(ann)
        assert not hosts_main(owner)
        assert journal() == before
        again = await ann.expect("turn")
        assert (again.turn_id, again.view) == (turn.turn_id, turn.view)
        await ann.answer(again)
        end, _ = await asyncio.gather(ann.play_out(), bob.play_out())
        assert not any(each.forfeited for each in end.ending.result.seats)
        for bot in (ann, bob):
            await bot.hang_up()


async def test_a_silent_owner_is_found_out_before_its_lease_ends(postgres, postgres_url):
    with processes(postgres_url, 2, ladders={"main": MAIN}, cluster=SHORT) as (owner, other):
        bob = await ManualBot(other.address, owner.add_bot("bob")).connect()
        with frozen(owner):
            postgres.sql("UPDATE nodes SET expires_ms = expires_ms + 3600000", postgres_url)
            assert (await bob.expect("goodbye")).reason == Goodbye.REASON_RESTARTING
            await bob.hang_up()
            with pytest.raises(grpc.aio.AioRpcError, match="ladder main is restarting"):
                await bob.connect()
            assert not hosts_main(other)
        await bob.hang_up()


async def test_a_bot_whose_node_freezes_is_not_charged_for_it(postgres_url):
    main = {"game": "quickdraw", "house_bots": [], "clock": "8+0"}
    with processes(postgres_url, 2, ladders={"main": main}, cluster=SHORT) as (owner, other):
        ann = ManualBot(owner.address, owner.add_bot("ann"))
        bob = ManualBot(other.address, owner.add_bot("bob"))
        await seat([await ann.connect(), await bob.connect()])
        await ann.answer(await ann.expect("turn"))
        turn = await bob.expect("turn")
        with frozen(other):
            await asyncio.gather(outlast(turn), until(lambda: "bot disconnected" in owner.log()))
            bob.address = owner.address
            await come_back(bob)
            again = await bob.expect("turn")
        assert again.turn_id == turn.turn_id and again.left_ms > 4000
        for bot in (ann, bob):
            await bot.hang_up()
