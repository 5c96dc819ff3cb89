"""Connections to PostgreSQL, which unlike a file can restart, hang or be shared."""

import socket
import time
from contextlib import suppress
from typing import Any

from sqlalchemy import Connection, create_engine, event
from sqlalchemy.exc import DisconnectionError

from sixgun.errors import MissingExtra
from sixgun_server.errors import CannotStart
from sixgun_server.store.db.location import PostgresServer

try:
    import cryptography  # noqa: F401
    import psycopg
except ImportError:
    raise MissingExtra("PostgreSQL", "postgres") from None

# The URL's own parameters override these.
_DEFAULTS = {
    "application_name": "sixgun",
    "client_encoding": "utf8",
    "connect_timeout": "5",
    "keepalives_idle": "30",
    # After a fail-over, a connection to a standby would fail every write for as long as it lasted.
    "target_session_attrs": "read-write",
}
_PING_AFTER_S = 0.25
"""A connection that has been idle for longer is pinged before use, since it may have gone stale."""
_MIGRATION_LOCK = int.from_bytes(b"sixgun")


class ConnectionPool:
    def __init__(
        self, server: PostgresServer, size: int, isolation: str, timeout_s: float | None
    ) -> None:
        """The server ends a statement, or an idle transaction, that lasts for `timeout_s`."""
        self._timeout_ms = round((timeout_s or 0) * 1000)
        self._open: set[psycopg.Connection[Any]] = set()
        self.engine = create_engine(
            "postgresql+psycopg://",
            connect_args=_DEFAULTS | server.parameters,
            # Parameters hold cards and secrets, so they stay out of error messages.
            hide_parameters=True,
            isolation_level=isolation,
            pool_size=size,
            pool_use_lifo=True,
        )
        event.listen(self.engine, "connect", self._set_up, insert=True)
        event.listen(self.engine, "close", lambda connection, _: self._open.discard(connection))
        event.listen(self.engine, "checkin", _record_last_use)
        event.listen(self.engine, "checkout", self._ping_if_idle)

    def disconnect(self) -> None:
        """Shut every socket, which wakes the threads that wait for an unresponsive server."""
        for connection in self._open.copy():
            with suppress(psycopg.Error, OSError):
                borrowed = socket.socket(fileno=connection.fileno())
                try:
                    borrowed.shutdown(socket.SHUT_RDWR)
                finally:
                    borrowed.detach()

    def _set_up(self, connection: psycopg.Connection[Any], _: Any) -> None:
        self._open.add(connection)
        # Whatever the server's default is, a commit must be on disk when it returns.
        connection.execute(
            "SELECT set_config('statement_timeout', %(ms)s, false), "
            "set_config('idle_in_transaction_session_timeout', %(ms)s, false), "
            "CASE current_setting('synchronous_commit') "
            "WHEN 'off' THEN set_config('synchronous_commit', 'on', false) END",
            {"ms": str(self._timeout_ms)},
        )
        connection.commit()

    def _ping_if_idle(self, connection: Any, record: Any, _: Any) -> None:
        now = time.monotonic()
        if now - record.info.get("used_at", now) > _PING_AFTER_S:
            try:
                self.engine.dialect.do_ping(connection)
            except psycopg.Error:
                raise DisconnectionError from None


def _record_last_use(connection: Any, record: Any) -> None:
    if connection is not None:
        record.info["used_at"] = time.monotonic()


def prepare_to_migrate(connection: Connection) -> None:
    """Check the encoding, and take a lock so that nodes which start together migrate in turn."""
    encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
    if encoding not in ("UTF8", "SQL_ASCII"):
        raise CannotStart(f"the database's encoding is {encoding}: create it with UTF8")
    connection.exec_driver_sql("SET LOCAL statement_timeout = 0")
    # It sits idle while another connection reads the backup.
    connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
    connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
