"""SQLite's connections, and its one writer."""

import asyncio
import sqlite3
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar, cast

from sqlalchemy import URL, Connection, Engine, create_engine, event

from sixgun_server.errors import CannotStart, DatabaseAway
from sixgun_server.store.db.executor import DbExecutor

T = TypeVar("T")

OLDEST = (3, 30)
"""The first SQLite with FILTER on aggregates. CI runs on it: it has no RETURNING."""
# A long read, such as a backup, makes the write-ahead log grow. This shrinks it afterwards.
_WAL_BYTES = 64 << 20


def check_version() -> None:
    if sqlite3.sqlite_version_info < OLDEST:
        raise CannotStart(
            f"this Python has SQLite {sqlite3.sqlite_version}, and Sixgun needs "
            f"{'.'.join(map(str, OLDEST))} or later: use a newer Python, or PostgreSQL"
        )


def readers(file: Path, threads: int) -> DbExecutor:
    engine = _engine(file, threads + 1)
    event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))
    return DbExecutor("reader", engine, threads)


def driver(connection: Connection) -> sqlite3.Connection:
    """Return the sqlite3 connection, for statements that cannot afford SQLAlchemy's overhead."""
    return cast(sqlite3.Connection, connection.connection.driver_connection)


class Writer(DbExecutor):
    """Runs every write on one open connection, and one thread that waits on a plain queue.

    Every turn waits for a commit, and pools of connections and threads cost more
    than a fast disk.
    """

    def __init__(self, file: Path) -> None:
        super().__init__("writer", _engine(file, 1), 1)
        self._connection: Connection | None = None
        self._in_use = threading.RLock()
        self._jobs: SimpleQueue[tuple[Callable[[], Any], asyncio.Future[Any]] | None]
        self._jobs = SimpleQueue()
        self._stopping = False
        self._thread = threading.Thread(target=self._work, name="sixgun-writer", daemon=True)
        self._thread.start()

    async def call(self, job: Callable[[], T]) -> T:
        if self._stopping:
            raise DatabaseAway("it is closed")
        outcome: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._jobs.put((job, outcome))
        return await outcome

    def execute_here(self, statement: str, values: tuple[object, ...]) -> bool:
        if self._stopping or not self._jobs.empty() or not self._in_use.acquire(blocking=False):
            return False
        try:
            if self._connection is None:
                return False
            driver(self._connection).execute(statement, values)
        except sqlite3.Error as error:
            raise DatabaseAway(str(error)) from None
        finally:
            self._in_use.release()
        return True

    def interrupt(self) -> None:
        self._stopping = True
        self._jobs.put(None)

    def join(self) -> None:
        self._thread.join()
        if self._connection is not None:
            self._connection.close()
        super().join()

    def _transact(self, work: Callable[[Connection], T]) -> T:
        with self._in_use:
            connection = self._connection = self._connection or self.engine.connect()
            direct = driver(connection)
            try:
                direct.execute("BEGIN")
                value = work(connection)
                # SQLAlchemy knows of no transaction if all the work went straight to the driver.
                (connection if connection.in_transaction() else direct).commit()
                return value
            except BaseException as error:
                self._connection = None
                with suppress(sqlite3.Error):
                    direct.rollback()
                connection.close()
                if isinstance(error, sqlite3.Error):
                    raise DatabaseAway(str(error)) from None
                raise

    def _work(self) -> None:
        for job, outcome in iter(self._jobs.get, None):
            value = error = None
            try:
                if self._stopping:
                    raise DatabaseAway("it is closed")
                if not outcome.cancelled():
                    value = job()
            except BaseException as raised:
                error = raised
            with suppress(RuntimeError):  # The loop has closed.
                outcome.get_loop().call_soon_threadsafe(_settle, outcome, value, error)


def _settle(outcome: asyncio.Future[Any], value: object, error: BaseException | None) -> None:
    if outcome.cancelled():
        return
    if error is None:
        outcome.set_result(value)
    else:
        outcome.set_exception(error)


def _engine(file: Path, connections: int) -> Engine:
    url = URL.create("sqlite", database=str(file))
    # Parameters hold cards and secrets, so they stay out of error messages.
    engine = create_engine(url, hide_parameters=True, pool_size=connections, pool_use_lifo=True)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        # The driver's own transactions leave out reads and schema changes.
        connection.isolation_level = None
        connection.execute("PRAGMA journal_mode=WAL")
        connection.execute("PRAGMA synchronous=FULL")
        # On macOS a plain fsync leaves the data in the drive's cache. Other systems ignore this.
        connection.execute("PRAGMA fullfsync=ON")
        connection.execute(f"PRAGMA journal_size_limit={_WAL_BYTES}")
        connection.execute("PRAGMA foreign_keys=ON")

    return engine
