import asyncio
import hashlib

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from sixgun.games import gunslingers
from sixgun.v1 import log_pb2
from sixgun.v1.play_service_pb2 import Goodbye, Hello, PlayRequest, Refusal
from sixgun_server.callers import Caller
from sixgun_server.errors import OverLimit
from tests.server.manual_bot import ManualBot, until
from tests.server.nodes import running_node

pytestmark = pytest.mark.quick


async def test_a_match_runs_from_commitment_to_secret(server_config):
    async with running_node(server_config) as here:
        first, second = await here.table()
        assert b"ann" not in first.offer.SerializeToString().replace(first.offer.commitment, b"")
        assert first.start.nonce == first.nonce
        assert not first.start.header.nonces
        assert {player.bot for player in first.start.header.players} == {"ann", "bob"}

        end, _ = await asyncio.gather(first.play_out(), second.play_out())
        assert hashlib.sha256(end.ending.secret).digest() == first.offer.commitment
        assert list(end.header.nonces) == [first.nonce, second.nonce]
        log = await here.log(first.match_id)
        assert (log.ending, log.header.rated) == (end.ending, True)
        told = [e.gunslingers for m in first.heard for e in (*m.turn.events, *m.end.events)]
        assert told == [event for moment in log.moments() for event in moment.events(0)]
        before_the_end = b"".join(
            m.SerializeToString() for m in first.heard if not m.end.ByteSize()
        )
        assert end.ending.secret not in before_the_end
        assert second.nonce not in before_the_end
        assert (await first.expect("goodbye")).reason == Goodbye.REASON_FINISHED


async def test_a_turn_is_what_the_referee_holds(server_config):
    async with running_node(server_config) as here:
        first, second = await here.table()
        await asyncio.gather(first.play_out(), second.play_out())
        sent = [message.turn for message in first.heard if message.HasField("turn")]
        replayed = [turn for turn, _ in (await here.log(first.match_id)).turns(0)]
        for wire, turn in zip(sent, replayed, strict=True):
            assert (wire.turn_id, wire.view.gunslingers) == (turn.id, turn.view)
            assert [action.gunslingers for action in wire.legal] == turn.legal
            assert (tuple(wire.legal_ids), wire.default_id) == (turn.moves, turn.default_move)
            assert wire.default_action.gunslingers == turn.default
            assert (wire.left_ms, wire.bank_ms) == (660_000, 600_000)


async def test_bad_answers_are_refused_at_no_cost(server_config):
    async with running_node(server_config) as here:
        first, second = await here.table()
        turn = await first.expect("turn")
        game = gunslingers.GAME
        illegal = game.action(min(set(range(game.action_count)) - set(turn.legal_ids)))
        for wrong, reason, words in [
            ({"action": {"gunslingers": illegal}}, Refusal.REASON_ILLEGAL, str(illegal)),
            ({"action": {"outlaws": {}}}, Refusal.REASON_ILLEGAL, "no such action"),
            ({"turn_id": 7}, Refusal.REASON_STALE, "turn 7"),
            ({"match_id": "other"}, Refusal.REASON_UNKNOWN_MATCH, "no such"),
            ({"note": "x" * 1001}, Refusal.REASON_INVALID, "1000 characters"),
        ]:
            await first.answer(turn, **wrong)
            refusal = await first.expect("refusal")
            assert refusal.reason == reason
            assert words in refusal.detail
        await second.answer(turn)
        assert (await second.expect("refusal")).reason == Refusal.REASON_STALE

        await first.answer(turn)
        await first.answer(turn)
        end, _ = await asyncio.gather(first.play_out(), second.play_out())
        assert sum(message.HasField("refusal") for message in first.heard) == 5
        assert [seat.timeouts for seat in end.ending.result.seats] == [0, 0]
        assert here.metric("refused_actions_total", ladder="main", reason="illegal") == 2


async def test_three_failures_in_a_row_forfeit(server_config):
    async with running_node(server_config, options={"rounds": 5}) as here:
        first, second = await here.table()
        playing = asyncio.create_task(second.play_out())
        for failed in (True, True, False, True, True, True):
            await first.answer(await first.expect("turn"), failed=failed)
        seats = (await playing).ending.result.seats
        assert (seats[0].forfeited, seats[0].timeouts, seats[0].rank) == (True, 5, 2)
        await here.log(first.match_id)
        assert here.metric("timeouts_total", ladder="main") == 5
        assert here.metric("matches_total", ladder="main", outcome="forfeit") == 1


@pytest.mark.parametrize("game", ["gunslingers", "outlaws"])
async def test_a_resignation_leaves_the_others_their_match(server_config, game):
    options = {"max_rounds": 3} if game == "outlaws" else {}
    async with running_node(server_config, game=game, seats=3, options=options) as here:
        first, second, third = await here.table()
        await first.send(resign={"match_id": first.match_id})
        end, _ = await asyncio.gather(second.play_out(), third.play_out())
        assert [seat.forfeited for seat in end.ending.result.seats] == [True, False, False]
        assert end.ending.result.seats[0].rank == 3
        records = (await here.log(first.match_id)).records()
        causes = {(r.decision.seat, r.decision.cause) for r in records if r.HasField("decision")}
        assert causes == {
            (0, log_pb2.CAUSE_FORFEIT),
            (1, log_pb2.CAUSE_BOT),
            (2, log_pb2.CAUSE_BOT),
        }
        assert (await first.skip_to("end")).ending == end.ending


async def test_a_sealed_answer_tells_nobody_anything(server_config):
    async with running_node(server_config, game="quickdraw") as here:
        first, second = await here.table()
        asked = await second.expect("turn")
        watching = here.host().watch(first.match_id)
        await anext(watching)
        await first.answer(await first.expect("turn"))
        await until(lambda: here.metric("thinking_seconds_count", ladder="main"))

        await second.connect(live_match_ids=[second.match_id], match_limit=0)
        await second.expect("start")
        again = await second.expect("turn")
        again.left_ms = asked.left_ms
        assert again == asked
        await second.answer(again)
        assert (await anext(watching)).events
        await watching.aclose()


async def test_an_answer_to_a_withdrawn_turn_costs_nothing(server_config):
    async with running_node(server_config, game="quickdraw", options={"pace": "live"}) as here:
        first, second = await here.table()
        assert not first.start.header.rated
        await first.answer(await first.expect("turn"))
        await second.answer(await second.expect("turn"))
        slow = await second.expect("turn")

        async def race():
            while True:
                await first.answer(await first.skip_to("turn"))

        racing = asyncio.create_task(race())
        withdrawal = await second.expect("withdrawal")
        assert (withdrawal.turn_id, withdrawal.timed_out) == (slow.turn_id, False)
        racing.cancel()
        await second.answer(slow)
        assert (await second.skip_to("refusal")).reason == Refusal.REASON_STALE
        await second.send(resign={"match_id": second.match_id})
        assert (await second.skip_to("end")).ending.result.seats[1].timeouts == 0


async def test_a_second_stream_replaces_the_first_and_gets_its_turn(server_config):
    async with running_node(server_config) as here:
        first, _ = await here.table()
        turn = await first.expect("turn")
        twin = await ManualBot(first.address, first.token).connect(version="2")
        here.bots.append(twin)
        assert (await first.expect("goodbye")).reason == Goodbye.REASON_REPLACED
        assert await twin.expect("start") == first.start
        again = await twin.expect("turn")
        assert (again.turn_id, again.view, again.events) == (1, turn.view, turn.events)


async def test_a_returning_bot_gets_the_endings_it_missed(server_config):
    async with running_node(server_config) as here:
        first, second = await here.table()
        await first.answer(await first.expect("turn"))
        await second.expect("turn")
        await first.hang_up()
        await second.send(resign={"match_id": first.match_id})
        end = await second.skip_to("end")

        await first.connect(live_match_ids=[first.match_id, "abc123"], concurrency=0)
        missed = await first.expect("end")
        assert (missed.seat, missed.ending) == (0, end.ending)
        assert missed.events
        assert (await first.expect("lapse")).match_id == "abc123"
        stranger = await (await here.bot("cal")).connect(live_match_ids=[first.match_id])
        await stranger.expect("lapse")


async def test_a_bad_frame_harms_only_its_own_stream(server_config):
    async with running_node(server_config, limits={"frame_bytes": 5000}) as here:
        first, second = await here.table()
        vandal = await here.bot("cal")
        async with grpc.aio.insecure_channel(vandal.address) as channel:
            hello = PlayRequest(messages=[{"hello": {"ladder": "main", "version": "1"}}])
            for frames, code in [
                ([b"\xff\xff\xff"], grpc.StatusCode.INVALID_ARGUMENT),
                ([b""], grpc.StatusCode.INVALID_ARGUMENT),
                ([hello.SerializeToString(), b"\xff"], grpc.StatusCode.INVALID_ARGUMENT),
                ([hello.SerializeToString()] * 2, grpc.StatusCode.INVALID_ARGUMENT),
                ([hello.SerializeToString(), bytes(6000)], grpc.StatusCode.RESOURCE_EXHAUSTED),
            ]:
                call = channel.stream_stream("/sixgun.v1.PlayService/Play")(
                    metadata=[("authorization", f"Bearer {vandal.token}")]
                )
                for frame in frames:
                    await call.read()
                    await call.write(frame)
                assert await call.code() == code
        end, _ = await asyncio.gather(first.play_out(), second.play_out())
        assert not any(seat.timeouts for seat in end.ending.result.seats)


async def test_a_flood_ends_its_own_stream_and_names_the_limit(server_config):
    async with running_node(server_config) as here:
        first, second = await here.table()
        flooder = await (await here.bot("cal")).connect(concurrency=0)
        await flooder.call.write(PlayRequest(messages=[{"answer": {"turn_id": 1}}] * 10_000))
        code, details = await flooder.failure()
        assert code == grpc.StatusCode.RESOURCE_EXHAUSTED
        assert "500 refused, repeated or empty messages a second" in details
        await flooder.connect(concurrency=0)
        await flooder.call.write(PlayRequest(messages=[{}] * 100_000))
        assert "limits.messages_per_second" in (await flooder.failure())[1]
        await asyncio.gather(first.play_out(), second.play_out())


async def test_a_bot_that_stops_reading_is_dropped_and_nobody_waits(server_config):
    async with running_node(server_config, limits={"outbox_bytes": 20_000}) as here:
        first, second = await here.table()
        deaf = await here.host().connect(Caller("cal", "cal"), Hello(ladder="main"))
        await deaf.send(PlayRequest(messages=[{"resign": {"match_id": "x" * 60}}] * 400))
        await asyncio.gather(first.play_out(), second.play_out())
        with pytest.raises(OverLimit, match=r"limits\.outbox_bytes"):
            await deaf.receive()


async def test_an_unknown_ladder_is_named(server_config):
    async with running_node(server_config) as here:
        lost = await here.bot("ann")
        await lost.dial()
        await lost.send(hello={"ladder": "mian", "version": "1"})
        details = "there is no ladder 'mian'; the ladders are main"
        assert await lost.failure() == (grpc.StatusCode.NOT_FOUND, details)


async def test_health_and_reflection_are_on(server_config):
    async with (
        running_node(server_config) as here,
        grpc.aio.insecure_channel(here.node.address) as channel,
    ):
        health = await health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
        assert health.status == health.SERVING
        ask = reflection_pb2_grpc.ServerReflectionStub(channel).ServerReflectionInfo
        listed = await ask(iter([reflection_pb2.ServerReflectionRequest(list_services="")])).read()
        names = [service.name for service in listed.list_services_response.service]
        assert "sixgun.v1.PlayService" in names
        for name in names:
            request = reflection_pb2.ServerReflectionRequest(file_containing_symbol=name)
            assert (await ask(iter([request])).read()).HasField("file_descriptor_response")


async def test_metrics_cover_a_match_and_name_no_bot(server_config):
    async with running_node(server_config) as here:
        first, second = await here.table()
        await until(lambda: here.metric("live_matches", ladder="main") == 1)
        assert here.metric("connected_bots", ladder="main") == 2
        await asyncio.gather(first.play_out(), second.play_out())
        moves = sum(r.HasField("decision") for r in (await here.log(first.match_id)).records())
        assert here.metric("thinking_seconds_count", ladder="main") == moves
        assert here.metric("turn_latency_seconds_count", ladder="main") == moves - 1
        assert here.metric("commit_seconds_count") == moves + 1
        assert here.metric("match_duration_seconds_count", ladder="main") == 1
        assert here.metric("disk_free_bytes") > 0
        assert here.metric("event_loop_lag_seconds") >= 0
        families = here.node.metrics.registry.collect()
        labels = {key for family in families for sample in family.samples for key in sample.labels}
        assert labels == {"ladder", "le", "outcome", "reason", "source"}


async def test_an_answer_may_name_its_action_by_id(here):
    first, second = await here.table()
    turn = await first.expect("turn")
    ids = {"match_id": turn.match_id, "turn_id": turn.turn_id}
    illegal = next(move for move in range(1000) if move not in turn.legal_ids)
    for wrong, words in ((illegal, "not among"), (1 << 31, "no action with id"), (None, "no such")):
        await first.send(answer=ids | {"action_id": wrong})
        assert words in (await first.expect("refusal")).detail
    assert turn.legal_ids[0] == 0
    await first.send(answer=ids | {"action_id": 0})
    await asyncio.gather(first.play_out(), second.play_out())
    _, decision = next((await here.log(first.match_id)).turns(0))
    assert decision.action == turn.legal[0]


async def test_a_hello_with_no_concurrency_is_told_why_it_waits(here):
    ann = await (await here.bot("ann")).connect(concurrency=0)
    assert "concurrency is 0" in (await ann.expect("waiting")).detail
    first, second = await here.table("bob", "cal")
    await first.connect(concurrency=0)
    await asyncio.gather(first.play_out(), second.play_out())
    assert "concurrency is 0" in (await first.expect("waiting")).detail
