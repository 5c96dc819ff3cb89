"""One counter that every node polls, to notice a revoked token, a pause or a new tournament."""

from sqlalchemy import Connection, select, update

from sixgun_server.store.db.schema.ladders import revision
from sixgun_server.times import wall_ms


def bump(connection: Connection) -> None:
    """Increase the counter. Call this in any transaction that a running node must act on."""
    connection.execute(update(revision).values(number=revision.c.number + 1))


def current(connection: Connection) -> int:
    number: int = connection.execute(select(revision.c.number)).scalar_one()
    return number


def record_backup(connection: Connection) -> None:
    bump(connection)
    connection.execute(update(revision).values(backed_up_ms=wall_ms()))


def last_backup_ms(connection: Connection) -> int:
    """Return when any node last sent a whole backup, or 0 if none has."""
    return connection.scalar(select(revision.c.backed_up_ms)) or 0
