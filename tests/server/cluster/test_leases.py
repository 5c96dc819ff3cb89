"""Fencing, and how ladders spread over nodes."""

import asyncio
import time
from collections import Counter
from contextlib import closing
from dataclasses import replace
from random import Random

import pytest
from sqlalchemy import update

from sixgun.v1.play_service_pb2 import Goodbye
from sixgun_server.cluster import spread
from sixgun_server.errors import CannotStart, DatabaseAway
from sixgun_server.hosting.clock import PlayClock
from sixgun_server.hosting.commit import CommitBuffer, Committer
from sixgun_server.hosting.lease import Lease
from sixgun_server.hosting.standings import Rater
from sixgun_server.metrics import Metrics
from sixgun_server.store.db import leases
from sixgun_server.store.db.database import Database
from sixgun_server.store.db.leases import ClusterState, LeaseLost
from sixgun_server.store.db.schema.cluster import nodes
from sixgun_server.store.ladders import ladders as stored_ladders
from sixgun_server.store.ladders import standings
from sixgun_server.store.matches import journal, journal_pieces
from tests.server.cluster.helpers import come_back, hosted, ladders, member, running_cluster
from tests.server.manual_bot import seat, until


def lapse(connection, node):
    connection.execute(update(nodes).where(nodes.c.id == node).values(expires_ms=0))


@pytest.fixture
def shared(database):
    """Node a has both ladders, and b has none."""
    database.transact(leases.declare, ["main", "side"])
    for name in "ab":
        database.transact(leases.renew, member(name), 600)
    assert [database.transact(leases.claim, each, "a") for each in ("main", "side")] == [1, 1]
    return database


def test_a_lease_can_be_taken_only_once_it_has_lapsed(shared):
    assert shared.transact(leases.claim, "main", "b") is None
    shared.transact(lapse, "a")
    assert shared.transact(leases.claim, "main", "a") is None
    assert shared.transact(leases.claim, "main", "b") == 2
    assert shared.transact(leases.renew, member("a"), 600).owners == {"main": "b"}
    with pytest.raises(LeaseLost) as lost:
        shared.transact(leases.fence, {"main": 1, "side": 1})
    assert lost.value.ladders == {"main", "side"}


async def test_a_commit_under_way_holds_up_a_claim_but_no_renewal(shared):
    executor = shared.add_writer("other")
    with shared.add_writer("writer").engine.begin() as writing:
        leases.fence(writing, {"main": 1})
        await executor.run(leases.renew, member("a"), 600)
        await executor.run(lapse, "a")
        claiming = asyncio.ensure_future(executor.run(leases.claim, "main", "b"))
        assert not (await asyncio.wait([claiming], timeout=0.5))[0]
    assert await claiming == 2


def test_a_node_frozen_in_a_transaction_loses_its_locks(shared, server_config):
    def freeze(connection):
        leases.fence(connection, {"main": 1})
        shared.transact(lapse, "a")
        assert shared.transact(leases.claim, "main", "b") == 2
        journal.write(connection, [journal.LadderWrites("main", 1, [("main", 1, "m", 1, b"")])])

    opened = Database.open(server_config.data, server_config.database, lease_s=2)
    with closing(opened), pytest.raises(DatabaseAway):
        opened.transact(freeze)
    assert shared.transact(journal.load, "main") == []


async def settle(database, *held, write):
    """What each ledger came to."""
    committer, outcomes = Committer(database, Metrics(), PlayClock()), {}
    for lease in held:
        ledger = CommitBuffer(
            committer,
            lease,
            0,
            0,
            lambda n=lease.ladder: outcomes.update({n: "shut"}),
            [],
            lambda _: b"",
        )
        if write:
            ledger.journal.begin(journal_pieces.JournalEntry("m"))
        ledger.after_commit(outcomes.update, {lease.ladder: "told"})
    running = asyncio.create_task(committer.run())
    await until(lambda: len(outcomes) == len(held))
    running.cancel()
    return outcomes


async def test_a_lost_ladder_is_not_written_and_does_not_fail_the_others(shared):
    shared.transact(leases.release, "main", 1)
    assert shared.transact(leases.claim, "main", "b") == 2
    outcomes = await settle(shared, Lease("main", 1), Lease("side", 1), write=True)
    assert outcomes == {"main": "shut", "side": "told"}
    assert [len(shared.transact(journal.load, each)) for each in ("main", "side")] == [0, 1]


async def test_nothing_is_told_past_the_deadline_even_with_nothing_to_write(shared):
    outcomes = await settle(shared, Lease("main", 1, time.monotonic()), Lease("side"), write=False)
    assert outcomes == {"main": "shut", "side": "told"}


async def test_standings_are_fenced_too(shared, server_config):
    shared.transact(stored_ladders.declare, server_config.ladders)
    config = server_config.ladders["main"]
    assert shared.transact(leases.claim, "main", "a") == 2
    with pytest.raises(LeaseLost):
        await Rater(shared, "main", config, 1).refit()
    assert shared.transact(standings.stored_position, "main") is None
    await Rater(shared, "main", config, 2).refit()
    assert shared.transact(standings.stored_position, "main")


def test_nodes_with_any_ladder_lists_come_to_rest():
    for seed in range(200):
        come_to_rest(Random(seed), list("uvwxyz"))


def come_to_rest(rng, names):
    lists = {node: rng.sample(names, rng.choice([1, 3, 6, 6])) for node in "abcd"}
    members = {node: member(node, *hosts) for node, hosts in lists.items()}
    state = ClusterState(members, dict.fromkeys(members, 9.0), dict.fromkeys(lists["a"], "a"))
    for _ in range(20):
        shares = [(ladder, node) for node in members for ladder in spread.share(state, node)]
        assert sorted(dict(shares)) == sorted(ladder for ladder, _ in shares)
        state.owners.update(shares)
        assert state.owners.keys() == spread.ladders(state)
        assert not any(spread.surplus(state, node, settled_s=10) for node in members)
        if not (spare := [each for node in members for each in spread.surplus(state, node, 8)]):
            break
        del state.owners[rng.choice(spare)]
    load = Counter(state.owners.values())
    for ladder, owner in state.owners.items():
        assert ladder in lists[owner]
        assert all(load[owner] <= load[node] + 1 for node in members if ladder in lists[node])


@pytest.mark.slow
async def test_a_new_node_is_given_a_quiet_ladder_and_a_stopping_one_hands_over(server_config):
    async with running_cluster(server_config) as here:
        both = ladders("main", "side")
        old = await here.start(lease_s=5, ladders=both)
        bots = await seat([await (await here.bot(old, n)).connect() for n in ("ann", "bob")])
        # With so long a lease, only a hand-over can free its ladder within the test's patience.
        new = await here.start(lease_s=600, ladders=both)
        await until(lambda: hosted(new))
        assert (hosted(old), hosted(new)) == (["main"], ["side"])
        await here.stop(new)
        await until(lambda: hosted(old) == ["main", "side"])
        await asyncio.gather(*(bot.play_out() for bot in bots))


async def test_a_node_serves_a_ladder_that_only_another_lists(server_config):
    async with running_cluster(server_config) as here:
        old, new = await here.start(), await here.start(ladders=ladders("main", "added"))
        await until(lambda: "added" in old.ownership._remote)
        assert (hosted(old), hosted(new)) == (["main"], ["added"])
        await (await here.bot(old, "ann", "added")).connect()


@pytest.mark.slow
async def test_a_relayed_stream_ends_when_the_epoch_changes(server_config):
    async with running_cluster(server_config) as here:
        owner, other = await here.start(), await here.start()
        bots = await seat([await (await here.bot(other, n)).connect() for n in ("ann", "bob")])
        # The owner is not told, so the other node has to notice for itself.
        await other.db.write(leases.claim, "main", owner.ownership.member.id)
        for bot in bots:
            assert (await bot.skip_to("goodbye")).reason == Goodbye.REASON_RESTARTING
        for bot in bots:
            await come_back(bot)
        await asyncio.gather(*(bot.play_out() for bot in bots))


async def test_loopback_is_refused_beside_a_node_on_another_machine(server_config, database):
    database.transact(leases.renew, replace(member("far"), machine="far.example"), 600)
    async with running_cluster(server_config) as here:
        with pytest.raises(CannotStart, match=r"cluster.address: a node on far.example"):
            await here.start()


async def test_a_past_season_is_hosted_only_while_no_node_has_it_in_its_file(server_config):
    async with running_cluster(server_config) as here:
        old = await here.start(ladders=ladders("main", "side"))
        bots = await seat([await (await here.bot(old, n)).connect() for n in ("ann", "bob")])
        new = await here.start(ladders=ladders("side"))
        assert not (await new.services.ladders.get("main")).closed
        await here.stop(old)
        await until(lambda: hosted(new) == ["main", "side"])
        assert (await new.services.ladders.get("main")).past_season
        for bot in bots:
            bot.address = new.address
            await come_back(bot)
        await asyncio.gather(*(bot.play_out() for bot in bots))
        back = await here.start(ladders=ladders("main", "side"))
        await until(lambda: hosted(back) == ["main"])
        assert not (await new.services.ladders.get("main")).closed
