"""A class roster on a real node: invites, teams, the report, backups and erasing."""

import csv
import gzip
from datetime import UTC, datetime, timedelta

import pytest

from sixgun.support.class_list import read
from sixgun.v1.admin_service_pb2 import Student
from sixgun.v1.tournament_service_pb2 import Tournament
from sixgun.v1.worker_service_pb2 import SandboxOutcome
from sixgun_server.config import LadderConfig
from sixgun_server.store.accounts import invites, roster
from sixgun_server.store.tournaments import entries
from sixgun_server.store.tournaments.report import report
from tests.server.nodes import command, refused, running_node
from tests.server.tournaments.cup import DEADLINE, OPENS

CLASS = "id,name,team,status\n007,Ann Lee,Red,=1+1\n8,Bob Núñez,red ,\n9,Cal Young,,\n"


@pytest.fixture
def students(tmp_path):
    (tmp_path / "class.csv").write_text(CLASS, encoding="utf-8")
    return read(tmp_path / "class.csv")


async def owner_of(here, token):
    return (await here.client(token).whoami()).owner.name


async def test_teammates_share_an_owner_and_each_has_a_token_of_their_own(here, students):
    ann, bob, cal = (await here.admin.import_roster(students)).invites
    anyone = here.client()
    first = await anyone.register(ann, "reds", "reds")
    second = await anyone.register(bob, "bob", "bob")
    assert (first.joined_owner, second.joined_owner, second.bot_token) == ("", "reds", "")
    async with refused("BAD_TOKEN", "used up"):
        await anyone.register(ann, "again")
    assert not (await anyone.register(cal, "cal")).joined_owner

    rotated = (await here.client(second.owner_token).rotate_token()).token
    assert [await owner_of(here, it) for it in (first.owner_token, rotated)] == ["reds"] * 2
    await here.admin.remove_student("8")
    assert await owner_of(here, first.owner_token) == "reds"
    for old in (second.owner_token, rotated):
        async with refused("BAD_TOKEN"):
            await owner_of(here, old)
    for call in (lambda it: it.roster_report(), lambda it: it.import_roster(students)):
        async with refused("FORBIDDEN"):
            await call(here.client(first.owner_token))


async def test_importing_again_adds_the_new_rows_and_harms_nothing(here, students):
    first = await here.admin.import_roster(students)
    token = (await here.client().register(first.invites[0], "reds")).owner_token
    students[0].id, students[0].team, students[2].team = "7", "Blue", "RED"
    newcomers = [Student(id="10", team="Blue"), Student(id="8")]
    again = await here.admin.import_roster([*students, *newcomers])
    assert (first.added, again.added, again.invites[:3]) == (3, 1, first.invites)
    assert len(again.warnings) == 1 and await owner_of(here, token) == "reds"
    joined = [
        (await here.client().register(code, f"new{number}")).joined_owner
        for number, code in enumerate(again.invites[1:4])
    ]
    assert joined == ["reds", "reds", ""]

    (code,) = (await here.admin.import_roster([Student(id="11")])).invites
    (unused,) = (invite for invite in await here.admin.invites() if invite.uses_left)
    await here.admin.revoke_invite(unused.invite_id)
    assert (await here.admin.import_roster([Student(id="11")])).invites != [code]


async def test_the_roster_is_in_a_backup_and_is_erased_with_its_owner(
    server_config, students, tmp_path
):
    async def admin(config, *args):
        said = await command("sixgun-server", "admin", "roster", *args, "--data", config.data)
        return list(csv.reader(said.splitlines()))

    backup = tmp_path / "class.sgbackup"
    async with running_node(server_config) as here:
        printed = await admin(server_config, "import", tmp_path / "class.csv")
        await here.client().register(printed[1][-1], "reds")
        backup.write_bytes(b"".join(await here.admin.backup()))
        await here.admin.erase_owner("reds")
        assert [line.student.id for line in await here.admin.roster_report()] == ["9"]
        async with refused("BAD_TOKEN"):
            await here.client().register(printed[2][-1], "bob")
        after = gzip.decompress(b"".join(await here.admin.backup())).decode()
        assert [row[-1] in after for row in printed[1:]] == [False, False, True]
    assert printed[0] == ["id", "name", "team", "status", "invite"]

    moved = server_config.model_copy(update={"data": tmp_path / "moved", "database": None})
    await command("sixgun-server", "restore", backup, "--data", moved.data)
    async with running_node(moved):
        assert await admin(moved, "report") == [
            ["id", "name", "team", "roster status", "owner", "status", "version"],
            ["007", "Ann Lee", "Red", "'=1+1", "reds", "nothing submitted", ""],
            ["8", "Bob Núñez", "red", "", "reds", "not registered", ""],
            ["9", "Cal Young", "", "", "", "not registered", ""],
        ]


async def test_the_report_has_a_true_row_for_every_student(cup):
    ids = ["ann", "bob", "cheat", "broken", "late", "later", "idle", "quitter", "absent"]
    codes = cup.db.transact(roster.add, [Student(id=f"s-{name}") for name in ids]).invites
    for name, code in list(zip(ids, codes, strict=True))[:-1]:
        cup.db.transact(invites.redeem, code, f"{name}-owner", name, 0)
    assert {cup.db.transact(roster.find_owner, who) for who in ("S-ann", "ann", "ANN-owner")} == {
        "ann-owner"
    }
    cup.create(["later"])
    for name in ("ann", "bob", "cheat", "quitter"):
        cup.submit(name, "v1")
    cup.submit("broken", "v1", validated=False)

    def statuses(tournament, now_ms):
        return [line.status for line in cup.db.transact(report, tournament, now_ms)]

    assert statuses("cup", 0)[2:5] == ["entered", "validating", "nothing submitted"]
    cup.validate("broken", "v1", SandboxOutcome.STATUS_CRASHED)
    assert statuses("", 0)[2:5] == ["active", "failed", "nothing submitted"]
    cup.submit("late", "v1", DEADLINE + 1)
    cup(entries.withdraw, "quitter-owner", 0)
    await cup.poll()
    while due := cup.due():
        ranks = [1 + (bot == "bob") for bot in due[0].bots]
        cup.play(due[0], ranks=ranks, faults={"bob": {"forfeited": True}})
    cup(entries.set_disqualified, "cheat", "", OPENS)
    cup.submit("later", "v1", OPENS + 1)
    assert statuses("CUP", OPENS + 2) == [
        *("played", "played", "disqualified", "failed", "late", "late"),
        *("nothing submitted", "withdrawn", "not registered"),
    ]
    ann, bob, *_ = cup.db.transact(report, "cup", OPENS + 2)
    results = [(it.version, it.rank, it.win_share, it.forfeits) for it in (ann, bob)]
    assert results == [("v1", 1, 1, 0), ("v1", 2, 0, 2)]


async def test_a_final_whose_ladder_has_left_the_file_is_over_until_it_is_back(server_config):
    ladders = server_config.ladders | {"old": LadderConfig(game="outlaws", bots="submitted")}
    with_it = server_config.model_copy(update={"ladders": ladders})
    async with running_node(with_it) as here:
        tomorrow = datetime.now(UTC) + timedelta(days=1)
        await here.admin.create_tournament("cup", "old", budget=100, deadline=tomorrow)
        ann = await here.author("ann")
    async with running_node(server_config) as here:
        async with refused("NOT_NOW", "has left the file"):
            await here.client(ann.owner_token).enter_tournament("cup", "ann-bot")
        (listed,) = await here.admin.tournaments()
        table = await here.admin.tournament_standings("CUP")
        assert listed.state == table.tournament.state == Tournament.STATE_CANCELLED
        assert "has left the server's file" in table.waiting[0]
    async with running_node(with_it) as here:
        entered = await here.admin.enter_tournament("cup", "ann-bot")
        assert (entered.state, entered.entries) == (Tournament.STATE_UPCOMING, 1)
