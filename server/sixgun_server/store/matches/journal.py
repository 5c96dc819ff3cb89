"""The rows of live matches. A match leaves here in the transaction that archives it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain

from sqlalchemy import Connection, select

from sixgun_server.store.db import leases, sqlite
from sixgun_server.store.db.schema.matches import journal
from sixgun_server.store.matches import archive, suspensions
from sixgun_server.store.matches.archive import Finished
from sixgun_server.store.matches.suspensions import Suspension

SECRET, RECORDS, NOTE = 1, 2, 3
"""What a row's data is: the match's secret, some of its log's bytes, or a Notes message."""

Row = tuple[str, int, str, int, bytes]
"""Ladder, row number, match id, kind and data."""

_ROWS_PER_STATEMENT = 1000


@dataclass(slots=True)
class LadderWrites:
    """One ladder's part of a commit."""

    ladder: str
    epoch: int = 0
    rows: list[Row] = field(default_factory=list)
    finished: list[Finished] = field(default_factory=list)
    finished_rows: list[int] = field(default_factory=list)
    """The rows of the finished matches."""
    suspensions: list[Suspension] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        return not (self.rows or self.finished or self.suspensions)


@dataclass(slots=True)
class JournalEntry:
    match_id: str
    secret: bytes = b""
    log: bytearray = field(default_factory=bytearray)
    notes: bytearray = field(default_factory=bytearray)
    rows: list[int] = field(default_factory=list)


def write(connection: Connection, entries: Sequence[LadderWrites]) -> None:
    leases.fence(connection, {entry.ladder: entry.epoch for entry in entries})
    # These go straight to the driver, many rows to a statement. Its executemany would give up
    # the GIL for each row, and wait to get it back from a busy event loop.
    execute: Callable[[str, tuple[object, ...]], object] = connection.exec_driver_sql
    mark = "%s"
    if connection.dialect.name == "sqlite":
        execute, mark = sqlite.driver(connection).execute, "?"
    rows = [row for entry in entries for row in entry.rows]
    for at in range(0, len(rows), _ROWS_PER_STATEMENT):
        some = rows[at : at + _ROWS_PER_STATEMENT]
        values = ",".join([f"({mark},{mark},{mark},{mark},{mark})"] * len(some))
        execute(
            f'INSERT INTO journal (ladder, "row", match_id, kind, data) VALUES {values}',
            tuple(chain.from_iterable(some)),
        )
    for entry in entries:
        for suspension in entry.suspensions:
            suspensions.store(connection, entry.ladder, suspension)
        if entry.finished_rows:
            numbers = ",".join(map(str, entry.finished_rows))
            execute(
                f'DELETE FROM journal WHERE ladder = {mark} AND "row" IN ({numbers})',
                (entry.ladder,),
            )
    if finished := [match for entry in entries for match in entry.finished]:
        archive.store(connection, finished)


def load(connection: Connection, ladder: str) -> list[JournalEntry]:
    """Return a ladder's live matches, oldest first."""
    found: dict[str, JournalEntry] = {}
    query = select(journal.c.row, journal.c.match_id, journal.c.kind, journal.c.data)
    query = query.where(journal.c.ladder == ladder).order_by(journal.c.row)
    for row, match_id, kind, data in connection.execute(query.execution_options(yield_per=5000)):
        match = found.get(match_id) or found.setdefault(match_id, JournalEntry(match_id))
        match.rows.append(row)
        if kind == SECRET:
            match.secret = data
        elif kind == RECORDS:
            match.log += data
        else:
            match.notes += data
    return list(found.values())
