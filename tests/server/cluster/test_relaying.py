"""Any node serves a ladder that another hosts."""

import asyncio

import grpc
import pytest

from sixgun.client import AdminClient, Client, ServerError
from sixgun.v1 import node_service_pb2
from sixgun.v1.match_pb2 import Challenge
from sixgun.v1.node_service_pb2_grpc import NodeServiceStub
from sixgun.v1.play_service_pb2 import Goodbye, Hello, PlayRequest, PlayResponse
from sixgun_server.callers import Caller
from sixgun_server.cluster import identity
from sixgun_server.config import Limits
from sixgun_server.errors import Forbidden, Invalid, NotFound, OverLimit, Unavailable
from sixgun_server.hosting.grace import GRACE_S
from sixgun_server.store.accounts import tokens
from tests.server.accounts.test_commands import certify
from tests.server.cluster.helpers import come_back, hosted, ladders, running_cluster
from tests.server.manual_bot import seat, until
from tests.server.manual_clock import ManualClock
from tests.server.nodes import Awaited


@pytest.fixture
async def nodes(server_config):
    async with running_cluster(server_config) as running:
        yield running


async def table(nodes, *through):
    names = ("ann", "bob")
    bots = [await nodes.bot(node, name) for node, name in zip(through, names, strict=True)]
    return await seat([await bot.connect() for bot in bots])


@pytest.mark.parametrize("secure", [False, True], ids=["plain", "public-certificate"])
async def test_bots_on_different_nodes_play_each_other(nodes, tmp_path, secure):
    tls = certify(tmp_path / "tls") if secure else None
    owner, other = await nodes.start(tls=tls), await nodes.start(tls=tls)
    assert (hosted(owner), hosted(other), other.ready) == (["main"], [], True)
    first, second = await table(nodes, owner, other)
    assert (
        other.metrics.registry.get_sample_value("sixgun_relayed_streams", {"ladder": "main"}) == 1
    )
    ends = await asyncio.gather(first.play_out(), second.play_out())
    assert ends[0].ending == ends[1].ending and not ends[0].ending.result.voided
    for bot in (first, second):
        assert (await bot.expect("goodbye")).reason == Goodbye.REASON_FINISHED
        assert await bot.next() is None


async def test_queries_spectators_and_voids_cross_nodes(nodes):
    owner, other = await nodes.start(), await nodes.start()
    first, _ = await table(nodes, other, other)
    match_id, views = first.match_id, []
    for token in ("", first.token):
        with Client(owner.address, token=token) as near, Client(other.address, token=token) as far:
            near, far = Awaited(near), Awaited(far)
            assert [match.match_id for match in await far.matches(live=True)] == [match_id]
            assert await far.match(match_id) == await near.match(match_id)
            views.append(await far.events(match_id))
            assert views[-1] == await near.events(match_id)
    assert views[0] != views[1]

    watching = other.ownership.ladder("main").watch(match_id)
    assert (await anext(watching)).match.match_id == match_id
    with AdminClient(other.address, token=owner.auth.admin_token()) as admin:
        assert await Awaited(admin).void(match_id, "a test")
    assert [update async for update in watching][-1].match.void_reason == "a test"
    assert (await first.skip_to("end")).ending.result.voided


async def test_a_visitor_challenges_and_resigns_through_another_node(nodes):
    owner, other = await nodes.start(), await nodes.start()
    ann = await (await nodes.bot(owner, "ann")).connect()
    visitor, remote = Caller("visitor:visitor-1", "visitor-1"), other.ownership.ladder("main")
    link = await remote.connect(visitor, Hello(ladder="main", concurrency=1))
    matches = remote.challenge(visitor, Challenge(ladder="main", bots=["ann", "visitor-1"]))
    started = asyncio.ensure_future(anext(matches))
    await ann.accept()
    offers = []
    while not offers:
        told = PlayResponse.FromString(await link.receive()).messages
        offers = [each.offer for each in told if each.HasField("offer")]
    cited = {"match_id": offers[0].match_id}
    await link.send(PlayRequest(messages=[{"accept": cited | {"nonce": bytes(range(32))}}]))
    assert (await started).match_id == cited["match_id"]
    # As the site does: give up on a read, say a last word, and close at once.
    with pytest.raises(TimeoutError):
        async with asyncio.timeout(0.2):
            while True:
                await link.receive()
    await link.send(PlayRequest(messages=[{"resign": cited}]))
    link.close()
    assert [seat.forfeited for seat in (await anext(matches)).result.seats] == [False, True]
    await matches.aclose()


async def test_refusals_keep_their_reasons(nodes):
    await nodes.start(limits=Limits(messages_per_second=5))
    other = await nodes.start()
    remote, eve = other.ownership.ladder("main"), Caller("eve", "eve")
    ann, bob = [await (await nodes.bot(other, n)).connect(concurrency=0) for n in ("ann", "bob")]
    with pytest.raises(NotFound, match="no live match"):
        await remote.events(eve, "absent", 0, 1)
    with pytest.raises(Forbidden, match="your own"):
        await anext(remote.challenge(eve, Challenge(bots=["ann", "bob"])))
    with pytest.raises(Invalid, match="not a match id"):
        await remote.connect(eve, Hello(live_match_ids=["?"]))
    link = await remote.connect(eve, Hello())
    await link.send(PlayRequest(messages=[{"leave": {}}] * 100))
    with pytest.raises(OverLimit, match="messages_per_second"):
        while await link.receive():
            pass
    await ann.send(hello={})
    assert await ann.failure() == (grpc.StatusCode.INVALID_ARGUMENT, "a stream has only one hello")
    await other.db.write(tokens.revoke_all, "bob")
    assert (await bob.failure())[0] == grpc.StatusCode.UNAUTHENTICATED


async def test_a_second_connection_replaces_the_first_on_any_node(nodes):
    owner, other = await nodes.start(), await nodes.start()
    ann = await (await nodes.bot(other, "ann")).connect()
    await owner.ownership.ladder("main").connect(Caller("ann", "ann"), Hello())
    assert (await ann.expect("goodbye")).reason == Goodbye.REASON_REPLACED


async def test_a_bot_gets_grace_if_its_node_goes_but_not_if_it_hangs_up(nodes):
    clock = ManualClock()
    owner, other = await nodes.start(clock=clock), await nodes.start()
    await table(nodes, other, other)
    (ann, bob), host = nodes.bots, owner.ownership.hosted("main")
    await ann.hang_up()
    await until(lambda: host.activity.bots == 1)
    await nodes.stop(other)
    assert (await bob.skip_to("goodbye")).reason == Goodbye.REASON_RESTARTING
    await until(lambda: host.activity.bots == 0)
    assert (host.grace.until("ann"), host.grace.until("bob")) == (clock.now(), GRACE_S)


async def test_a_frame_too_deep_to_relay_is_refused_and_earns_no_grace(nodes):
    clock = ManualClock()
    owner, other = await nodes.start(clock=clock), await nodes.start()
    await table(nodes, other, other)
    (ann, _), host = nodes.bots, owner.ownership.hosted("main")
    unknown_groups = b"\x7b" * 100 + b"\x7c" * 100
    await ann.call.write(PlayRequest.FromString(unknown_groups))
    await until(lambda: host.activity.bots == 1)
    assert (host.grace.is_excused("ann"), host.grace.until("ann")) == (False, clock.now())
    assert (await ann.failure())[0] == grpc.StatusCode.INVALID_ARGUMENT


@pytest.mark.parametrize("lost", ["relay", "host"])
async def test_a_match_is_void_if_a_bot_is_not_heard_again_after_its_node_is_lost(nodes, lost):
    clock = ManualClock()
    if lost == "relay":
        survivor, doomed = await nodes.start(clock=clock), await nodes.start()
    else:
        doomed, survivor = await nodes.start(), await nodes.start(clock=clock)
    first, _ = await table(nodes, doomed, doomed)
    await nodes.stop(doomed)
    await until(lambda: hosted(survivor) and not survivor.ownership.hosted("main").activity.bots)
    second = next(bot for bot in nodes.bots if bot is not first)
    second.address = f"127.0.0.1:{survivor.port}"
    await second.connect()
    await clock.advance(GRACE_S + 3600)
    end = await second.skip_to("end")
    assert end.ending.result.voided


async def test_house_bots_play_only_where_their_ladder_is_and_follow_it(nodes):
    staffed = ladders("main", house_bots=["random"])
    owner, other = await nodes.start(ladders=staffed), await nodes.start(ladders=staffed)
    with pytest.raises(Unavailable):
        await other.ownership.ladder("main").connect(Caller("house:random", "random"), Hello())
    [ann] = await seat([await (await nodes.bot(other, "ann")).connect()])
    await nodes.stop(owner)
    await come_back(ann)
    assert not any(seat.timeouts for seat in (await ann.play_out()).ending.result.seats)


async def test_a_ladder_with_no_host_spoils_only_questions_that_it_might_answer(nodes):
    node = await nodes.start(ladders=ladders("main", "other"))
    first, second = await table(nodes, node, node)

    async def never():
        pass

    node.ownership.take_up = never
    node.ownership.hosted("other").close()
    with AdminClient(node.address, token=node.auth.admin_token()) as admin:
        admin = Awaited(admin)
        assert (await admin.match(first.match_id)).ladder == "main"
        await asyncio.gather(first.play_out(), second.play_out())
        assert not await admin.void(first.match_id, "a test")
        assert (await admin.match(first.match_id)).result.voided
        with pytest.raises(ServerError, match="ladder other is restarting"):
            await admin.match("absent")


async def test_only_the_node_s_own_secret_opens_its_service(nodes):
    owner, other = await nodes.start(), await nodes.start()
    member, ann = owner.ownership.member, await nodes.bot(owner, "ann")
    lease = [(identity.LADDER_KEY, "main"), (identity.EPOCH_KEY, "1")]

    async def answers(channel, secret, lease=lease):
        metadata = [(identity.SECRET_KEY, secret), ("authorization", f"Bearer {secret}"), *lease]
        codes = set()
        for method in node_service_pb2.DESCRIPTOR.services_by_name["NodeService"].methods:
            ask = getattr(NodeServiceStub(channel), method.name)
            request = getattr(node_service_pb2, method.input_type.name)()
            call = (
                ask(metadata=metadata)
                if method.client_streaming
                else ask(request, metadata=metadata)
            )
            codes.add(await call.code())
        return codes

    def dial(certificate):
        options = [("grpc.ssl_target_name_override", identity.NAME), ("grpc.enable_http_proxy", 0)]
        trust = grpc.ssl_channel_credentials(certificate.encode())
        return grpc.aio.secure_channel(f"{member.host}:{member.port}", trust, options)

    async with dial(member.certificate) as channel:
        for wrong in ("", ann.token, owner.auth.admin_token(), other.ownership.member.secret):
            assert await answers(channel, wrong) == {grpc.StatusCode.UNAUTHENTICATED}
        stale = [lease[0], (identity.EPOCH_KEY, "0")]
        assert await answers(channel, member.secret, stale) == {grpc.StatusCode.UNAVAILABLE}
    async with dial(other.ownership.member.certificate) as channel:
        assert await answers(channel, "") == {grpc.StatusCode.UNAVAILABLE}
    async with grpc.aio.insecure_channel(owner.address, [("grpc.enable_http_proxy", 0)]) as channel:
        assert await answers(channel, member.secret) == {grpc.StatusCode.UNIMPLEMENTED}
