"""Opens the database, and runs queries on threads so that the event loop never waits for it.

The rest of the store is plain functions whose first argument is a connection.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Concatenate, ParamSpec, Self, TypeVar

from alembic.util import CommandError
from filelock import BaseFileLock, FileLock, Timeout
from sqlalchemy import Connection
from sqlalchemy.exc import ProgrammingError

from sixgun_server.errors import CannotStart, DatabaseAway
from sixgun_server.store.db import sqlite
from sixgun_server.store.db.executor import DbExecutor, cause_of
from sixgun_server.store.db.location import Location, PostgresServer, locate
from sixgun_server.store.db.migrating import upgrade

P = ParamSpec("P")
T = TypeVar("T")

READERS = 4

# A read locks no row, so it may outlast a lease.
_READ_S = 60.0
# A node that freezes in a transaction must lose its locks before it loses its leases.
_SHARE_OF_A_LEASE = 0.75


class Database:
    def __init__(self, location: Location, lease_s: float | None) -> None:
        self.shared = isinstance(location, PostgresServer)
        """Whether other nodes may be using it."""
        self._location, self._lease_s = location, lease_s
        self._executors: list[DbExecutor] = []
        self._lock: BaseFileLock | None = None
        # SQLite must have one writer, and one is enough for PostgreSQL.
        if isinstance(location, Path):
            sqlite.check_version()
            self._lock = _lock_beside(location)
            self._writer: DbExecutor = sqlite.Writer(location)
            self._readers = sqlite.readers(location, READERS)
            self._executors += self._writer, self._readers
        else:
            self._writer = self.add_writer("writer")
            self._readers = self._postgres("reader", READERS, "REPEATABLE READ", _READ_S, _READ_S)
        self.engine = self._readers.engine

    @classmethod
    def open(cls, data: Path, database: str | None = None, lease_s: float | None = None) -> Self:
        """Open or create the database, and bring its schema up to date.

        The backup that precedes an upgrade goes in `data`. A node gives the length of its lease,
        which no write to PostgreSQL may then outlast.
        """
        return cls.open_at(locate(data, database), data, lease_s)

    @classmethod
    def open_at(cls, location: Location, data: Path, lease_s: float | None = None) -> Self:
        opened = cls(location, lease_s)
        try:
            opened.transact(upgrade, opened.engine, data)
        except BaseException as error:
            opened.close()
            if isinstance(error, CommandError):
                newer = f"the database {location} is from a newer Sixgun: upgrade"
                raise CannotStart(newer) from None
            if isinstance(error, DatabaseAway | ProgrammingError):
                cause = error.cause if isinstance(error, DatabaseAway) else cause_of(error)
                raise CannotStart(f"cannot open the database {location}: {cause}") from None
            raise
        return opened

    def close(self) -> None:
        for executor in self._executors:
            executor.interrupt()
        for executor in self._executors:
            executor.join()
        if self._lock is not None:
            self._lock.release()

    def add_writer(self, name: str) -> DbExecutor:
        """Add a writer to a shared database, with a connection and a thread of its own."""
        statement_s = self._lease_s and self._lease_s * _SHARE_OF_A_LEASE
        return self._postgres(name, 1, "READ COMMITTED", statement_s, self._lease_s)

    async def read(
        self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run a query. All of its statements see the database as of one moment."""
        return await self._readers.run(query, *args, **kwargs)

    async def write(
        self, change: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Make a change, and return once it is on disk. Moves wait behind it, so keep it short."""
        return await self._writer.call(partial(self.transact, change, *args, **kwargs))

    def execute_here(self, statement: str, values: tuple[object, ...]) -> bool:
        """Commit a statement on this thread if SQLite's writer is idle. Return whether it did."""
        return self._writer.execute_here(statement, values)

    def transact(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run one transaction on this thread, for use when no server is running."""
        return self._writer.transact(work, *args, **kwargs)

    def _postgres(
        self, name: str, size: int, isolation: str, statement_s: float | None, job_s: float | None
    ) -> DbExecutor:
        from sixgun_server.store.db.postgres import ConnectionPool

        assert isinstance(self._location, PostgresServer)
        pool = ConnectionPool(self._location, size, isolation, statement_s)
        self._executors.append(DbExecutor(name, pool.engine, size, job_s, pool.disconnect))
        return self._executors[-1]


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
