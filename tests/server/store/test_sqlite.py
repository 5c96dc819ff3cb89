import asyncio
import sqlite3
import threading

import pytest
from sqlalchemy.exc import IntegrityError
from structlog.testing import capture_logs

from sixgun_server.errors import CannotStart, DatabaseAway
from sixgun_server.logging_setup import refusal_for
from sixgun_server.store.db.database import Database
from sixgun_server.store.db.sqlite import driver
from sixgun_server.store.matches import journal, journal_pieces


@pytest.fixture
def sqlite(tmp_path):
    database = Database.open(tmp_path)
    yield database
    database.close()


def rows(row, data=b"x"):
    return [("main", row, f"m{row}", journal_pieces.SECRET, data)]


def append(connection, row, data=b"x"):
    journal.write(connection, [journal.LadderWrites("main", 0, rows(row, data))])


async def stored(database):
    return [match.first_row for match in await database.read(journal.load, "main")]


async def test_a_write_that_fails_as_it_commits_leaves_nothing_for_the_next(sqlite):
    def fail_at_commit(connection):
        append(connection, 1)
        run = connection.exec_driver_sql
        run(
            "CREATE TABLE t (id INTEGER PRIMARY KEY, up REFERENCES t DEFERRABLE INITIALLY DEFERRED)"
        )
        run("INSERT INTO t VALUES (1, 2)")

    with pytest.raises(IntegrityError):
        await sqlite.write(fail_at_commit)
    await sqlite.write(append, 2)
    assert await stored(sqlite) == [2]


async def test_a_large_commit_fits_the_oldest_sqlites_limit_on_values(sqlite):
    def append_many(connection):
        driver(connection).setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 999)
        many = [row for number in range(1, 501) for row in rows(number)]
        journal.write(connection, [journal.LadderWrites("main", 0, many)])

    await sqlite.write(append_many)
    assert await stored(sqlite) == list(range(1, 501))


async def test_a_full_disk_is_reported_as_such(sqlite):
    def overfill(connection):
        connection.exec_driver_sql("PRAGMA max_page_count = 1")
        append(connection, 1, bytes(1 << 20))

    with pytest.raises(DatabaseAway) as raised:
        await sqlite.write(overfill)
    assert (raised.value.cause, await stored(sqlite)) == ("database or disk is full", [])


async def test_a_write_that_is_cancelled_while_it_queues_is_not_made(sqlite):
    proceed = threading.Event()
    ahead = asyncio.create_task(sqlite.write(lambda _: proceed.wait(60)))
    queued = asyncio.create_task(sqlite.write(append, 1))
    await asyncio.sleep(0)
    queued.cancel()
    proceed.set()
    await ahead
    await sqlite.write(append, 2)
    assert await stored(sqlite) == [2]


async def test_a_write_is_made_on_the_loop_only_while_the_writer_is_idle(sqlite):
    writing, proceed = threading.Event(), threading.Event()
    ahead = asyncio.create_task(sqlite.write(lambda _: writing.set() or proceed.wait(60)))
    await asyncio.to_thread(writing.wait, 60)
    was_made = sqlite.execute_here(*journal.insertion(rows(1)))
    proceed.set()
    await ahead
    assert not was_made and sqlite.execute_here(*journal.insertion(rows(2)))
    assert await stored(sqlite) == [2]


async def test_a_write_that_fails_on_the_loop_stores_none_of_its_rows(sqlite):
    await sqlite.write(lambda c: c.exec_driver_sql("PRAGMA max_page_count = 1").scalar())
    with pytest.raises(DatabaseAway) as raised:
        sqlite.execute_here(*journal.insertion(rows(1) + rows(2, bytes(1 << 20))))
    assert raised.value.cause == "database or disk is full"
    await sqlite.write(append, 3)
    assert await stored(sqlite) == [3]


def test_an_old_sqlite_is_refused_by_its_version(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 29, 0))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.29.0")
    with pytest.raises(CannotStart, match=r"SQLite 3\.29\.0, and Sixgun needs 3\.30 or later"):
        Database.open(tmp_path)


def test_commits_are_flushed_to_the_drive_and_the_wal_is_bounded(sqlite):
    def pragma(name):
        return sqlite.transact(lambda c: c.exec_driver_sql(f"PRAGMA {name}").scalar())

    assert [*map(pragma, ["synchronous", "fullfsync", "journal_size_limit"])] == [2, 1, 64 << 20]


async def test_the_cause_of_a_failure_is_logged_and_kept_from_the_caller(sqlite):
    with pytest.raises(DatabaseAway) as raised:
        await sqlite.write(lambda c: c.exec_driver_sql("SELEKT 1"))
    with capture_logs() as logged:
        assert "SELEKT" not in str(refusal_for(raised.value))
    assert [line["cause"] for line in logged] == ['near "SELEKT": syntax error']
