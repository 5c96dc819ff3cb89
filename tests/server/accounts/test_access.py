"""Every call, by everyone who should get nothing from it."""

import asyncio
from datetime import UTC, datetime, timedelta

import grpc
import pytest
from google.protobuf import descriptor_pool, message_factory
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc
from sqlalchemy import select

from sixgun.v1 import play_service_pb2 as play
from sixgun_server.rpc import admission
from sixgun_server.store.db.schema import metadata
from sixgun_server.store.matches import journal
from tests.server.nodes import bearer, reason_of

pytestmark = pytest.mark.quick


async def served_methods(here):
    """Asked of the server, so that a new call joins these tests by existing."""
    ask = reflection_pb2.ServerReflectionRequest(list_services="")
    stub = reflection_pb2_grpc.ServerReflectionStub(here.channel)
    [answer] = [answer async for answer in stub.ServerReflectionInfo([ask])]
    names = [each.name for each in answer.list_services_response.service]
    pool = descriptor_pool.Default()
    services = [pool.FindServiceByName(name) for name in names if name.startswith("sixgun.")]
    return [each for service in services for each in service.methods if not each.client_streaming]


def aimed(kind, targets):
    """A request whose every field that can name one of the targets does."""
    message = message_factory.GetMessageClass(kind)()
    for field in kind.fields:
        if field.name in targets and isinstance(targets[field.name], list):
            getattr(message, field.name).extend(targets[field.name])
        elif field.name in targets and not field.message_type:
            setattr(message, field.name, targets[field.name])
        elif field.name in ("account", "challenge"):
            getattr(message, field.name).CopyFrom(aimed(field.message_type, targets))
    return message


async def attempt(here, method, targets, token):
    """The reason for a refusal or else "", and the bytes of the first answer or of the refusal."""
    path = f"/{method.containing_service.full_name}/{method.name}"
    request = aimed(method.input_type, targets).SerializeToString()
    call = here.channel.unary_stream(path)(request, metadata=bearer(token))
    try:
        return "", await call.read() or b""
    except grpc.aio.AioRpcError as error:
        return reason_of(error), error.details().encode()
    finally:
        call.cancel()


def every_row(connection):
    lasting = [table for table in metadata.sorted_tables if not table.info.get("transient")]
    return {table.name: connection.execute(select(table)).all() for table in lasting}


async def test_no_call_but_an_admins_changes_what_is_anothers(here):
    ann, bob, eve = [await here.author(name) for name in ("ann", "bob", "eve")]
    match_id = await here.play_match(ann, bob)
    await here.leaderboard()
    closes = datetime.now(UTC) + timedelta(days=2)
    await here.admin.create_tournament(
        "cup", "main", matches_per_pairing=2, opens=closes - timedelta(days=1), closes=closes
    )
    await here.client(ann.owner_token).enter_tournament("cup", "ann-bot")
    targets = {
        "owner": "ann",
        "bot": "ann-bot",
        "bots": ["ann-bot", "bob-bot"],
        "match_id": match_id,
        "ladder": "main",
        "tournament": "cup",
        "invite_id": (await here.admin.invite(1, None, "")).invite.invite_id,
        "reason": "spite",
        "paused": True,
        "closed": True,
    }
    before = await here.node.db.read(every_row)
    methods = await served_methods(here)
    assert len(methods) > 30
    for method in methods:
        for token in ("", eve.bot_token, eve.owner_token):
            reason, _ = await attempt(here, method, targets, token)
            assert reason != "INTERNAL", method.name
            if method.containing_service.name == "AdminService":
                assert reason == ("FORBIDDEN" if token else "BAD_TOKEN"), method.name
            assert await here.node.db.read(every_row) == before, method.name


async def test_a_call_that_is_not_listed_as_public_needs_an_admin_token(here, monkeypatch):
    monkeypatch.setattr(admission, "PUBLIC", admission.PUBLIC - {"LadderService"})
    methods = {method.name: method for method in await served_methods(here)}
    tokens = "", (await here.author("ann")).owner_token, here.node.auth.admin_token()
    for name, admins in (("ListLadders", ""), ("CancelTournament", "NOT_FOUND")):
        reasons = [(await attempt(here, methods[name], {}, token))[0] for token in tokens]
        assert reasons == ["BAD_TOKEN", "FORBIDDEN", admins]


async def test_each_token_does_only_its_own_job(here):
    ann = await here.author("ann")
    methods = {method.name: method for method in await served_methods(here)}
    for name, targets in (("AddBot", {"bot": "new"}), ("RotateToken", {})):
        assert (await attempt(here, methods[name], targets, ann.bot_token))[0] == "FORBIDDEN"
    for token in (ann.owner_token, here.node.auth.admin_token()):
        assert (await here.dial(token).failure())[0] == "FORBIDDEN"
    assert (await here.dial("").failure())[0] == "BAD_TOKEN"


async def test_no_call_shows_anothers_cards_nonce_or_notes(here):
    ann, bob, eve = [await here.author(name) for name in ("ann", "bob", "eve")]
    finished, (anns, bobs) = await here.start_match(ann, bob)
    await asyncio.gather(anns.play_to_the_end("ann's plan"), bobs.play_to_the_end())
    live, _ = await here.start_match(ann, bob)
    anns = await here.connect(ann.bot_token)
    start = await anns.next("start")
    assert isinstance(start, play.Start) and start.header.match_id == live

    public = await here.client().events(live)
    private = [each for each in await here.client(ann.bot_token).events(live) if each not in public]
    [kept] = await here.node.db.read(journal.load, "main")
    hidden = [b"ann's plan", start.nonce, kept.secret, kept.secret.hex().encode()]
    assert private
    assert (await here.client(ann.owner_token).notes(finished))[0].text == "ann's plan"
    assert await here.admin.notes(finished) == []

    others = ("", eve.owner_token, eve.bot_token, bob.owner_token, bob.bot_token)
    for method in await served_methods(here):
        for match_id in (live, finished):
            targets = {"match_id": match_id, "bot": "ann-bot", "owner": "ann", "ladder": "main"}
            secrets = hidden + [each.SerializeToString() for each in private if match_id == live]
            for token in others:
                _, said = await attempt(here, method, targets, token)
                assert not [secret for secret in secrets if secret in said], method.name
