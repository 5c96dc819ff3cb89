import asyncio
from datetime import UTC, datetime

import grpc
import pytest

from sixgun.v1 import account_service_pb2, play_service_pb2
from sixgun.v1.account_service_pb2_grpc import AccountServiceStub
from sixgun.v1.match_service_pb2 import WatchMatchRequest
from sixgun.v1.match_service_pb2_grpc import MatchServiceStub
from sixgun_server.config import Limits
from tests.server.nodes import bearer, reason_of, refused, running_node


@pytest.fixture
def limited(server_config):
    return lambda **limits: running_node(
        server_config.model_copy(update={"limits": Limits(**limits)})
    )


async def test_bots_per_owner_binds_authors_and_not_the_operator(limited):
    async with limited(bots_per_owner=2) as here:
        ann = here.client((await here.author("ann")).owner_token)
        await ann.add_bot("second")
        async with refused("LIMIT", r"2 bots \(limits\.bots_per_owner\)"):
            await ann.add_bot("third")
        await here.admin.create_bot("ann", "third")


async def test_account_changes_are_counted_for_each_owner(limited):
    async with limited(account_changes_per_minute=1) as here:
        ann, bob = [here.client((await here.author(name)).owner_token) for name in ("ann", "bob")]
        await ann.rotate_token()
        async with refused("LIMIT", r"limits\.account_changes_per_minute"):
            await ann.rotate_token()
        await bob.rotate_token()


async def test_a_version_past_the_limit_is_refused_and_the_old_stream_plays_on(limited):
    async with limited(versions_per_hour=1) as here:
        ann, bob = await here.author("ann"), await here.author("bob")
        _, streams = await here.start_match(ann, bob)
        reason, details = await (await here.hello(ann.bot_token, version="2")).failure()
        assert reason == "LIMIT" and "limits.versions_per_hour" in details
        end, _ = await asyncio.gather(*(stream.play_to_the_end() for stream in streams))
        assert [player.version for player in end.header.players] == ["1", "1"]


async def test_a_stream_past_the_owners_limit_is_refused(limited):
    async with limited(streams_per_owner=1) as here:
        ann, bob = await here.author("ann"), await here.author("bob")
        first = await here.connect(ann.bot_token)
        reason, details = await here.dial(await here.admin.create_bot("ann", "second")).failure()
        assert reason == "LIMIT" and "limits.streams_per_owner" in details
        await here.connect(bob.bot_token)
        await first.next("offer")


async def test_a_frame_past_the_limit_ends_only_its_stream(limited):
    async with limited(frame_bytes=4096) as here:
        ann, bob, eve = [await here.author(name) for name in ("ann", "bob", "eve")]
        _, streams = await here.start_match(ann, bob)
        eves = await here.connect(eve.bot_token)
        await eves.send(answer=play_service_pb2.Answer(note="x" * 5000))
        assert "4096" in (await eves.failure())[1]
        await asyncio.gather(*(stream.play_to_the_end() for stream in streams))


async def test_a_classmates_failed_logins_do_not_keep_a_bot_out(limited):
    async with limited(failed_logins_per_minute=1) as here:
        assert (await here.dial("wrong").failure())[0] == "BAD_TOKEN"
        assert (await here.dial("wrong").failure())[0] == "LIMIT"
        code = (await here.admin.invite(1, None, "")).code
        await here.connect((await here.client().register(code, "ann", "annie")).bot_token)


async def test_a_flood_of_calls_is_refused_and_troubles_nobody_else(limited):
    async with limited(calls_per_second=1, calls_at_once=2) as here:
        ann, eve = await here.author("ann"), await here.author("eve")
        whoami = AccountServiceStub(here.channel).WhoAmI
        request = account_service_pb2.WhoAmIRequest()
        calls = [whoami(request, metadata=bearer(eve.owner_token)) for _ in range(50)]
        await here.client(ann.owner_token).whoami()
        await here.connect(eve.bot_token)
        answers = await asyncio.gather(*calls, return_exceptions=True)
        refusals = [each for each in answers if isinstance(each, grpc.aio.AioRpcError)]
        assert 0 < len(refusals) <= 48
        assert {reason_of(each) for each in refusals} == {"LIMIT"}
        assert "limits.calls_at_once" in refusals[0].details()


async def test_one_caller_cannot_take_every_spectators_place(limited):
    async with limited(calls_at_once=1) as here:
        ann, bob = await here.author("ann"), await here.author("bob")
        request = WatchMatchRequest(match_id=(await here.start_match(ann, bob))[0])
        watch = MatchServiceStub(here.channel).WatchMatch
        first = watch(request)
        await first.read()
        with pytest.raises(grpc.aio.AioRpcError, match=r"limits\.calls_at_once"):
            await watch(request).read()
        await watch(request, metadata=bearer(ann.owner_token)).read()


async def test_tournament_entries_count_as_account_changes(limited):
    async with limited(account_changes_per_minute=2) as here:
        ann = here.client((await here.author("ann")).owner_token)
        times = {
            "opens": datetime(2100, 1, 1, tzinfo=UTC),
            "closes": datetime(2101, 1, 1, tzinfo=UTC),
        }
        await here.admin.create_tournament("cup", "main", matches_per_pairing=1, **times)
        await ann.enter_tournament("cup", "ANN-bot")
        await ann.withdraw_from_tournament("cup")
        async with refused("LIMIT", r"limits\.account_changes_per_minute"):
            await ann.enter_tournament("cup", "ann-bot")
