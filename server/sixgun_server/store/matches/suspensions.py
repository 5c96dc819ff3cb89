"""Suspensions, which are stored in a ladder's commits so that they outlast a restart."""

from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select

from sixgun_server.store.db.schema.ladders import suspensions
from sixgun_server.times import wall_ms


class Suspension(NamedTuple):
    bot: str
    version: str
    until_ms: int


def store(connection: Connection, ladder: str, suspension: Suspension) -> None:
    """Add a suspension, and delete the ladder's that are over or that it replaces."""
    columns = suspensions.c
    same = (columns.bot == suspension.bot) & (columns.version == suspension.version)
    over = columns.until_ms <= wall_ms()
    connection.execute(delete(suspensions).where(columns.ladder == ladder, same | over))
    connection.execute(insert(suspensions).values(ladder=ladder, **suspension._asdict()))


def load(connection: Connection, ladder: str) -> list[Suspension]:
    query = select(suspensions.c.bot, suspensions.c.version, suspensions.c.until_ms)
    return [Suspension(*row) for row in connection.execute(query.filter_by(ladder=ladder))]
