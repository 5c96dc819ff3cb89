"""SQLite's connections, and its one writer."""

import asyncio
import sqlite3
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeVar, cast

from sqlalchemy import URL, Connection, Engine, create_engine, event

from sixgun_server.errors import DatabaseAway
from sixgun_server.store.db.executor import Lane

T = TypeVar("T")


def readers(url: URL, threads: int) -> Lane:
    engine = _engine(url, threads + 1)
    event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))
    return Lane("reader", engine, threads)


def driver(connection: Connection) -> sqlite3.Connection:
    return cast(sqlite3.Connection, connection.connection.driver_connection)


class Writer(Lane):
    """Every turn waits for a commit, and a pool and an executor take longer than a fast disk.

    So this keeps one connection open, and one thread that waits on a plain queue.
    """

    def __init__(self, url: URL) -> None:
        super().__init__("writer", _engine(url, 1), 1)
        self._connection: Connection | None = None
        self._in_use = threading.Lock()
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


def _engine(url: URL, connections: int) -> Engine:
    # Parameters hold cards and secrets, so they stay out of error messages.
    engine = create_engine(url, hide_parameters=True, pool_size=connections, pool_use_lifo=True)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        # The driver's own transactions leave out reads and schema changes.
        connection.isolation_level = None
        connection.execute("PRAGMA journal_mode=WAL")
        connection.execute("PRAGMA synchronous=FULL")
        connection.execute("PRAGMA foreign_keys=ON")

    return engine
