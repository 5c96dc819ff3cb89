"""The bytes of submissions, in parts that are small enough for a move to wait behind."""

from sqlalchemy import Connection, delete, insert, select

from sixgun_server.store.db.schema.submissions import archive_parts as parts
from sixgun_server.store.db.schema.submissions import submissions
from sixgun_server.times import wall_ms

PART_BYTES = 512 << 10
_ABANDONED_MS = 3_600_000


def add_part(connection: Connection, archive: str, owner: str, number: int, data: bytes) -> None:
    values = {"archive": archive, "number": number, "owner": owner, "data": data}
    connection.execute(insert(parts).values(stored_ms=wall_ms(), **values))


def part(connection: Connection, archive: str, number: int) -> bytes | None:
    query = select(parts.c.data).filter_by(archive=archive, number=number)
    return connection.scalars(query).first()


def delete_if_unused(connection: Connection, archive: str) -> None:
    if not connection.scalar(select(submissions.c.archive).filter_by(archive=archive)):
        connection.execute(delete(parts).filter_by(archive=archive))


def delete_abandoned(connection: Connection) -> None:
    """Delete what a server was storing when it was killed."""
    old = (parts.c.number == 0) & (parts.c.stored_ms < wall_ms() - _ABANDONED_MS)
    unused = parts.c.archive.not_in(select(submissions.c.archive))
    for archive in connection.scalars(select(parts.c.archive).where(unused, old)).all():
        delete_if_unused(connection, archive)
