"""The database, used from threads so that the event loop never waits on it.

The rest of the store is plain functions whose first argument is a connection.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Concatenate, ParamSpec, Self, TypeVar

from alembic import command
from alembic.config import Config as AlembicConfig
from alembic.util import CommandError
from filelock import BaseFileLock, FileLock, Timeout
from sqlalchemy import URL, Connection, make_url
from sqlalchemy.exc import ArgumentError, ProgrammingError

from sixgun_server.errors import CannotStart, DatabaseAway
from sixgun_server.store.db import sqlite
from sixgun_server.store.db.executor import Lane, cause_of

P = ParamSpec("P")
T = TypeVar("T")

SQLITE_FILE = "sixgun.db"
READERS = 4

# A read locks no row, so it may outlast a lease.
_READ_S = 60.0
# A node that freezes in a transaction must lose its locks before it loses its leases.
_SHARE_OF_A_LEASE = 0.75


def database_url(data: Path, database: str | None) -> URL:
    if database is None:
        return URL.create("sqlite", database=str(data / SQLITE_FILE))
    try:
        url = make_url(database)
    except (ArgumentError, ValueError):
        raise CannotStart("the database is not a URL such as postgresql://host/name") from None
    if url.drivername == "sqlite" and url.database:
        return url
    if url.drivername not in ("postgres", "postgresql", "postgresql+psycopg"):
        raise CannotStart("the database must be PostgreSQL (postgresql://) or an SQLite file")
    # The rest of such a password would be taken for the host, and so be shown in errors.
    if url.password is not None and database.partition("://")[2].partition(":")[2].count("@") > 1:
        raise CannotStart("in the database's URL, write an @ in the password as %40")
    return url.set(drivername="postgresql")


def shown(url: URL) -> str:
    """Without its password, which can also be a parameter."""
    return str(url.set(query={}))


class Database:
    def __init__(self, url: URL, lease_s: float | None) -> None:
        self.shared = url.drivername == "postgresql"
        """Whether other nodes may be using it."""
        self._url, self._lease_s = url, lease_s
        self._lanes: list[Lane] = []
        self._lock: BaseFileLock | None = None
        # SQLite must have one writer, and one is enough for PostgreSQL.
        if self.shared:
            self._writer = self.lane("writer")
            self._readers = self._lane("reader", READERS, "REPEATABLE READ", _READ_S, _READ_S)
        else:
            self._lock = _lock_beside(Path(url.database or ""))
            self._writer, self._readers = sqlite.Writer(url), sqlite.readers(url, READERS)
            self._lanes += self._writer, self._readers
        self.engine = self._readers.engine

    @classmethod
    def open(cls, data: Path, database: str | None = None, lease_s: float | None = None) -> Self:
        """Open or create it, and bring its schema up to date.

        A node gives the length of its lease, which no write to PostgreSQL may then outlast.
        """
        return cls._open(database_url(data, database), lease_s)

    @classmethod
    def open_file(cls, file: Path) -> Self:
        return cls._open(URL.create("sqlite", database=str(file)), None)

    @classmethod
    def _open(cls, url: URL, lease_s: float | None) -> Self:
        opened = cls(url, lease_s)
        try:
            opened.transact(migrate)
        except BaseException as error:
            opened.close()
            if isinstance(error, CommandError):
                newer = f"the database {shown(url)} is from a newer Sixgun: upgrade"
                raise CannotStart(newer) from None
            if isinstance(error, DatabaseAway | ProgrammingError):
                cause = error.cause if isinstance(error, DatabaseAway) else cause_of(error)
                raise CannotStart(f"cannot open the database {shown(url)}: {cause}") from None
            raise
        return opened

    def close(self) -> None:
        for lane in self._lanes:
            lane.interrupt()
        for lane in self._lanes:
            lane.join()
        if self._lock is not None:
            self._lock.release()

    def lane(self, name: str) -> Lane:
        """A further writer to a shared database."""
        timeout_s = self._lease_s and self._lease_s * _SHARE_OF_A_LEASE
        return self._lane(name, 1, "READ COMMITTED", timeout_s, self._lease_s)

    async def read(
        self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """All of the query's statements see one moment."""
        return await self._readers.run(query, *args, **kwargs)

    async def write(
        self, change: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Returns once the change is on disk. Moves wait behind it, so keep it short."""
        return await self._writer.call(partial(self.transact, change, *args, **kwargs))

    def transact(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """One transaction on this thread, for use when no server is running."""
        return self._writer.transact(work, *args, **kwargs)

    def _lane(
        self,
        name: str,
        threads: int,
        isolation: str,
        timeout_s: float | None,
        patience_s: float | None,
    ) -> Lane:
        from sixgun_server.store.db.postgres import Connections

        connections = Connections(self._url, threads, isolation, timeout_s)
        self._lanes.append(Lane(name, connections.engine, threads, patience_s, connections.hang_up))
        return self._lanes[-1]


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


def migrate(connection: Connection, schema: str = "head") -> None:
    """Upgrade the database to a schema. Raises CommandError if either is unknown."""
    if connection.dialect.name == "postgresql":
        from sixgun_server.store.db.postgres import prepare_to_migrate

        prepare_to_migrate(connection)
    config = AlembicConfig(attributes={"connection": connection})
    config.set_main_option("script_location", "sixgun_server.store.db:migrations")
    command.upgrade(config, schema)
