"""Ways in which one bot might spoil the play of others."""

import asyncio
import time
from contextlib import asynccontextmanager

import pytest

from sixgun.games import quickdraw
from sixgun.v1.match_pb2 import Challenge
from sixgun.v1.play_service_pb2 import Hello, PlayRequest, Refusal, Waiting
from sixgun_server.callers import HOUSE, Caller
from sixgun_server.errors import NotNow
from sixgun_server.hosting.connections import link, lobby
from sixgun_server.hosting.play import recovery
from sixgun_server.hosting.scheduling import offers
from sixgun_server.hosting.scheduling import scheduler as seating
from sixgun_server.store.ladders import tournaments
from tests.server.nodes import running_node
from tests.server.puppet import seat, until


@asynccontextmanager
async def challenging(here, owner, **asked):
    async def follow():
        async for _ in here.host().challenge(Caller(owner), Challenge(**asked)):
            pass

    following = asyncio.create_task(follow())
    await until(lambda: here.host()._floor.seating.challenges)
    yield
    following.cancel()


async def test_an_enormous_action_is_refused_without_being_sorted(server_config, monkeypatch):
    tidied = []
    monkeypatch.setattr(type(quickdraw.GAME), "_tidy", lambda _, action: tidied.append(1))
    async with running_node(server_config, game="quickdraw") as here:
        first, _ = await here.table()
        action = {"quickdraw": {"reroll": {"dice": [2, 1] * 400_000}}}
        await first.answer(await first.expect("turn"), action=action)
        assert (await first.expect("refusal")).reason == Refusal.REASON_ILLEGAL
        assert not tidied


async def test_dialling_again_does_not_renew_the_allowance_for_waste(server_config):
    async with running_node(server_config) as here:
        flood = PlayRequest(messages=[{"answer": {"turn_id": 1}}] * 3000)
        began = time.monotonic()
        for _ in range(20):
            stream = await here.host().connect(Caller("cal", "cal"), Hello())
            await stream.send(flood)
        allowed = link.WASTE_PER_SECOND * (4 + time.monotonic() - began) + 20
        assert (
            2000
            <= here.metric("refused_actions_total", ladder="main", reason="unknown_match")
            < allowed
        )


async def test_dialling_again_and_again_cannot_keep_the_server_replaying(
    server_config, monkeypatch
):
    async with running_node(server_config) as here:
        first, second = await here.table()
        await asyncio.gather(first.play_out(), second.play_out())
        parsed, parse_log = [], recovery.parse_log
        monkeypatch.setattr(recovery, "parse_log", lambda log: parsed.append(1) or parse_log(log))
        stranger = await (await here.puppet("cal")).connect(live_match_ids=[first.match_id])
        await stranger.expect("lapse")
        assert not parsed

        monkeypatch.setattr(lobby, "_REST_PER_DECISION_S", 1000)
        await first.connect(live_match_ids=[first.match_id], concurrency=0)
        await first.expect("end")
        for _ in range(5):
            await first.connect(live_match_ids=[first.match_id], concurrency=0)
            await asyncio.sleep(0.05)
        assert len(parsed) == 1


async def test_a_seat_is_not_kept_for_ever_for_a_bot_that_stays_busy(server_config, monkeypatch):
    monkeypatch.setattr(seating, "HOLD_S", 0.5)
    async with running_node(server_config) as here:
        await here.table("ann", "bob", match_limit=9)
        victim = await (await here.puppet("cal")).connect()
        async with challenging(here, "ann", bots=["ann", "cal"]):
            await seat([victim, await (await here.puppet("dot")).connect()])


async def test_one_author_s_challenges_cannot_fill_a_house_bot(server_config):
    async with running_node(server_config) as here:
        venue = here.host()
        house = await here.puppet("spare")
        house.token = here.node.auth.lend(Caller(HOUSE + "random", "random"))
        greedy = await here.puppet("ann")
        venue._floor.seating._matchmaker.propose = lambda *_: []
        for puppet in (house, greedy):
            await puppet.connect(concurrency=8, match_limit=99)
        slow = {"free_ms": 86_400_000}
        async with challenging(here, "ann", bots=["ann", "random"], matches=8, time_control=slow):
            await house.expect("offer")
            assert venue._floor.seating.present["random"].room == 6


@pytest.mark.parametrize("way_out", ["hang up", "leave"])
async def test_sitting_on_offers_and_going_before_they_lapse_is_ignoring_them(
    server_config, monkeypatch, way_out
):
    monkeypatch.setattr(offers, "LAPSE_S", 600)
    monkeypatch.setattr(offers, "PROMPT_S", 0)
    async with running_node(server_config) as here:
        keen, idle = await (await here.puppet("ann")).connect(), await here.puppet("bob")
        for _ in range(3):
            await idle.connect()
            await idle.expect("offer")
            await keen.accept()
            offer = here.host()._floor._offers.open[keen.offer.match_id]
            await until(lambda offer=offer: any(offer.nonces))
            await (idle.hang_up() if way_out == "hang up" else idle.send(leave={}))
            await keen.expect("lapse")
        await idle.connect()
        assert (await idle.next()).waiting.reason == Waiting.REASON_SUSPENDED


async def test_a_match_played_in_time_clears_strikes_on_an_unrated_ladder_too(server_config):
    async with running_node(server_config, game="quickdraw", options={"pace": "live"}) as here:
        first, _ = await here.table()
        entrant = here.host()._floor.seating.present[first.start.header.players[0].bot]
        entrant.strikes = 2
        await first.send(resign={"match_id": first.match_id})
        await first.skip_to("end")
        assert entrant.strikes == 0


async def enter_cup(node, *bots):
    terms = {"opens_ms": 0, "closes_ms": 1 << 45, "matches_per_pairing": 1, "now_ms": 1}
    await node.db.write(tournaments.create, "cup", "main", **terms)
    for bot in bots:
        await node.db.write(tournaments.enter, "cup", bot, bot, 1)
    await node.refresh()


async def test_a_challenge_takes_no_seat_that_a_tournament_needs(server_config, monkeypatch):
    monkeypatch.setattr(seating, "HOLD_S", 600)
    async with running_node(server_config) as here:
        venue = here.host()
        await here.table("ann", "dot", match_limit=9)
        venue._floor.seating._matchmaker.propose = lambda *_: []
        for name in ("bob", "eve"):
            await (await here.puppet(name)).connect()
        await enter_cup(here.node, "ann", "bob")
        long = Challenge(bots=["eve", "bob"], options={"gunslingers": {"rounds": 1000}})
        with pytest.raises(NotNow, match="bob has entered cup"):
            await anext(venue.challenge(Caller("eve"), long))
        async with challenging(here, "eve", bots=["eve", "bob"]):
            venue._floor.seating.seat_the_waiting()
            assert not venue._floor._offers.open
            await here.node.db.write(tournaments.cancel, "cup", 1)
            await here.node.refresh()
            await until(lambda: venue._floor._offers.open)


async def test_challenges_cannot_keep_a_rival_from_its_tournament(server_config):
    async with running_node(server_config) as here:
        venue = here.host()
        venue._floor.seating._matchmaker.propose = lambda *_: []
        ann, bob, eve = [await here.puppet(name) for name in ("ann", "bob", "eve")]
        for puppet in (bob, eve):
            await puppet.connect(match_limit=99)
        async with challenging(here, "eve", bots=["eve", "bob"], matches=200):
            await asyncio.gather(bob.accept(), eve.accept())
            match_id = (await eve.expect("start")).header.match_id
            await enter_cup(here.node, "ann", "bob")
            await ann.connect()
            await eve.send(resign={"match_id": match_id})
            await bob.skip_to("end")
            await until(lambda: venue._floor._offers.open)
            assert [offer.fixture.tournament for offer in venue._floor._offers.open.values()] == [
                "cup"
            ]


async def test_long_challenges_cannot_fill_another_author_s_bot(server_config):
    async with running_node(server_config) as here:
        venue = here.host()
        venue._floor.seating._matchmaker.propose = lambda *_: []
        bob, eve = await here.puppet("bob"), await here.puppet("eve")
        for puppet in (bob, eve):
            await puppet.connect(concurrency=2, match_limit=99)
        long = {"gunslingers": {"rounds": 1000}}
        async with challenging(here, "eve", bots=["eve", "bob"], matches=8, options=long):
            await bob.expect("offer")
            assert venue._floor.seating.present["bob"].room == 1
