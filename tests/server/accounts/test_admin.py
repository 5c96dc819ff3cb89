import asyncio
from datetime import UTC, datetime

import pytest

from sixgun.v1.admin_service_pb2 import AccountName, Sanction
from sixgun.v1.play_service_pb2 import Waiting
from sixgun_server.config import LadderConfig, Limits
from sixgun_server.store.ladders import ladders
from tests.server.nodes import refused, running_node

ANN, ANNS_BOT = AccountName(owner="ANN"), AccountName(bot="Ann-Bot")


async def test_an_invite_lets_in_so_many_authors_until_it_is_revoked(here):
    made, stranger = await here.admin.invite(2, None, "class"), here.client()
    tokens = await stranger.register(f" {made.code}\n", "Ann", "Annie")
    me = await here.client(tokens.bot_token).whoami()
    assert (me.owner.name, me.bot, me.owner.invite_id) == ("Ann", "Annie", made.invite.invite_id)
    async with refused("TAKEN"):
        await stranger.register(made.code, "ann")
    assert [invite.uses_left for invite in await here.admin.invites()] == [1]
    await here.admin.revoke_invite(made.invite.invite_id)
    async with refused("BAD_TOKEN"):
        await stranger.register(made.code, "bob")
    assert (await here.client(tokens.owner_token).whoami()).owner.bots[0].name == "Annie"


@pytest.mark.parametrize(
    ("who", "call", "argument", "reason"),
    [
        ("ann", "rotate_token", "ann-bot", "BAD_TOKEN"),
        ("admin", "issue_token", ANNS_BOT, "BAD_TOKEN"),
        ("admin", "revoke_tokens", ANNS_BOT, "BAD_TOKEN"),
        ("admin", "revoke_tokens", ANN, "BAD_TOKEN"),
        ("admin", "ban", ANNS_BOT, "BANNED"),
        ("admin", "ban", ANN, "BANNED"),
    ],
)
async def test_losing_a_token_ends_its_stream_and_no_other(here, who, call, argument, reason):
    ann, bob = await here.author("ann"), await here.author("bob")
    match_id, (anns, bobs) = await here.start_match(ann, bob)
    await getattr(here.admin if who == "admin" else here.client(ann.owner_token), call)(argument)
    assert (await anns.failure())[0] == reason
    assert (await here.dial(ann.bot_token).failure())[0] == reason
    await here.admin.void(match_id, "abandoned")
    assert (await bobs.next("end")).ending.result.voided


async def test_a_bot_resumes_its_match_with_its_new_token(here):
    ann, bob = await here.author("ann"), await here.author("bob")
    match_id, _ = await here.start_match(ann, bob)
    owner = here.client(ann.owner_token)
    await owner.rotate_token()
    stream = await here.connect((await owner.rotate_token("ann-bot")).token)
    assert (await stream.next("start")).header.match_id == match_id
    async with refused("BAD_TOKEN"):
        await here.client(ann.owner_token).whoami()


async def test_voids_and_bans_refit_and_are_recorded(here):
    ann, bob, cat = [await here.author(name) for name in ("ann", "bob", "cat")]
    first = await here.play_match(ann, bob)
    await here.play_match(ann, cat)
    await here.play_match(bob, cat)

    async def counts():
        return {row.owner: row.matches for row in (await here.leaderboard()).rows}

    assert await counts() == {"ann": 2, "bob": 2, "cat": 2}
    await here.admin.ban(ANN, "collusion")
    assert await counts() == {"bob": 1, "cat": 1}
    async with refused("BANNED", "ann is banned: collusion"):
        await here.client(ann.owner_token).add_bot("disguise")
    await here.admin.unban(ANN)
    assert not await here.admin.void(first, "a fault")
    assert await counts() == {"ann": 1, "bob": 1, "cat": 2}

    shown = await here.client().match(first)
    assert (shown.result.voided, shown.void_reason) == (True, "a fault")
    (await here.client(ann.owner_token).log(first)).verify()
    async with refused("NOT_NOW", "already void"):
        await here.admin.void(first, "again")
    assert [
        (each.action, each.owner or each.match_id) for each in await here.admin.sanctions()
    ] == [
        (Sanction.ACTION_BAN, "ann"),
        (Sanction.ACTION_UNBAN, "ann"),
        (Sanction.ACTION_VOID, first),
    ]


@pytest.mark.parametrize(
    ("call", "reason"),
    [("set_paused", Waiting.REASON_LADDER_PAUSED), ("set_closed", Waiting.REASON_LADDER_CLOSED)],
)
async def test_a_stopped_ladder_starts_no_match_even_after_a_restart(server_config, call, reason):
    async with running_node(server_config) as here:
        authors = await here.author("ann"), await here.author("bob")
        _, streams = await here.start_match(*authors)
        await getattr(here.admin, call)("main", True)
        ends = await asyncio.gather(*(stream.play_to_the_end() for stream in streams))
        assert not ends[0].ending.result.voided
    async with running_node(server_config) as here:
        streams = [await here.connect(author.bot_token) for author in authors]
        for stream in streams:
            assert (await stream.next("waiting", "offer")).reason == reason
        await getattr(here.admin, call)("main", False)
        assert (await streams[0].next("offer")).rated


async def test_closing_twice_keeps_the_first_moment(here):
    async def state():
        return await here.node.db.read(ladders.state, "main", here.node.config.ladders["main"])

    await here.node.db.write(ladders.set_closed, "main", 1000)
    await here.admin.set_closed("main", True)
    assert (await state()).closed_ms == 1000


async def test_a_ladder_that_its_configuration_closed_cannot_be_reopened(server_config):
    closed = LadderConfig(game="outlaws", house_bots=[], closes=datetime(2020, 1, 1, tzinfo=UTC))
    async with (
        running_node(server_config.model_copy(update={"ladders": {"main": closed}})) as here,
        refused("NOT_NOW", r"ladders\.main\.closes"),
    ):
        await here.admin.set_closed("main", False)


async def test_rotating_the_admin_token_rewrites_its_file(here, server_config):
    token = await here.admin.rotate_admin_tokens()
    assert (server_config.data / "admin-token").read_text().strip() == token
    assert (await here.client(token).whoami()).admin
    async with refused("BAD_TOKEN"):
        await here.admin.owners()


async def test_lists_are_whole_across_pages(server_config):
    async with running_node(
        server_config.model_copy(update={"limits": Limits(page_size=2)})
    ) as here:
        for name in "aBcDe":
            await here.admin.create_owner(name)
            await here.admin.invite(1, None, name)
            await here.admin.ban(AccountName(owner=name))
        assert "".join(owner.name for owner in await here.admin.owners()) == "aBcDe"
        assert "".join(each.owner for each in await here.admin.sanctions()) == "aBcDe"
        assert sorted(invite.label for invite in await here.admin.invites()) == sorted("aBcDe")


async def test_an_operators_slips_are_named(here):
    await here.author("ann")
    for reason, call, *args in [
        ("NOT_FOUND", "ban", AccountName(bot="nobody")),
        ("NOT_FOUND", "create_bot", "nobody", "bot"),
        ("NOT_FOUND", "set_paused", "mian\0", True),
        ("NOT_FOUND", "void", "nothing", "why"),
        ("NOT_FOUND", "revoke_invite", "nothing"),
        ("NOT_NOW", "unban", ANN),
        ("INVALID", "ban", AccountName()),
        ("INVALID", "ban", ANN, "\x1b[2J"),
        ("INVALID", "ban", ANN, "x" * 201),
        ("INVALID", "void", "a\0", "why"),
        ("INVALID", "void", "nothing", " "),
        ("INVALID", "invite", 1, 5, ""),
        ("INVALID", "invite", 1, 1 << 62, ""),
        ("INVALID", "invite", 4_000_000_000, None, ""),
    ]:
        async with refused(reason):
            await getattr(here.admin, call)(*args)
    assert await here.admin.sanctions() == []
