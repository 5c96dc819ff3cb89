"""The bytes of submissions, in parts that are small enough for a move to wait behind."""

from sqlalchemy import Connection, delete, func, insert, select

from sixgun_server.store.db.schema.submissions import archive_parts as parts
from sixgun_server.store.db.schema.submissions import submissions
from sixgun_server.times import wall_ms

PART_BYTES = 512 << 10
ABANDONED_MS = 60_000
"""A whole upload is received before its first part is stored, so parts follow each other fast."""


def add_part(connection: Connection, archive: str, owner: str, number: int, data: bytes) -> None:
    values = {"archive": archive, "number": number, "owner": owner, "data": data}
    connection.execute(insert(parts).values(stored_ms=wall_ms(), **values))


def part(connection: Connection, archive: str, number: int) -> bytes | None:
    query = select(parts.c.data).filter_by(archive=archive, number=number)
    return connection.scalars(query).first()


def delete_if_unused(connection: Connection, archive: str) -> None:
    if not connection.scalar(select(submissions.c.archive).filter_by(archive=archive)):
        connection.execute(delete(parts).filter_by(archive=archive))


def count_parts(connection: Connection, archive: str) -> int:
    return connection.scalar(select(func.count()).where(parts.c.archive == archive)) or 0


def abandoned(connection: Connection, untouched_since_ms: int) -> list[str]:
    """Return the archives that a server was storing when it was killed."""
    first = select(parts.c.archive).filter_by(number=0)
    unused = first.where(parts.c.archive.not_in(select(submissions.c.archive)))
    query = select(parts.c.archive).where(parts.c.archive.in_(unused)).group_by(parts.c.archive)
    return list(connection.scalars(query.having(func.max(parts.c.stored_ms) < untouched_since_ms)))
