import asyncio
import os
import signal

from sixgun.client import Client
from sixgun.v1 import log_pb2
from sixgun_server import testing
from sixgun_server.hosting import clock
from sixgun_server.hosting.grace import GRACE_S
from tests.server.manual_bot import ManualBot, outlast, seat
from tests.server.manual_clock import ManualClock
from tests.server.nodes import running_node


def decisions(log):
    return [record.decision for record in log.records() if record.HasField("decision")]


async def test_a_silent_seat_spends_its_bank_and_then_forfeits(server_config):
    async with running_node(server_config, play_clock=ManualClock(), clock="0.3+0.2") as here:
        first, second = await here.table()
        playing = asyncio.create_task(second.play_out())
        turn = await first.expect("turn")
        assert (turn.left_ms, turn.bank_ms) == (500, 200)
        await here.clock.advance(0.5)
        withdrawal = await first.expect("withdrawal")
        assert (withdrawal.turn_id, withdrawal.timed_out) == (1, True)
        assert (await first.expect("turn")).left_ms == 300
        await here.clock.advance(0.301)
        await first.skip_to("turn")
        await here.clock.advance(0.301)
        await playing
        own = [each for each in decisions(await here.log(first.match_id)) if each.seat == 0]
        assert [(d.cause, d.think_us, d.bank_left_us) for d in own] == [
            (log_pb2.CAUSE_TIMEOUT, 500_000, 0),
            (log_pb2.CAUSE_TIMEOUT, 300_000, 0),
            (log_pb2.CAUSE_TIMEOUT, 300_000, 0),
        ]


async def test_thinking_past_the_allowance_draws_on_the_bank(server_config):
    async with running_node(server_config, play_clock=ManualClock(), clock="0.01+600") as here:
        first, second = await here.table()
        turn = await first.expect("turn")
        await here.clock.advance(0.2)
        await first.answer(turn)
        await asyncio.gather(first.play_out(), second.play_out())
        slow = decisions(await here.log(first.match_id))[0]
        assert (slow.think_us, slow.bank_left_us) == (200_000, 599_810_000)


async def test_an_absent_seat_has_grace_after_a_restart_and_then_its_clock_runs(server_config):
    async with running_node(server_config, play_clock=ManualClock(), clock="1+0") as here:
        _, second = await here.table()
        await here.stop()
        await here.start()
        await second.connect(live_match_ids=[second.match_id])
        await here.clock.advance(GRACE_S + 0.9)
        assert here.metric("timeouts_total", ladder="main") == 0
        assert here.host().activity.matches == 1
        await here.clock.advance(0.3)
        # In a cluster the ladder has changed nodes, so the absence is not held against the bot.
        in_cluster = server_config.database is not None
        assert here.metric("timeouts_total", ladder="main") == (0 if in_cluster else 1)
        if in_cluster:
            assert (await second.skip_to("end")).ending.result.voided


async def test_stopping_the_process_for_longer_than_a_turn_costs_no_bot_any_time():
    main = {"game": "quickdraw", "house_bots": [], "clock": "2+0.1"}
    with testing.server(ladders={"main": main}) as server:
        bots = [ManualBot(server.address, server.add_bot(name)) for name in ("ann", "bob")]
        first, second = await seat([await bot.connect() for bot in bots])
        turns = [await first.expect("turn"), await second.expect("turn")]
        os.kill(server.pid, signal.SIGSTOP)
        try:
            await first.answer(turns[0])
            await outlast(turns[1])
        finally:
            os.kill(server.pid, signal.SIGCONT)
        await first.be_heard(turns[0])
        await second.answer(turns[1])
        await second.be_heard(turns[1])
        await first.send(resign={"match_id": first.match_id})
        await first.skip_to("end")
        with Client(server.address) as client:
            played = decisions(client.log(first.match_id))
        assert [(d.cause, d.bank_left_us) for d in played] == [(log_pb2.CAUSE_BOT, 100_000)] * 2
        for bot in bots:
            await bot.hang_up()


def test_the_play_clock_leaves_out_the_loop_s_own_delays(monkeypatch):
    real = [100.0]
    monkeypatch.setattr(clock.time, "monotonic", lambda: real[0])
    play_clock, stalls = clock.PlayClock(), []
    play_clock.on_stall.append(lambda: stalls.append(play_clock.now()))
    real[0] += 0.03125
    assert play_clock.now() == 0.03125
    real[0] += 0.5
    assert (play_clock.now(), stalls) == (0.05, [])
    real[0] += 5
    assert (play_clock.now(), stalls) == (0.1, [0.1])
    assert play_clock.worst_lag() == 5 - clock.TICK_S
