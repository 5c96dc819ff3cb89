from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select

from sixgun_server.errors import BadToken, Invalid, NotFound, NotNow, OverLimit, Taken
from sixgun_server.store.accounts import accounts, invites, listing, sanctions, tokens
from sixgun_server.store.db.schema import metadata

HOUR_MS = 3_600_000


@pytest.fixture
def do(database):
    database.transact(accounts.ensure_bot, "Ann", "Annie")
    return database.transact


@pytest.mark.parametrize(
    "name", ["", "a" * 33, "house:x", "a b", "-a", "=1", "a\0", "a\n", "é", "\u212a", "../a"]
)
def test_a_name_is_short_plain_ascii(do, name):
    for attempt in (
        (accounts.add_owner, name),
        (accounts.add_bot, "Ann", name),
        (accounts.find_owner, name),
        (accounts.find_bot, name),
    ):
        with pytest.raises(Invalid, match="1 to 32 ASCII"):
            do(*attempt)


@pytest.mark.parametrize("name", ["random", "Heuristic", "random-2", "house", "visitor-7"])
def test_the_house_keeps_its_names(do, name):
    with pytest.raises(Taken, match="kept for the house"):
        do(accounts.add_bot, "Ann", name)


def test_names_are_unique_and_found_in_any_case(do):
    do(accounts.add_owner, "bob")
    with pytest.raises(Taken):
        do(accounts.add_owner, "ANN")
    with pytest.raises(Taken):
        do(accounts.add_bot, "bob", "annie")
    with pytest.raises(Taken, match="belongs to Ann"):
        do(accounts.ensure_bot, "bob", "annie")
    do(accounts.add_bot, "ann", "random-walk")
    assert do(accounts.find_bot, "RANDOM-WALK") == ("Ann", "random-walk")


def test_no_table_holds_a_token_or_a_code(do):
    secrets = [do(accounts.add_owner, "bob"), do(tokens.issue_admin)]
    secrets += [do(accounts.add_bot, "bob", "b"), do(invites.create, 1, None, "")[1]]
    stored = do(lambda c: str([c.execute(select(t)).all() for t in metadata.sorted_tables]))
    for secret in secrets:
        assert secret[-20:] not in stored and tokens.digest(secret) in stored


def test_new_versions_are_limited_by_the_hour_and_old_ones_are_not(do):
    do(accounts.add_version, "Annie", "1", 2, 0)
    do(accounts.add_version, "Annie", "2", 2, HOUR_MS // 2)
    with pytest.raises(OverLimit, match=r"limits.versions_per_hour.*wait 10 min"):
        do(accounts.add_version, "Annie", "3", 2, HOUR_MS - 600_000)
    do(accounts.add_version, "Annie", "1", 2, HOUR_MS - 1)
    do(accounts.add_version, "Annie", "3", 2, HOUR_MS)
    [bot] = do(listing.owner, "Ann").bots
    assert (bot.versions, bot.newest_version) == (3, "3")


def test_an_invite_expires_and_a_failed_registration_does_not_spend_it(do):
    invite, code = do(invites.create, 1, 1000, "class")
    with pytest.raises(Taken):
        do(invites.redeem, code, "bob", "annie", 0)
    with pytest.raises(BadToken, match="expired"):
        do(invites.redeem, code, "bob", "bob", 1000)
    do(invites.redeem, code, "bob", "bob", 999)
    with pytest.raises(BadToken, match="used up"):
        do(invites.redeem, code, "cat", "cat", 0)
    assert do(listing.owner, "bob").invite_id == invite.invite_id


def test_writers_who_race_for_an_invite_get_only_its_uses(do):
    _, code = do(invites.create, 3, None, "")
    with ThreadPoolExecutor(4) as writers:
        tries = [writers.submit(do, invites.redeem, code, f"o{n}", "", 0) for n in range(8)]
    assert sorted(type(each.exception()).__name__ for each in tries) == (
        ["BadToken"] * 5 + ["NoneType"] * 3
    )


def test_bans_on_an_owner_and_on_its_bot_are_lifted_apart(do):
    do(accounts.add_bot, "Ann", "second")
    do(sanctions.ban, "bot", "Annie", "")
    do(sanctions.ban, "owner", "Ann", "")
    assert do(sanctions.banned_bots) == {"Annie", "second"}
    do(sanctions.unban, "owner", "Ann")
    assert do(sanctions.banned_bots) == {"Annie"}
    with pytest.raises(NotNow):
        do(sanctions.unban, "owner", "Ann")
    with pytest.raises(NotNow):
        do(sanctions.ban, "bot", "Annie", "")
    with pytest.raises(NotFound):
        do(sanctions.void, "nothing", "why")
    assert do(sanctions.last) == 3
