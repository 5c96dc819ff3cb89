"""Real server processes and a real PostgreSQL, killed, frozen and restarted during play."""

import asyncio
import time
from contextlib import asynccontextmanager, contextmanager
from itertools import cycle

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
from tests.server.manual_bot import ManualBot, seat, until
from tests.server.test_crashes import Witness, check_logs

# Each test starts several processes, which takes long on a busy machine.
pytestmark = pytest.mark.timeout(600)

# A turn's time is shorter than a lease, so a clock that ran through an outage would be seen.
MAIN = {"game": "gunslingers", "house_bots": [], "clock": "3+3", "matches_per_hour": 0}
SHORT = {"lease_seconds": 4}
AT_ONCE = 4


class Roamer(Witness):
    """Dials the next node each time, as behind a load balancer, and plays until told to leave."""

    def __init__(self, servers, token):
        super().__init__("", token)
        self._addresses = cycle([server.address for server in servers])
        self.leaving = False

    async def play(self):
        while self.live or not self.leaving:
            self.address = next(self._addresses)
            try:
                wanted = 0 if self.leaving else 1000
                await self.connect(
                    live_match_ids=self.live, concurrency=AT_ONCE, match_limit=wanted
                )
                while message := await self.next():
                    await self.heed(message)
            except (grpc.aio.AioRpcError, asyncio.InvalidStateError):
                await asyncio.sleep(0.1)
            await self.hang_up()

    async def answer(self, turn):
        if self.leaving:
            await self.send(leave={})
        else:
            await asyncio.sleep(0.03)
        await super().answer(turn)


@asynccontextmanager
async def playing(anns, bobs):
    """Yields a way to wait for more play. Then the matches finish, and their logs are checked."""
    bots = [Roamer(anns, anns[0].add_bot("ann")), Roamer(bobs, bobs[0].add_bot("bob"))]

    async def more_play():
        turns = len(bots[0].turns) + 3 * AT_ONCE
        await until(lambda: len(bots[0].turns) > turns and bots[0].live)

    async with asyncio.TaskGroup() as group:
        for bot in bots:
            group.create_task(bot.play())
        await more_play()
        yield more_play
        for bot in bots:
            bot.leaving = True
    ends = bots[0].ends
    assert ends.keys() == bots[1].ends.keys() >= bots[0].started | bots[1].started
    with Client(bobs[0].address) as client:
        assert sorted(match.number for match in client.matches()) == list(range(1, len(ends) + 1))
        check_logs(bots, {match_id: client.log(match_id) for match_id in ends})
        counted = [len(ends)] * 2
        await eventually(lambda: [r.matches for r in client.leaderboard("main").rows] == counted)


async def test_matches_go_on_within_15_s_of_their_owner_being_killed(postgres_url):
    with processes(postgres_url, 3, ladders={"main": MAIN}) as (owner, second, third):
        async with playing([owner, second], [third]) as more_play:
            assert hosts_main(owner)
            killed_at = time.monotonic()
            owner.kill()
            await eventually(lambda: '"hosting"' in second.log() + third.log())
            await more_play()
            assert time.monotonic() - killed_at < 15
            assert hosts_main(second) != hosts_main(third)
        assert [fetch(each, "/ladders/main")[0] for each in (second, third)] == [200, 200]


async def test_restarting_postgresql_and_then_each_node_loses_no_match(postgres, postgres_url):
    with processes(postgres_url, 2, ladders={"main": MAIN}) as servers:
        async with playing(servers, servers[::-1]) as more_play:
            with crashed(postgres):
                for server in servers:
                    await eventually(lambda server=server: readiness(server) == (False, False))
            await more_play()
            for server in servers:
                await asyncio.to_thread(server.stop)
                await more_play()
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
    main = {"game": "quickdraw", "house_bots": [], "clock": "2+2"}
    cluster = SHORT if outage == "hangs-past-the-lease" else {"lease_seconds": 60}
    with processes(postgres_url, 2, ladders={"main": main}, cluster=cluster) as servers:
        tokens = [servers[0].add_bot(name) for name in ("ann", "bob")]
        bots = [ManualBot(s.address, token) for s, token in zip(servers, tokens, strict=True)]
        bots = await seat([await bot.connect() for bot in bots])
        turns = [await bot.expect("turn") for bot in bots]
        with crashed(postgres) if outage == "refuses" else postgres.frozen():
            for server in servers:
                await eventually(lambda server=server: readiness(server) == (False, False))
            await asyncio.sleep(5)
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
        assert played == [(log_pb2.CAUSE_BOT, 2_000_000)] * 2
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
            await asyncio.sleep(9)
            assert "bot disconnected" in owner.log()
            bob.address = owner.address
            await come_back(bob)
            again = await bob.expect("turn")
        assert again.turn_id == turn.turn_id and again.left_ms > 4000
        for bot in (ann, bob):
            await bot.hang_up()
