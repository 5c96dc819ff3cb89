import stat

import pytest

from sixgun.v1.play_service_pb2 import Hello
from sixgun_server.access.addresses import address_of
from sixgun_server.access.authenticator import Authenticator
from sixgun_server.access.rate_limit import RateLimit
from sixgun_server.callers import Caller
from sixgun_server.config import Limits
from sixgun_server.errors import BadToken, Banned, Invalid, OverLimit
from sixgun_server.store.accounts import accounts, invites, sanctions, tokens

HERE, THERE = "192.0.2.1", "192.0.2.2"


@pytest.fixture
def start_auth(server_config, database):
    async def start_auth(**changes):
        auth = Authenticator(server_config.model_copy(update=changes), database)
        await auth.start()
        return auth

    return start_auth


async def test_the_admin_token_is_private_and_outlasts_a_restart(start_auth, server_config):
    auth, file = await start_auth(), server_config.data / "admin-token"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert (await auth.identify(file.read_text().strip(), HERE)).admin
    assert (await start_auth()).admin_token() == auth.admin_token()


@pytest.mark.parametrize("instead", [None, b"", b"\xff garbage", b"chosen-by-hand"])
async def test_a_lost_admin_token_is_replaced_at_the_next_start(start_auth, server_config, instead):
    lost, file = (await start_auth()).admin_token(), server_config.data / "admin-token"
    file.unlink()
    if instead is not None:
        file.write_bytes(instead)
    auth = await start_auth()
    token = file.read_text().strip()
    assert token.startswith("sg_admin_") and token != lost
    assert (await auth.identify(token, HERE)).admin


async def test_each_nodes_file_works_on_every_node_even_after_a_rotation(
    start_auth, database, tmp_path
):
    auths = [await start_auth(data=tmp_path / name) for name in "ab"]
    old = [auth.admin_token() for auth in auths]
    await database.write(tokens.revoke, None)
    for auth in auths:
        await auth.refresh()
    for auth in auths:
        for name, token in zip("ab", old, strict=True):
            new = (tmp_path / name / "admin-token").read_text().strip()
            assert (await auth.identify(new, HERE)).admin
            with pytest.raises(BadToken):
                await auth.identify(token, HERE)


async def test_failed_logins_lock_out_no_good_token_and_no_other_address(start_auth, database):
    token = await database.write(accounts.ensure_bot, "ann", "annie")
    _, code = await database.write(invites.create, 1, None, "")
    auth = await start_auth(limits=Limits(failed_logins_per_minute=1))
    with pytest.raises(BadToken):
        await auth.identify("wrong", HERE)
    with pytest.raises(OverLimit, match=r"limits\.failed_logins_per_minute"):
        await auth.identify("wrong", HERE)
    with pytest.raises(OverLimit):
        await auth.check_invite("wrong", HERE)
    assert (await auth.identify(token, HERE)).bot == "annie"
    await auth.check_invite(code, HERE)
    with pytest.raises(BadToken, match="an invite code, not a token"):
        await auth.identify(code, THERE)


@pytest.mark.parametrize(
    ("change", "refusal"),
    [
        ((tokens.issue, "ann", "annie"), BadToken),
        ((tokens.revoke_all, "ann"), BadToken),
        ((sanctions.ban, "bot", "annie", "why"), Banned),
        ((sanctions.ban, "owner", "ann", "why"), Banned),
    ],
)
async def test_a_change_by_another_node_ends_only_its_streams(
    start_auth, database, change, refusal
):
    auth, ended, others = await start_auth(), [], []
    ann = await auth.identify(await database.write(accounts.ensure_bot, "ann", "annie"), HERE)
    bob = await auth.identify(await database.write(accounts.ensure_bot, "bob", "bobby"), HERE)
    with auth.watch(ann, ended.append), auth.watch(bob, others.append):
        await database.write(*change)
        await auth.refresh()
        await auth.refresh()
    assert ([type(error) for error in ended], others) == ([refusal], [])
    with pytest.raises(refusal), auth.watch(ann, ended.append):
        pass


async def test_streams_are_counted_for_each_owner_but_the_house(start_auth):
    auth = await start_auth(limits=Limits(streams_per_owner=1))
    house = await auth.identify(auth.lend(Caller("house:random", "random")), HERE)
    one, two = Caller("ann", "one"), Caller("ann", "two")
    with (
        auth.watch(house, print),
        auth.watch(house, print),
        auth.watch(one, print),
        pytest.raises(OverLimit, match=r"limits\.streams_per_owner"),
        auth.watch(two, print),
    ):
        pass
    with auth.watch(two, print):
        pass


@pytest.mark.parametrize("version", ["", "v" * 65, "a b", "a\0", "=1+1", "1\n"])
async def test_a_version_is_plain_text(here, version):
    hello = Hello(ladder="main", version=version)
    with pytest.raises(Invalid, match="cannot name a version"):
        await here.node.services.ladders.connect(Caller("ann", "annie"), hello)


def test_a_rate_limit_gives_a_burst_and_then_its_rate():
    now = 100.0
    limit = RateLimit(2, burst=3, clock=lambda: now)
    for _ in range(3):
        assert limit.wait_s("a") == 0
        limit.spend("a")
    assert (limit.wait_s("a"), limit.wait_s("b")) == (pytest.approx(0.5, abs=1e-3), 0)
    now += 0.5
    assert limit.wait_s("a") == 0


@pytest.mark.parametrize(
    ("peer", "address"),
    [
        ("ipv4:192.0.2.1:80", "192.0.2.1"),
        ("192.0.2.1", "192.0.2.1"),
        ("ipv6:%5B::ffff:192.0.2.1%5D:80", "192.0.2.1"),
        ("ipv6:%5B2001:db8::7%5D:80", "2001:db8::/64"),
        ("2001:db8::8", "2001:db8::/64"),
    ],
)
def test_an_address_has_one_spelling(peer, address):
    assert address_of(peer) == address
