"""Every query of every service, put by everyone in the middle of a match and after it."""

import asyncio
from contextlib import suppress

import grpc
import pytest
from google.protobuf import descriptor_pool, message_factory
from google.protobuf.message import Message

from sixgun import games
from sixgun.games import PUBLIC
from sixgun.v1 import play_service_pb2 as pb
from sixgun.v1.play_service_pb2_grpc import PlayServiceStub
from sixgun_server.config import LadderConfig
from sixgun_server.rpc.serving import _SERVICES
from tests.client.real import arena_of

CALLERS = ("", "cat", "owner-cat", "bob", "owner-bob", "admin")
QUERIES = [
    method
    for name in _SERVICES
    for method in descriptor_pool.Default().FindServiceByName(name).methods
    if method.name.startswith(("Get", "List", "Watch", "Download", "Who"))
]


def metadata(token):
    return [("authorization", f"Bearer {token}")] if token else []


async def put(channel, method, token, match_id, live):
    """The call, which has given its first answer or failure, and what it has said."""
    kind = message_factory.GetMessageClass(method.input_type)
    wanted = {"match_id": match_id, "ladder": "main", "bot": "ann", "live": live, "page_size": 500}
    request = kind(**{k: v for k, v in wanted.items() if k in method.input_type.fields_by_name})
    opener = channel.unary_stream if method.server_streaming else channel.unary_unary
    call = opener(
        f"/{method.containing_service.full_name}/{method.name}",
        kind.SerializeToString,
        message_factory.GetMessageClass(method.output_type).FromString,
    )(request, metadata=metadata(token))
    try:
        first = await (call.read() if method.server_streaming else call)
    except grpc.RpcError as error:
        return None, [error.details()]
    if not isinstance(first, Message):
        return None, []
    return call if method.server_streaming else None, [first]


async def claim_the_match(channel, token, match_id):
    """Dial as if resuming somebody else's match, and try to move in it."""
    call = PlayServiceStub(channel).Play(metadata=metadata(token))
    await call.read()
    hello = pb.Hello(ladder="main", version="v1", live_match_ids=[match_id], match_limit=0)
    answer = pb.Answer(match_id=match_id, turn_id=1)
    await call.write(pb.PlayRequest(messages=[{"hello": hello}, {"answer": answer}]))
    frames = []
    while not (frames and frames[-1].messages[-1].HasField("goodbye")):
        frames.append(await call.read())
    call.cancel()
    return frames


def within(message, *names):
    if message.DESCRIPTOR.name in names:
        yield message
    for _, value in message.ListFields():
        with suppress(TypeError):
            for part in [value] if isinstance(value, Message) else iter(value):
                if isinstance(part, Message):
                    yield from within(part, *names)


def as_bytes(answers):
    return b"".join(a.encode() if isinstance(a, str) else a.SerializeToString() for a in answers)


@pytest.mark.parametrize("game", games.NAMES)
async def test_no_query_tells_a_secret_of_a_live_match_or_anothers_notes(server_config, game):
    options = {"rounds": 8} if game == "gunslingers" else {}
    ladders = {"main": LadderConfig(game=game, options=options, house_bots=[], clock="600+600")}
    config = server_config.model_copy(update={"ladders": ladders})
    async with (
        arena_of(config, "ann", "bob", "cat") as arena,
        grpc.aio.insecure_channel(arena.address, [("grpc.enable_http_proxy", 0)]) as channel,
    ):
        arena.tokens["admin"] = arena.node.auth.admin_token()

        async def ann_has_a_secret(match_id):
            own = await arena.ask(lambda client: list(client.events(match_id)), "ann")
            public = await arena.ask(lambda client: list(client.events(match_id)))
            return own != public[: len(own)]

        match_id, finish = await arena.hold(ann_has_a_secret)
        during, after, streams = {name: [] for name in CALLERS}, {name: [] for name in CALLERS}, []
        for name in CALLERS:
            for method in QUERIES:
                call, said = await put(channel, method, arena.tokens[name], match_id, live=True)
                during[name] += said
                if call and method.name == "WatchMatch":
                    streams.append((name, call))
        during["cat"] += await claim_the_match(channel, arena.tokens["cat"], match_id)

        async def follow(name, call):
            while not (response := await call.read()).update.match.HasField("result"):
                during[name].append(response)

        await asyncio.gather(finish(), *(follow(name, call) for name, call in streams))
        for name in CALLERS:
            for method in QUERIES:
                after[name] += (await put(channel, method, arena.tokens[name], match_id, False))[1]
        log = await arena.ask(lambda client: client.log(match_id))

    moments = list(log.moments())
    bots = [player.bot for player in log.header.players]
    public_views = {moment.view(PUBLIC).SerializeToString() for moment in moments}

    def events_of(viewer):
        return [event for moment in moments for event in moment.events(viewer)]

    assert len(streams) == len(CALLERS)
    for name in CALLERS:
        said = as_bytes(during[name])
        for secret in (log.ending.secret, *log.header.nonces):
            assert secret not in said
            assert secret.hex().encode() not in said
        assert b"note of" not in said
        assert b"note of ann" not in as_bytes(after[name])
        assert (b"note of bob" in as_bytes(after[name])) == name.endswith("bob")

        allowed = events_of(bots.index("bob") if name == "bob" else PUBLIC)
        public = events_of(PUBLIC)
        answers = [answer for answer in during[name] if isinstance(answer, Message)]
        for answer in answers:
            assert not [*within(answer, "LoggedEvent", "Turn", "PackedLog", "GetLogResponse")]
            for view in within(answer, "GameView"):
                assert getattr(view, game).SerializeToString() in public_views
            events = [getattr(event, game) for event in within(answer, "GameEvent")]
            if answer.DESCRIPTOR.name == "ListEventsResponse":
                assert events == allowed[: len(events)]
                assert events != events_of(bots.index("ann"))[: len(events)]
            else:
                assert all(event in public for event in events)
        assert {"ListEventsResponse", "WatchMatchResponse"} <= {a.DESCRIPTOR.name for a in answers}
