"""The database, used from threads so that the event loop never waits on it.

The rest of the store is plain functions whose first argument is a connection.
"""

import asyncio
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from alembic import command
from alembic.config import Config as AlembicConfig
from alembic.util import CommandError
from filelock import BaseFileLock, FileLock, Timeout
from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, IntegrityError, ProgrammingError

from sixgun_server.errors import CannotStart, DatabaseAway

P = ParamSpec("P")
T = TypeVar("T")

SQLITE_FILE = "sixgun.db"
READERS = 4


def database_url(data: Path, database: str | None) -> URL:
    if database is None:
        return URL.create("sqlite", database=str(data / SQLITE_FILE))
    try:
        url = make_url(database)
    except (ArgumentError, ValueError):
        raise CannotStart("the database is not a URL such as postgresql://host/name") from None
    if url.drivername != "sqlite" or not url.database:
        raise CannotStart(f"the database must be PostgreSQL or an SQLite file, not {url}")
    return url


class Database:
    def __init__(self, engine: Engine, lock: BaseFileLock | None) -> None:
        self.engine = engine
        self._lock = lock
        # SQLite must have one writer, and one is enough for PostgreSQL.
        self._writer = ThreadPoolExecutor(1, "sixgun-writer")
        self._readers = ThreadPoolExecutor(READERS, "sixgun-reader")

    @classmethod
    def open(cls, data: Path, database: str | None = None) -> Self:
        """Open or create it, and bring its schema up to date."""
        url = database_url(data, database)
        opened = cls(_sqlite_engine(url), _lock_beside(Path(url.database or "")))
        try:
            opened.transact(_migrate)
        except DatabaseAway as error:
            opened.close()
            raise CannotStart(f"cannot open the database {url}: {error.cause}") from None
        except CommandError:
            opened.close()
            raise CannotStart(f"the database {url} is from a newer Sixgun: upgrade") from None
        return opened

    def close(self) -> None:
        self._writer.shutdown()
        self._readers.shutdown(cancel_futures=True)
        self.engine.dispose()
        if self._lock is not None:
            self._lock.release()

    async def read(
        self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        work = partial(self.transact, query, *args, **kwargs)
        return await asyncio.get_running_loop().run_in_executor(self._readers, work)

    async def write(
        self, change: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Returns once the change is on disk. Moves wait behind it, so keep it short."""
        work = partial(self.transact, change, *args, **kwargs)
        return await asyncio.get_running_loop().run_in_executor(self._writer, work)

    def transact(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """One transaction on this thread, for use when no server is running."""
        try:
            with self.engine.begin() as connection:
                return work(connection, *args, **kwargs)
        except (IntegrityError, ProgrammingError):
            raise
        except DBAPIError as error:
            raise DatabaseAway(str(error.orig).partition("\n")[0]) from None


def _lock_beside(file: Path) -> BaseFileLock:
    lock = FileLock(f"{file}.lock", thread_local=False)
    try:
        # The journal holds the secrets of live matches, so the folder is its owner's alone.
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire(blocking=False)
        file.touch(mode=0o600)
    except Timeout:
        raise CannotStart(f"another Sixgun server is using {file}") from None
    except OSError as error:
        raise CannotStart(f"cannot keep data in {file.parent}: {error.strerror}") from None
    return lock


def _sqlite_engine(url: URL) -> Engine:
    # Parameters hold cards and secrets, so they stay out of error messages.
    engine = create_engine(url, hide_parameters=True, pool_size=READERS + 2, pool_use_lifo=True)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        # The driver's own transactions leave out reads and schema changes.
        connection.isolation_level = None
        connection.execute("PRAGMA journal_mode=WAL")
        connection.execute("PRAGMA synchronous=FULL")
        connection.execute("PRAGMA foreign_keys=ON")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN")

    return engine


def _migrate(connection: Connection) -> None:
    config = AlembicConfig(attributes={"connection": connection})
    config.set_main_option("script_location", "sixgun_server.store:migrations")
    command.upgrade(config, "head")
