"""Ways in which one bot might spoil the play of others."""

import asyncio
import time
from contextlib import asynccontextmanager

import pytest

from sixgun.games import quickdraw
from sixgun.v1.match_pb2 import Challenge
from sixgun.v1.play_service_pb2 import Hello, PlayRequest, Refusal, Turn, Waiting
from sixgun_server.callers import HOUSE, Caller
from sixgun_server.errors import NotNow
from sixgun_server.hosting import resumption
from sixgun_server.hosting.connections import lobby
from sixgun_server.hosting.grace import GRACE_S
from sixgun_server.hosting.play import recovery
from sixgun_server.hosting.scheduling.offers import LAPSE_S, PROMPT_S
from sixgun_server.hosting.scheduling.sources.source import HOLD_S
from sixgun_server.store.tournaments import entries, tournaments
from tests.server.manual_bot import seat, until
from tests.server.manual_clock import ManualClock
from tests.server.nodes import running_node


@asynccontextmanager
async def challenging(here, owner, **asked):
    async def follow():
        async for _ in here.host().challenge(Caller(owner), Challenge(**asked)):
            pass

    following = asyncio.create_task(follow())
    await until(lambda: here.host().activity.challenges)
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


async def test_reconnecting_does_not_renew_the_allowance_for_waste(server_config):
    async with running_node(server_config) as here:
        flood = PlayRequest(messages=[{"answer": {"turn_id": 1}}] * 3000)
        began = time.monotonic()
        for _ in range(20):
            stream = await here.host().connect(Caller("cal", "cal"), Hello())
            await stream.send(flood)
        allowed = lobby.WASTE_PER_SECOND * (4 + time.monotonic() - began) + 20
        assert (
            2000
            <= here.metric("refused_actions_total", ladder="main", reason="unknown_match")
            < allowed
        )


async def test_reconnecting_again_and_again_cannot_keep_the_server_replaying(
    server_config, monkeypatch
):
    async with running_node(server_config, play_clock=ManualClock()) as here:
        first, second = await here.table()
        await asyncio.gather(first.play_out(), second.play_out())
        parsed, parse_log = [], recovery.parse_log
        monkeypatch.setattr(recovery, "parse_log", lambda log: parsed.append(1) or parse_log(log))
        stranger = await (await here.bot("cal")).connect(live_match_ids=[first.match_id])
        await stranger.expect("lapse")
        assert not parsed

        monkeypatch.setattr(resumption, "MS_PER_DECISION", 4000)
        await first.connect(live_match_ids=[first.match_id], concurrency=0)
        await first.expect("end")
        await first.connect(live_match_ids=[first.match_id], concurrency=0)
        await until(lambda: here.clock.sleepers)
        assert len(parsed) == 1
        await here.clock.advance(3600)
        await first.expect("end")


async def test_a_seat_is_not_kept_for_ever_for_a_bot_that_stays_busy(server_config):
    async with running_node(server_config, play_clock=ManualClock()) as here:
        await here.table("ann", "bob", match_limit=9)
        victim = await (await here.bot("cal")).connect()
        async with challenging(here, "ann", bots=["ann", "cal"]):
            other = await (await here.bot("dot")).connect()
            await here.clock.advance(HOLD_S - 1)
            assert not here.host().activity.offers
            await here.clock.advance(1)
            await seat([victim, other])


async def test_one_author_s_challenges_cannot_fill_a_house_bot(server_config):
    async with running_node(server_config, play_clock=ManualClock()) as here:
        house = await here.bot("spare")
        house.token = here.node.auth.lend(Caller(HOUSE + "random", "random"))
        for bot in (house, await here.bot("ann")):
            await bot.connect(concurrency=8, match_limit=99, unrated=True)
        slow = {"free_ms": 86_400_000}
        async with challenging(here, "ann", bots=["ann", "random"], matches=8, time_control=slow):
            await here.clock.advance(1)
            assert here.host().activity.offers == 2


@pytest.mark.parametrize("way_out", ["hang up", "leave"])
async def test_sitting_on_offers_and_going_before_they_lapse_is_ignoring_them(
    server_config, way_out
):
    async with running_node(server_config, play_clock=ManualClock()) as here:
        await here.clock.advance(GRACE_S + 1)
        keen, idle = await (await here.bot("ann")).connect(), await here.bot("bob")
        for _ in range(3):
            await idle.connect()
            await idle.expect("offer")
            await keen.accept()
            await keen.be_heard(Turn(match_id="none"))
            await here.clock.advance(PROMPT_S)
            await (idle.hang_up() if way_out == "hang up" else idle.send(leave={}))
            await keen.expect("lapse")
        await idle.connect()
        assert (await idle.next()).waiting.reason == Waiting.REASON_SUSPENDED


async def test_a_match_played_in_time_clears_strikes_on_an_unrated_ladder_too(server_config):
    unrated = {"game": "quickdraw", "options": {"pace": "live"}}
    async with running_node(server_config, play_clock=ManualClock(), **unrated) as here:
        await here.clock.advance(GRACE_S + 1)
        bots = [await (await here.bot(n)).connect(match_limit=9) for n in ("ann", "bob")]
        for _ in range(2):
            for _ in range(2):
                await bots[0].skip_to("offer")
                await here.clock.advance(LAPSE_S)
                for bot in bots:
                    await bot.skip_to("lapse")
            first, _ = await seat(bots)
            await first.send(resign={"match_id": first.match_id})
            for bot in bots:
                await bot.skip_to("end")


async def enter_cup(node, *bots):
    terms = {"opens_ms": 0, "closes_ms": 1 << 45, "matches_per_pairing": 1, "now_ms": 1}
    await node.db.write(tournaments.create, "cup", "main", **terms)
    for bot in bots:
        await node.db.write(entries.enter, "cup", bot, bot, 1)
    await node.refresh()


async def test_a_challenge_takes_no_seat_that_a_tournament_needs(server_config):
    async with running_node(server_config, play_clock=ManualClock()) as here:
        await here.table("ann", "dot", match_limit=9)
        for name in ("bob", "eve"):
            await (await here.bot(name)).connect(unrated=True)
        await enter_cup(here.node, "ann", "bob")
        long = Challenge(bots=["eve", "bob"], options={"gunslingers": {"rounds": 1000}})
        with pytest.raises(NotNow, match="bob has entered cup"):
            await anext(here.host().challenge(Caller("eve"), long))
        async with challenging(here, "eve", bots=["eve", "bob"]):
            await here.clock.advance(1)
            assert not here.host().activity.offers
            await here.node.db.write(tournaments.cancel, "cup", 1)
            await here.node.refresh()
            await here.clock.advance(1)
            assert here.host().activity.offers == 1


async def test_challenges_cannot_keep_a_rival_from_its_tournament(here):
    ann, bob, eve = [await here.bot(name) for name in ("ann", "bob", "eve")]
    for bot in (bob, eve):
        await bot.connect(match_limit=99, unrated=True)
    async with challenging(here, "eve", bots=["eve", "bob"], matches=200):
        await seat([bob, eve])
        await enter_cup(here.node, "ann", "bob")
        await ann.connect()
        await eve.send(resign={"match_id": eve.match_id})
        await bob.skip_to("end")
        assert (await bob.expect("offer")).tournament == "cup"


async def test_long_challenges_cannot_fill_another_author_s_bot(server_config):
    async with running_node(server_config, play_clock=ManualClock()) as here:
        for name in ("bob", "eve"):
            await (await here.bot(name)).connect(concurrency=2, match_limit=99, unrated=True)
        long = {"gunslingers": {"rounds": 250}}
        async with challenging(here, "eve", bots=["eve", "bob"], matches=8, options=long):
            await here.clock.advance(1)
            assert here.host().activity.offers == 1


@pytest.mark.parametrize("ended", [True, False], ids=["ended", "live"])
async def test_a_rival_s_challenge_is_outside_the_hourly_cap_after_a_restart(server_config, ended):
    async with running_node(server_config, matches_per_hour=1) as here:
        ann, bob = [await (await here.bot(n)).connect(unrated=True) for n in ("ann", "bob")]
        async with challenging(here, "ann", bots=["ann", "bob"]):
            await seat([ann, bob])
            if ended:
                await asyncio.gather(ann.play_out(), bob.play_out())
        await here.stop()
        await here.start()
        await ann.connect(concurrency=2)
        assert (await ann.skip_to("waiting")).reason == Waiting.REASON_HOURLY_CAP
        await bob.connect(concurrency=2)
        await (await here.bot("cal")).connect()
        assert (await bob.skip_to("offer")).rated


async def test_a_slow_bot_holds_one_rival_at_a_time_and_then_rests(server_config):
    async with running_node(server_config, play_clock=ManualClock()) as here:
        slow = await (await here.bot("slow")).connect(concurrency=16, match_limit=99)
        ann = await (await here.bot("ann")).connect(match_limit=99)
        await seat([slow, ann])
        bob = await (await here.bot("bob")).connect(match_limit=99)
        playing = asyncio.create_task(ann.play_out())
        await slow.skip_to("turn")
        await here.clock.advance(100)
        assert not here.host().activity.offers
        await slow.send(resign={"match_id": slow.match_id})
        await playing

        # With two rivals it may hold one for a third of the time, so it rests for 200 s.
        await seat([ann, bob])
        await (await here.bot("cal")).connect()
        await here.clock.advance(199)
        assert not here.host().activity.offers
        await here.clock.advance(2)
        assert here.host().activity.offers == 1
