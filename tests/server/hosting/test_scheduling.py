import asyncio
from contextlib import aclosing

import pytest

from sixgun.errors import BadSetup
from sixgun.v1.match_pb2 import Challenge
from sixgun.v1.play_service_pb2 import Goodbye, Refusal, Turn, Waiting
from sixgun_server.callers import Caller
from sixgun_server.config import LadderConfig
from sixgun_server.errors import Forbidden, Invalid, NotNow, OverLimit
from sixgun_server.hosting.grace import GRACE_S
from sixgun_server.hosting.scheduling.free_bots import QUIET_S
from sixgun_server.hosting.scheduling.offers import LAPSE_S
from sixgun_server.hosting.scheduling.strikes import Strikes
from sixgun_server.services.ladders import house_bots
from sixgun_server.store.ladders import ladders
from tests.server.manual_bot import seat
from tests.server.manual_clock import ManualClock
from tests.server.nodes import running_node

ANN = Caller("ann")


async def test_two_bots_of_one_owner_wait_and_are_told_why(server_config):
    async with running_node(server_config, play_clock=ManualClock()) as here:
        bots = [await (await here.bot(name, "ann")).connect() for name in ("one", "two")]
        await here.clock.advance(QUIET_S + 1)
        for bot in bots:
            assert (await bot.expect("waiting")).reason == Waiting.REASON_NO_OPPONENT


async def test_a_lone_author_meets_house_bots_at_a_big_table(server_config):
    async with running_node(server_config, seats=4, house_bots=["random", "heuristic"]) as here:
        (author,) = await here.table("ann")
        end = await author.play_out()
        assert {p.bot for p in end.header.players} == {"ann", "random", "heuristic", "random-2"}
        assert end.header.rated
        assert await here.host().live_matches("", 10) == []


def test_house_bots_are_copied_only_as_a_table_needs():
    ladder = LadderConfig(game="gunslingers", seats=3, house_bots=["random"])
    assert list(house_bots(ladder)) == ["random", "random-2"]
    assert list(house_bots(ladder, exhibition=True)) == ["random", "random-2", "random-3"]
    assert house_bots(LadderConfig(game="gunslingers", house_bots=[])) == {}


async def test_the_hourly_cap_holds_over_a_restart(server_config):
    async with running_node(server_config, matches_per_hour=1) as here:
        first, second = await here.table(match_limit=5)
        await asyncio.gather(first.play_out(), second.play_out())
        waiting = await first.expect("waiting")
        assert waiting.reason == Waiting.REASON_HOURLY_CAP
        assert "limit of 1 matches an hour" in waiting.detail
        await here.stop()
        await here.start()
        await first.connect()
        assert (await first.expect("waiting")).reason == Waiting.REASON_HOURLY_CAP


async def test_an_owner_has_only_so_many_live_matches(server_config):
    async with running_node(server_config, limits={"live_matches_per_owner": 1}) as here:
        await here.table()
        second_bot = await (await here.bot("ann2", "ann")).connect()
        assert (await second_bot.expect("waiting")).reason == Waiting.REASON_OWNER_LIMIT


async def test_a_paused_ladder_starts_nothing_until_it_resumes(server_config):
    async with running_node(server_config) as here:
        await here.node.db.write(ladders.set_paused, "main", True)
        bots = [await (await here.bot(name)).connect() for name in ("ann", "bob")]
        for bot in bots:
            assert (await bot.expect("waiting")).reason == Waiting.REASON_LADDER_PAUSED
        await here.node.db.write(ladders.set_paused, "main", False)
        assert len(await seat(bots)) == 2


async def test_a_closed_ladder_says_so(server_config):
    async with running_node(server_config, closes="2020-01-01T00:00:00Z") as here:
        bots = [await (await here.bot(name)).connect() for name in ("ann", "bob")]
        assert (await bots[1].expect("waiting")).reason == Waiting.REASON_LADDER_CLOSED


async def test_ignoring_offers_suspends_a_bot_until_it_brings_a_new_version(server_config):
    async with running_node(server_config, play_clock=ManualClock()) as here:
        await here.clock.advance(GRACE_S + 1)
        keen, idle = [await (await here.bot(name)).connect() for name in ("ann", "bob")]
        for _ in range(3):
            await keen.accept()
            await keen.be_heard(Turn(match_id="none"))
            await here.clock.advance(LAPSE_S)
            assert (await keen.expect("lapse")).match_id == keen.offer.match_id
            await idle.expect("offer")
            await idle.expect("lapse")
        waiting = await idle.expect("waiting")
        assert waiting.reason == Waiting.REASON_SUSPENDED
        assert "connect a new version, or wait 10 min" in waiting.detail
        await idle.connect()
        assert (await idle.expect("waiting")).reason == Waiting.REASON_SUSPENDED
        await idle.connect(version="2")
        await seat([keen, idle])


async def test_timing_out_match_after_match_suspends_a_bot(server_config):
    async with running_node(server_config, options={"rounds": 3}) as here:
        good, bad = [await (await here.bot(n)).connect(match_limit=9) for n in ("ann", "bob")]
        for _ in range(3):
            await seat([good, bad])
            playing = asyncio.create_task(good.play_out())
            for _ in range(3):
                await bad.answer(await bad.expect("turn"), failed=True)
            await bad.expect("end")
            await playing
        assert (await bad.expect("waiting")).reason == Waiting.REASON_SUSPENDED


def test_going_back_to_a_suspended_version_is_no_way_out():
    strikes = Strikes("main", 600, lambda *_: None)
    for at, version in enumerate("111222"):
        strikes.add(Caller("ann", "ann"), version, at, at)
    assert [strikes.suspension_left_s("ann", "1", now) for now in (20, 602)] == [582, 0]


async def test_an_unrated_bot_is_offered_challenges_and_no_ladder_match(server_config):
    async with running_node(server_config, play_clock=ManualClock()) as here:
        ann = await (await here.bot("ann")).connect(unrated=True)
        bob = await (await here.bot("bob")).connect()
        assert [bot.heard[0].welcome.unrated for bot in (ann, bob)] == [True, False]
        await here.clock.advance(QUIET_S + 10)
        assert (await bob.next()).waiting.reason == Waiting.REASON_NO_OPPONENT
        async with aclosing(here.host().challenge(ANN, Challenge(bots=["ann", "bob"]))) as matches:
            started = asyncio.ensure_future(anext(matches))
            await seat([ann, bob])
            assert ((await started).rated, (await started).challenger) == (False, "ann")
        assert not any(message.HasField("waiting") for message in ann.heard)


async def test_a_short_nonce_is_refused_and_leaving_lapses_the_offer(server_config):
    async with running_node(server_config) as here:
        first, second = [await (await here.bot(name)).connect() for name in ("ann", "bob")]
        offer = await first.expect("offer")
        await first.send(accept={"match_id": offer.match_id, "nonce": b"short"})
        assert (await first.expect("refusal")).reason == Refusal.REASON_INVALID
        await first.send(leave={})
        await first.expect("lapse")
        assert (await first.expect("goodbye")).reason == Goodbye.REASON_FINISHED
        assert (await second.skip_to("lapse")).match_id == offer.match_id


async def test_a_challenge_is_unrated_takes_options_and_rotates_seats(server_config):
    async with running_node(server_config) as here:
        names = ["one", "two"]
        bots = [await (await here.bot(name, "ann")).connect(match_limit=2) for name in names]
        asked = Challenge(bots=names, matches=2, options={"gunslingers": {"rounds": 2}})

        async def follow():
            return [match async for match in here.host().challenge(ANN, asked)]

        following = asyncio.create_task(follow())
        for _ in range(2):
            await asyncio.gather(*(bot.play_out() for bot in await seat(bots)))
        ended = [match for match in await following if match.HasField("result")]
        assert [[player.bot for player in match.players] for match in ended] == [names, names[::-1]]
        assert [(m.rated, m.options.gunslingers.rounds) for m in ended] == [(False, 2)] * 2


async def test_a_challenge_that_cannot_be_played_says_why(server_config):
    async with running_node(server_config) as here:
        for name in ("ann", "bob", "cal"):
            await (await here.bot(name)).connect(concurrency=0)
        pair = {"bots": ["ann", "bob"]}
        for fields, error, words in [
            ({"bots": ["ann"]}, BadSetup, "2 to 6 seats"),
            ({"bots": ["ann", "ann"]}, Invalid, "only one seat"),
            ({"bots": ["ann", "dot"]}, NotNow, "'dot' is not connected"),
            ({"bots": ["bob", "cal"]}, Forbidden, "must be your own"),
            (pair | {"matches": 201}, OverLimit, "200 matches"),
            (pair | {"options": {"outlaws": {}}}, Invalid, "plays gunslingers"),
            (pair | {"options": {"gunslingers": {"rounds": 5000}}}, BadSetup, "rounds"),
            (pair | {"time_control": {}}, BadSetup, "clock"),
            (pair | {"time_control": {"free_ms": 61_000}}, OverLimit, "ladder's clock"),
        ]:
            with pytest.raises(error, match=words):
                await anext(here.host().challenge(ANN, Challenge(**fields)))
