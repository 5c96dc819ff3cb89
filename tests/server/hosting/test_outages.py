"""Heartbeats, grace when many streams are lost together, and strikes for being away."""

import asyncio

import pytest

from sixgun.v1.play_service_pb2 import Goodbye, Turn, Waiting
from sixgun_server.hosting.connections.presence import DOUBT_S, SILENT_S
from sixgun_server.hosting.grace import GRACE_S
from sixgun_server.hosting.outages import LONGEST_OUTAGE_S, TOGETHER_S, Outages
from sixgun_server.hosting.scheduling.offers import LAPSE_S
from sixgun_server.hosting.scheduling.strikes import RETRY_ABSENT_S
from tests.server.manual_bot import ManualBot, seat, until
from tests.server.manual_clock import ManualClock
from tests.server.nodes import running_node


@pytest.fixture
async def here(server_config):
    """Both seats are asked at once, and have no bank."""
    main = {"game": "quickdraw", "clock": "10+0"}
    async with running_node(server_config, play_clock=ManualClock(), **main) as node:
        await node.clock.advance(GRACE_S + 1)
        yield node


async def wait(here, seconds):
    """Let time pass in steps, as it really does."""
    for _ in range(round(seconds * 2)):
        await here.clock.advance(0.5)
        await here.host().live_match("")  # This waits for a commit.


async def beat(*bots):
    for bot in bots:
        await bot.send(heartbeat={})
        await bot.skip_to("heartbeat")


async def hang_up(here, *bots):
    left = here.host().activity.bots - len(bots)
    for bot in bots:
        await bot.hang_up()
    await until(lambda: here.host().activity.bots == left)


def timeouts(here):
    return here.metric("timeouts_total", ladder="main")


async def test_a_silent_stream_is_kept_but_gets_no_offer_until_it_is_heard(here):
    ann = await (await here.bot("ann")).connect()
    assert ann.heard[0].welcome.heartbeat_ms == 2000
    await beat(ann)
    await here.clock.advance(600)
    bob = await (await here.bot("bob")).connect()
    await wait(here, 1)
    assert here.host().activity == (0, 0, 0, 2)
    await beat(ann)
    await wait(here, 0.5)
    await seat([ann, bob])


@pytest.mark.parametrize("silently", [False, True])
async def test_no_clock_runs_while_many_owners_are_cut_off(here, silently):
    bots = await here.table()
    await (beat(*bots) if silently else hang_up(here, *bots))
    await wait(here, 85)
    for bot in bots:
        await bot.connect(live_match_ids=[bot.match_id])
        turn = await bot.skip_to("turn")
        assert (turn.turn_id, turn.left_ms) == (1, 10_000)
    await wait(here, 10.5)
    assert timeouts(here) == 2


@pytest.mark.parametrize("silently", [False, True])
async def test_one_owner_cannot_buy_time_with_any_number_of_bots(here, silently):
    first, second = await here.table()
    await second.answer(await second.expect("turn"))
    owner = first.start.header.players[0].owner
    own = [first] + [await (await here.bot(f"spare{n}", owner)).connect() for n in range(4)]
    await (beat(*own) if silently else hang_up(here, *own))
    await wait(here, 10.5)
    assert timeouts(here) == 1


async def test_a_bot_that_stays_away_after_an_outage_pays_for_that(here):
    first, second = await here.table()
    await hang_up(here, first, second)
    await wait(here, 5)
    await second.connect()
    playing = asyncio.create_task(second.play_out())
    await until(lambda: second.heard[-1].HasField("turn"))
    await wait(here, GRACE_S + 9)
    assert not any(m.HasField("end") for m in second.heard)
    while not playing.done():
        await wait(here, 1)
        await asyncio.sleep(0.01)
    assert [seat.forfeited for seat in playing.result().ending.result.seats] == [True, False]


async def test_matches_are_voided_when_an_outage_does_not_end(here):
    bots = await here.table()
    await hang_up(here, *bots)
    await wait(here, LONGEST_OUTAGE_S + GRACE_S + 11)
    summary = await here.admin.match(bots[0].match_id)
    assert (summary.result.voided, timeouts(here)) == (True, 0)
    assert "cut off by an outage" in summary.void_reason


async def test_a_bot_that_is_already_away_shares_the_grace_of_an_outage(here):
    first, second = await here.table()
    await second.answer(await second.expect("turn"))
    others = await here.table("cal", "dee")
    await hang_up(here, first)
    await wait(here, TOGETHER_S + 1)
    await hang_up(here, second, *others)
    await wait(here, 60)
    assert timeouts(here) == 0


async def test_a_bot_that_is_not_back_from_one_outage_shares_the_next(here):
    first, second = await here.table()
    cal = await (await here.bot("cal")).connect()
    await hang_up(here, first, second)
    await wait(here, TOGETHER_S + 1)
    await second.connect(live_match_ids=[second.match_id])
    await hang_up(here, second, cal)
    await wait(here, 60)
    assert timeouts(here) == 0


async def test_an_outage_may_spread_to_the_last_owner(here):
    first, second = await here.table()
    await first.answer(await first.expect("turn"))
    await hang_up(here, first, await (await here.bot("cal")).connect())
    await wait(here, TOGETHER_S + 1)
    await hang_up(here, second)
    await wait(here, 60)
    assert timeouts(here) == 0


async def test_no_clock_runs_after_a_restart_while_the_proxy_is_still_down(server_config):
    main = {"game": "quickdraw", "clock": "10+0"}
    async with running_node(server_config, play_clock=ManualClock(), **main) as here:
        await here.table()
    async with running_node(server_config, play_clock=ManualClock(), **main) as here:
        await wait(here, GRACE_S + 30)
        assert (here.host().activity.matches, timeouts(here)) == (1, 0)


async def test_a_bot_without_heartbeats_shares_the_grace_of_a_silent_outage(here):
    older = await here.table()
    await beat(*await here.table("cal", "dee"))
    await wait(here, 50)
    await hang_up(here, *older)
    await wait(here, 60)
    assert timeouts(here) == 0


@pytest.mark.parametrize("alone", [False, True])
async def test_a_second_timeout_waits_to_see_if_there_is_an_outage(server_config, alone):
    async with running_node(server_config, play_clock=ManualClock(), clock="0.5+0") as here:
        await here.clock.advance(GRACE_S + 1)
        first, second = await here.table()
        if not alone:
            await beat(await (await here.bot("cal")).connect())
        await beat(first)
        await wait(here, 0.5)
        await second.answer(await second.expect("turn"))
        turn = await first.skip_to("turn")
        await wait(here, SILENT_S if alone else 2 * DOUBT_S)
        assert timeouts(here) == 1
        await first.answer(turn)
        await first.be_heard(turn)
        # Without an outage, the wait has bought no time.
        assert timeouts(here) == 1 + alone


@pytest.mark.parametrize(("connected", "needed"), [(2, 2), (4, 2), (6, 3), (10, 4), (100, 13)])
def test_an_outage_takes_more_owners_where_more_are_connected(connected, needed):
    outages = Outages()
    for number in range(connected):
        outages.add_stream((f"ladder{number % 2}", f"bot{number}"), f"owner{number}")
    for number in range(needed):
        assert not outages.current(0)
        outages.lose_stream((f"ladder{number % 2}", f"bot{number}"), 0, 0, is_silent=False)
    assert outages.current(0)


def test_streams_that_are_lost_one_by_one_are_no_outage():
    outages = Outages()
    for name in "abc":
        outages.add_stream(("main", name), name)
    for number, name in enumerate("abc"):
        outages.lose_stream(("main", name), number * (TOGETHER_S + 1), 0, is_silent=False)
        assert not outages.current(number * (TOGETHER_S + 1))


async def test_a_late_hello_of_the_same_process_does_not_send_it_away(here):
    ann = await here.bot("ann")
    here.bots.append(twin := ManualBot(ann.address, ann.token))
    await ann.connect(session=b"one")
    await twin.connect(session=b"one")
    assert (await ann.expect("goodbye")).reason == Goodbye.REASON_RESTARTING
    await ann.connect(session=b"two")
    assert (await twin.expect("goodbye")).reason == Goodbye.REASON_REPLACED


async def ignore_offers(here, keen, count):
    for _ in range(count):
        await keen.accept()
        await keen.be_heard(Turn(match_id="none"))
        await here.clock.advance(LAPSE_S)
        await keen.expect("lapse")


async def test_one_absence_is_one_strike(here):
    keen, sleeper = [await (await here.bot(name)).connect() for name in ("ann", "bob")]
    await sleeper.be_heard(Turn(match_id="none"))
    await ignore_offers(here, keen, 3)
    assert (await sleeper.skip_to("waiting")).reason == Waiting.REASON_NOT_ANSWERING
    await here.clock.advance(RETRY_ABSENT_S - 1)
    assert here.host().activity.offers == 0
    await here.clock.advance(1)
    await ignore_offers(here, keen, 1)
    await sleeper.connect()
    await seat([keen, sleeper])


async def test_three_absences_suspend_a_bot_even_past_a_restart(here):
    keen, idle = [await (await here.bot(name)).connect() for name in ("ann", "bob")]
    for _ in range(3):
        await idle.be_heard(Turn(match_id="none"))
        await ignore_offers(here, keen, 1)
    assert (await idle.skip_to("waiting")).reason == Waiting.REASON_SUSPENDED
    await here.stop()
    await here.start()
    await idle.connect()
    assert "wait 10 min" in (await idle.expect("waiting")).detail
    await keen.connect()
    await here.clock.advance(600)
    await seat([keen, idle])
