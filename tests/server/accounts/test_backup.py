import gzip
import stat
from contextlib import closing

import pytest
from sqlalchemy import delete, select, update

from sixgun.engine import frame
from sixgun.match import parse_log
from sixgun.v1.admin_service_pb2 import AccountName
from sixgun.v1.play_service_pb2 import Resign
from sixgun_server.store.accounts import accounts, listing
from sixgun_server.store.db import backup_file, copying
from sixgun_server.store.db.database import Database
from sixgun_server.store.db.schema.matches import logs, matches, seats
from sixgun_server.store.db.schema.standings import bot_records, standings
from sixgun_server.store.maintenance import backup
from sixgun_server.store.maintenance.rebuilding import rebuild_results
from sixgun_server.store.matches import archive, journal
from tests.server.nodes import command, refused, running_node

LADDER = {"SIXGUN_LADDERS__MAIN__GAME": "gunslingers"}


async def season(here):
    """Matches that ended in each way, a void and a ban. Returns two of its authors."""
    ann, bob, cat, eve = [await here.author(name) for name in ("ann", "bob", "cat", "eve")]
    played = [
        await here.play_match(*pair)
        for pair in [(ann, bob), (ann, cat), (bob, cat), (ann, eve)] * 2
    ]
    await here.admin.void(played[0], "after the fact")
    assert await here.admin.void((await here.start_match(ann, bob))[0], "while live")
    match_id, (anns, _) = await here.start_match(ann, cat)
    await anns.send(resign=Resign(match_id=match_id))
    await anns.next("end")
    await here.admin.ban(AccountName(owner="eve"))
    return ann, bob


def results(connection):
    return [sorted(connection.execute(select(table)).all()) for table in (matches, seats)]


def opened(config):
    return closing(Database.open(config.data, config.database))


def where(config):
    return ["--data", config.data, *(["--database", config.database] if config.database else [])]


@pytest.mark.slow
async def test_a_restored_backup_gives_the_same_leaderboard(server_config, tmp_path):
    file = tmp_path / "night.sgbackup"
    async with running_node(server_config) as here:
        ann, bob = await season(here)
        board, history = await here.leaderboard(), await here.admin.matches()
        old_admin_token = here.node.auth.admin_token()
        await here.start_match(ann, bob)
        await command("sixgun-server", "backup", file, "--data", server_config.data)
    assert len(board.rows) == 3 and stat.S_IMODE(file.stat().st_mode) == 0o600
    assert b'"journal"' not in gzip.decompress(file.read_bytes())

    moved = server_config.model_copy(update={"data": tmp_path / "moved", "database": None})
    said = await command("sixgun-server", "restore", file, *where(moved))
    assert said == "4 owners, 4 bots, 10 logs restored.\n"
    async with running_node(moved) as here:
        assert await here.leaderboard() == board
        assert await here.admin.matches() == history
        assert await here.admin.matches(live=True) == []
        assert await here.client(ann.owner_token).notes(history[-1].match_id)
        async with refused("BAD_TOKEN"):
            await here.client(old_admin_token).owners()
        assert (await here.admin.match(await here.play_match(ann, bob))).number == 11
    assert "already holds data" in await command(
        "sixgun-server", "restore", file, *where(moved), fails=True
    )


async def test_a_rebuild_gives_the_same_results_and_leaderboard(server_config):
    async with running_node(server_config) as here:
        await season(here)
        board, before = await here.leaderboard(), await here.node.db.read(results)
        await command("sixgun-server", "rebuild", *where(server_config), fails=True, **LADDER)
    with opened(server_config) as db:
        for table in (matches, standings, bot_records):
            db.transact(lambda c, table=table: c.execute(delete(table)))
        db.transact(lambda c: c.execute(update(seats).values(rank=1)))
    said = await command("sixgun-server", "rebuild", *where(server_config), **LADDER)
    assert said == "Rebuilt results from 10 logs.\nRefitted main.\n"
    async with running_node(server_config) as here:
        assert await here.admin.leaderboard("main") == board
        assert await here.node.db.read(results) == before


async def test_a_rebuild_names_each_bad_log_and_keeps_its_result(server_config):
    async with running_node(server_config) as here:
        authors = await here.author("ann"), await here.author("bob")
        ids = [await here.play_match(*authors) for _ in range(5)]
    with opened(server_config) as db:
        stored = [db.transact(archive.stored_log, match_id) for match_id in ids]
        records = list(parse_log(stored[3]).records())
        records[-1].ending.result.seats[0].score += 1
        spoilt = [b"not gzip", *map(gzip.compress, (stored[1][:-50], stored[4], frame(records)))]
        for match_id, data in zip(ids, spoilt, strict=False):
            change = update(logs).where(logs.c.match_id == match_id).values(log=data)
            db.transact(lambda c, change=change: c.execute(change))
        before, bad = db.transact(results), []
        assert db.transact(rebuild_results, bad.append) == 1
        assert db.transact(results) == before
    causes = ["damaged", "truncated", "another match", "the result is not what the rules give"]
    for match_id, cause, error in zip(ids[:4], causes, bad, strict=True):
        assert match_id in str(error) and cause in str(error)
    said = await command("sixgun-server", "rebuild", *where(server_config), fails=True, **LADDER)
    assert ids[0] in said and "bad logs: 4" in said


async def test_a_copy_takes_live_matches_with_it(server_config, tmp_path):
    async with running_node(server_config) as here:
        authors = await here.author("ann"), await here.author("bob")
        match_id, _ = await here.start_match(*authors)
    with opened(server_config) as old, closing(Database.open(tmp_path / "new")) as new:
        with copying.snapshot(old.engine) as source:
            new.transact(copying.write_all, copying.read_all(source))
        assert [kept.match_id for kept in new.transact(journal.load, "main")] == [match_id]


def test_a_snapshot_sees_one_moment_and_holds_up_no_writer(database, tmp_path):
    database.transact(accounts.ensure_bot, "ann", "annie")
    with copying.snapshot(database.engine) as source, closing(Database.open(tmp_path / "b")) as new:
        batches = copying.read_all(source)
        first = next(batches)
        database.transact(accounts.ensure_bot, "bob", "bobby")
        counts = new.transact(copying.write_all, [first, *batches])
    assert (counts["owners"], counts["bots"], counts["tokens"]) == (1, 1, 2)


def test_a_backup_from_a_newer_release_is_refused(database, tmp_path, monkeypatch):
    monkeypatch.setattr(copying, "schema_version", lambda _: "999")
    file = tmp_path / "newer"
    file.write_bytes(b"".join(backup_file.chunks(database.engine)))
    with pytest.raises(backup_file.BadBackup, match="from a newer Sixgun"):
        database.transact(backup.restore, file)
    assert database.transact(listing.page, "", 10) == []


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda data: b"", "not a Sixgun backup"),
        (lambda data: b"SQLite format 3", "not a Sixgun backup"),
        (lambda data: gzip.compress(b"other\n"), "not a Sixgun backup"),
        (lambda data: data[:-20], "cut short"),
        (lambda data: data[:-8] + bytes(8), "damaged"),
        (lambda data: gzip.compress(gzip.decompress(data).replace(b"annie", b"x")), "SHA-256"),
        (lambda data: gzip.compress(gzip.decompress(data).rsplit(b"{", 1)[0]), "SHA-256"),
    ],
)
def test_a_spoilt_backup_is_named_as_such(database, tmp_path, spoil, complaint):
    database.transact(accounts.ensure_bot, "ann", "annie")
    file = tmp_path / "spoilt"
    file.write_bytes(spoil(b"".join(backup_file.chunks(database.engine))))
    with pytest.raises(backup_file.BadBackup, match=complaint):
        backup_file.check(file)
    with closing(Database.open(tmp_path / "new")) as new:
        with pytest.raises(backup_file.BadBackup, match=complaint):
            new.transact(backup.restore, file)
        assert new.transact(listing.page, "", 10) == []
