import stat

import pytest

from sixgun_server.access.addresses import address_of
from sixgun_server.access.authenticator import Authenticator
from sixgun_server.access.rate_limit import RateLimit
from sixgun_server.callers import Caller
from sixgun_server.config import Limits
from sixgun_server.errors import BadToken, Banned, Invalid, OverLimit
from sixgun_server.store.accounts import accounts, invites, sanctions, tokens

HERE, THERE = "ipv4:192.0.2.1:5000", "ipv4:192.0.2.2:5000"


@pytest.fixture
def open_gate(server_config, database):
    async def open_gate(**changes):
        gate = Authenticator(server_config.model_copy(update=changes), database)
        await gate.start()
        return gate

    return open_gate


async def test_the_admin_token_is_private_and_outlasts_a_restart(open_gate, server_config):
    gate, file = await open_gate(), server_config.data / "admin-token"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert (await gate.identify(file.read_text().strip(), HERE)).admin
    assert (await open_gate()).admin_token() == gate.admin_token()


@pytest.mark.parametrize("instead", [None, b"", b"\xff garbage", b"chosen-by-hand"])
async def test_a_lost_admin_token_is_replaced_at_the_next_start(open_gate, server_config, instead):
    lost, file = (await open_gate()).admin_token(), server_config.data / "admin-token"
    file.unlink()
    if instead is not None:
        file.write_bytes(instead)
    gate = await open_gate()
    token = file.read_text().strip()
    assert token.startswith("sg_admin_") and token != lost
    assert (await gate.identify(token, HERE)).admin


async def test_each_nodes_file_works_on_every_node_even_after_a_rotation(
    open_gate, database, tmp_path
):
    gates = [await open_gate(data=tmp_path / name) for name in "ab"]
    old = [gate.admin_token() for gate in gates]
    await database.write(tokens.revoke, None)
    for gate in gates:
        await gate.refresh()
    for gate in gates:
        for name, token in zip("ab", old, strict=True):
            new = (tmp_path / name / "admin-token").read_text().strip()
            assert (await gate.identify(new, HERE)).admin
            with pytest.raises(BadToken):
                await gate.identify(token, HERE)


async def test_failed_logins_lock_out_no_good_token_and_no_other_address(open_gate, database):
    token = await database.write(accounts.ensure_bot, "ann", "annie")
    _, code = await database.write(invites.create, 1, None, "")
    gate = await open_gate(limits=Limits(failed_logins_per_minute=1))
    with pytest.raises(BadToken):
        await gate.identify("wrong", HERE)
    with pytest.raises(OverLimit, match=r"limits\.failed_logins_per_minute"):
        await gate.identify("wrong", "ipv4:192.0.2.1:5001")
    with pytest.raises(OverLimit):
        await gate.check_invite("wrong", HERE)
    assert (await gate.identify(token, HERE)).bot == "annie"
    await gate.check_invite(code, HERE)
    with pytest.raises(BadToken, match="an invite code, not a token"):
        await gate.identify(code, THERE)


@pytest.mark.parametrize(
    ("change", "refusal"),
    [
        ((tokens.issue, "ann", "annie"), BadToken),
        ((tokens.revoke_all, "ann"), BadToken),
        ((sanctions.ban, "bot", "annie", "why"), Banned),
        ((sanctions.ban, "owner", "ann", "why"), Banned),
    ],
)
async def test_a_change_by_another_node_ends_only_its_streams(open_gate, database, change, refusal):
    gate, ended, others = await open_gate(), [], []
    ann = await gate.identify(await database.write(accounts.ensure_bot, "ann", "annie"), HERE)
    bob = await gate.identify(await database.write(accounts.ensure_bot, "bob", "bobby"), HERE)
    with gate.watch(ann, ended.append), gate.watch(bob, others.append):
        await database.write(*change)
        await gate.refresh()
        await gate.refresh()
    assert ([type(error) for error in ended], others) == ([refusal], [])
    with pytest.raises(refusal), gate.watch(ann, ended.append):
        pass


async def test_streams_are_counted_for_each_owner_but_the_house(open_gate):
    gate = await open_gate(limits=Limits(streams_per_owner=1))
    house = await gate.identify(gate.lend(Caller("house:random", "random")), HERE)
    one, two = Caller("ann", "one"), Caller("ann", "two")
    with (
        gate.watch(house, print),
        gate.watch(house, print),
        gate.watch(one, print),
        pytest.raises(OverLimit, match=r"limits\.streams_per_owner"),
        gate.watch(two, print),
    ):
        pass
    with gate.watch(two, print):
        pass


@pytest.mark.parametrize("version", ["", "v" * 65, "a b", "a\0", "=1+1", "1\n"])
async def test_a_version_is_plain_text(open_gate, version):
    with pytest.raises(Invalid, match="cannot name a version"):
        await (await open_gate()).admit_version(Caller("ann", "annie"), version)


def test_a_pace_gives_a_burst_and_then_its_rate():
    now = 100.0
    pace = RateLimit(2, burst=3, clock=lambda: now)
    for _ in range(3):
        assert pace.wait_s("a") == 0
        pace.spend("a")
    assert (pace.wait_s("a"), pace.wait_s("b")) == (pytest.approx(0.5, abs=1e-3), 0)
    now += 0.5
    assert pace.wait_s("a") == 0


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
