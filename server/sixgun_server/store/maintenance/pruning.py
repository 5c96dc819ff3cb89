"""Deletes old logs and notes. Results stay, and so do the ratings that are fitted from them.

A ladder's logs are pruned from its first number upwards, so those that remain have no gap.
"""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, select, update

from sixgun.v1.match_pb2 import MatchSummary
from sixgun_server.store.accounts import storage
from sixgun_server.store.db import revision
from sixgun_server.store.db.schema.ladders import ladders
from sixgun_server.store.db.schema.matches import logs, matches

BATCH = 100
"""Matches in one transaction, which moves wait behind."""


class Stored(NamedTuple):
    number: int
    match_id: str
    log_bytes: int
    notes_bytes: int


def last_before(connection: Connection, ladder: str, before_ms: int) -> int:
    """Return the highest number up to which every match of the ladder ended before that time."""
    its = matches.c.ladder == ladder
    newer = select(func.min(matches.c.number)).where(its, matches.c.ended_ms >= before_ms)
    if first_kept := connection.scalar(newer):
        return int(first_kept) - 1
    return connection.scalar(select(func.max(matches.c.number)).where(its)) or 0


def next_batch(connection: Connection, ladder: str, after: int, through: int) -> list[Stored]:
    sizes = func.length(logs.c.log), func.coalesce(func.length(logs.c.notes), 0)
    query = select(logs.c.number, logs.c.match_id, *sizes).order_by(logs.c.number).limit(BATCH)
    span = logs.c.ladder == ladder, logs.c.number.between(after + 1, through)
    return [Stored(*row) for row in connection.execute(query.where(*span))]


def delete_notes(connection: Connection, batch: Sequence[Stored]) -> None:
    # This makes it take turns with a void or an erasure of the same match.
    revision.bump(connection)
    ids = [each.match_id for each in batch if each.notes_bytes]
    connection.execute(update(logs).where(logs.c.match_id.in_(ids)).values(notes=None))
    storage.refund(connection, storage.NOTES, ids)


def delete_logs(connection: Connection, ladder: str, batch: Sequence[Stored]) -> None:
    """Delete these logs and their notes, which must be the oldest that the ladder has."""
    revision.bump(connection)
    ids, last = [each.match_id for each in batch], batch[-1].number
    connection.execute(delete(logs).where(logs.c.match_id.in_(ids)))
    storage.refund(connection, None, ids)
    behind = ladders.c.name == ladder, ladders.c.pruned_through < last
    connection.execute(update(ladders).where(*behind).values(pruned_through=last))
    # A message followed by another parses as their merger.
    mark = MatchSummary(pruned=True).SerializeToString()
    stored = select(matches.c.match_id, matches.c.summary).where(matches.c.match_id.in_(ids))
    for match_id, summary in connection.execute(stored).all():
        connection.execute(
            update(matches).filter_by(match_id=match_id).values(summary=summary + mark)
        )
