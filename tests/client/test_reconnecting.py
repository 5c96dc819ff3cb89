"""Which endings are retried, and how a bot gets past dead addresses and silent streams."""

import asyncio
import socket

import pytest
from grpc import StatusCode

from sixgun.client import Client, ServerError, Unreachable
from sixgun.client._play import failover
from sixgun.client._play.heartbeat import TICKS_PER_BEAT, Heartbeat
from sixgun.v1 import play_service_pb2 as pb
from tests.client.script import goodbye, scripted, turn

FINAL = [
    StatusCode.UNAUTHENTICATED,
    StatusCode.PERMISSION_DENIED,
    StatusCode.NOT_FOUND,
    StatusCode.INVALID_ARGUMENT,
]
RETRIED = [code for code in StatusCode if code not in (StatusCode.OK, *FINAL)]
REASONS = ["", "ERROR_REASON_FROM_THE_FUTURE"]


@pytest.fixture
def closed_and_silent():
    """Two addresses: one refuses connections, and the other accepts them and says nothing."""
    with socket.socket() as closed, socket.create_server(("127.0.0.1", 0)) as silent:
        closed.bind(("127.0.0.1", 0))
        yield [f"127.0.0.1:{each.getsockname()[1]}" for each in (closed, silent)]


@pytest.mark.parametrize("reason", REASONS)
@pytest.mark.parametrize("code", RETRIED, ids=str)
async def test_a_match_is_resumed_after_any_status_but_a_final_one(code, reason):
    async with scripted("random") as script:
        stream = await script.accept_stream()
        await stream.begin("a")
        stream.drop(code, reason)
        assert (await script.accept_stream()).hello.live_match_ids == ["a"]


@pytest.mark.parametrize("reason", REASONS)
@pytest.mark.parametrize("code", FINAL, ids=str)
async def test_a_final_status_ends_play(code, reason):
    async with scripted("random", patient=True) as script:
        (await script.accept_stream()).drop(code, reason)
        with pytest.raises(ServerError, match="dropped by the script"):
            await script.playing


async def test_a_goodbye_for_an_unknown_reason_is_followed_by_a_new_stream():
    async with scripted("random") as script:
        await (await script.accept_stream()).send(goodbye(99))
        await script.finish(await script.accept_stream())


async def test_a_bot_gets_past_dead_addresses_and_sends_its_token_with_get_ladder(
    closed_and_silent,
):
    async with scripted("random", closed_and_silent, game=None) as script:
        await script.finish(await script.accept_stream())
    assert script.ladder_metadata["authorization"] == "Bearer t"


async def test_a_bot_gets_past_a_frozen_node_behind_one_address():
    async with scripted("random") as script:
        script.frozen_calls = 1
        await script.finish(await script.accept_stream())
        assert script.frozen_calls == 0


async def test_a_server_that_never_answers_is_given_up(monkeypatch):
    monkeypatch.setattr(failover, "WAITS_S", (0.01, 0.01))
    async with scripted("random") as script:
        script.frozen_calls = 2
        with pytest.raises(Unreachable, match="did not answer in time"):
            await script.playing


async def test_a_client_uses_the_address_that_answers(closed_and_silent):
    def ask(*addresses, **options):
        with Client(",".join(addresses), **options) as client:
            return client.server, client.ladder("main").game

    async with scripted("random") as script:
        answer = await asyncio.to_thread(ask, *closed_and_silent, script.address)
    assert answer == (script.address, "gunslingers")
    with pytest.raises(Unreachable) as caught:
        ask(*closed_and_silent, timeout=0.1)
    assert all(address in str(caught.value) for address in closed_and_silent)


async def test_a_bot_reconnects_when_its_heartbeats_go_unanswered():
    async with scripted("random") as script:
        stream = await script.accept_stream(heartbeat_ms=50)
        await stream.send(stream.start("a"))
        assert (await script.accept_stream()).hello.live_match_ids == ["a"]
    assert any("did not answer in time" in notice for notice in script.reporter.notices)


@pytest.mark.parametrize(("heartbeat_ms", "first"), [(600_000, pb.Heartbeat), (0, pb.Answer)])
async def test_heartbeats_go_only_to_a_server_that_asks_for_them(heartbeat_ms, first):
    async with scripted("random") as script:
        stream = await script.accept_stream(heartbeat_ms=heartbeat_ms)
        await stream.send(pb.ServerMessage(heartbeat={}), stream.start("a"), turn("a", 1))
        assert isinstance(await stream.receive(), first)


def test_a_stream_is_dead_after_three_beats_without_a_frame():
    heartbeat, states = Heartbeat(), []
    for tick in range(1, 8 * TICKS_PER_BEAT + 1):
        heartbeat.tick()
        if tick in (2 * TICKS_PER_BEAT, 4 * TICKS_PER_BEAT):
            heartbeat.frame_received()
        if heartbeat.is_due:
            states.append(heartbeat.is_dead)
    assert states == [False] * 6 + [True] * 2
