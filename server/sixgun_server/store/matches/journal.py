"""What is stored of live matches. A match ends here in the transaction that archives it.

A commit adds one BATCH row for each ladder, which holds pieces of many matches. A note has a row
of its own, so that it is deleted as its match ends. Schema 1 gave every piece a row, and those
rows still load.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Final

from sqlalchemy import Connection, func, select

from sixgun_server.store.db import leases, sqlite
from sixgun_server.store.db.schema.matches import journal, matches
from sixgun_server.store.matches import archive, suspensions
from sixgun_server.store.matches.archive import Finished
from sixgun_server.store.matches.journal_pieces import NOTE, Assembler, JournalEntry
from sixgun_server.store.matches.suspensions import Suspension

Row = tuple[str, int, str, int, bytes]
"""Ladder, row number, match id, kind and data."""

# A row has five values, and SQLite before 3.32 takes 999 in a statement by default.
ROWS_PER_STATEMENT: Final = 199
_IDS_PER_QUERY: Final = 500


@dataclass(slots=True)
class LadderWrites:
    """One ladder's part of a commit."""

    ladder: str
    epoch: int = 0
    rows: list[Row] = field(default_factory=list)
    finished: list[Finished] = field(default_factory=list)
    dropped: range = range(0)
    """Rows that no live match needs, unless they are notes."""
    dropped_notes: list[int] = field(default_factory=list)
    suspensions: list[Suspension] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        return not (self.rows or self.dropped or self.finished or self.suspensions)


def insertion(rows: Sequence[Row], mark: str = "?") -> tuple[str, tuple[object, ...]]:
    """Return the statement that adds these rows, and its values. `mark` is the placeholder."""
    marks = ",".join([f"({mark},{mark},{mark},{mark},{mark})"] * len(rows))
    statement = f'INSERT INTO journal (ladder, "row", match_id, kind, data) VALUES {marks}'
    return statement, tuple(chain.from_iterable(rows))


def write(connection: Connection, entries: Sequence[LadderWrites]) -> None:
    leases.fence(connection, {entry.ladder: entry.epoch for entry in entries})
    # These go straight to the driver, many rows to a statement. Its executemany would give up
    # the GIL for each row, and wait to get it back from a busy event loop.
    execute: Callable[[str, tuple[object, ...]], object] = connection.exec_driver_sql
    mark = "%s"
    if connection.dialect.name == "sqlite":
        execute, mark = sqlite.driver(connection).execute, "?"
    rows = [row for entry in entries for row in entry.rows]
    for at in range(0, len(rows), ROWS_PER_STATEMENT):
        execute(*insertion(rows[at : at + ROWS_PER_STATEMENT], mark))
    for entry in entries:
        for suspension in entry.suspensions:
            suspensions.store(connection, entry.ladder, suspension)
        if entry.dropped:
            execute(
                f"DELETE FROM journal WHERE ladder = {mark} AND kind != {NOTE} "
                f'AND "row" >= {mark} AND "row" < {mark}',
                (entry.ladder, entry.dropped.start, entry.dropped.stop),
            )
        if entry.dropped_notes:
            numbers = ",".join(map(str, entry.dropped_notes))
            execute(
                f'DELETE FROM journal WHERE ladder = {mark} AND "row" IN ({numbers})',
                (entry.ladder,),
            )
    if finished := [match for entry in entries for match in entry.finished]:
        archive.store(connection, finished)


def last_row(connection: Connection, ladder: str) -> int:
    return connection.scalar(select(func.max(journal.c.row)).filter_by(ladder=ladder)) or 0


def load(connection: Connection, ladder: str) -> list[JournalEntry]:
    """Return a ladder's live matches, in the order of their first rows."""
    assembler = Assembler()
    query = select(journal.c.row, journal.c.match_id, journal.c.kind, journal.c.data)
    query = query.where(journal.c.ladder == ladder).order_by(journal.c.row)
    for row, match_id, kind, data in connection.execute(query.execution_options(yield_per=500)):
        assembler.add(row, match_id, kind, data)
    live = assembler.finish()
    # If a damaged batch has lost a match's ENDED, archiving it again would fail every commit.
    ids = list(live)
    for at in range(0, len(ids), _IDS_PER_QUERY):
        archived = matches.c.match_id.in_(ids[at : at + _IDS_PER_QUERY])
        for match_id in connection.scalars(select(matches.c.match_id).where(archived)):
            del live[match_id]
    return list(live.values())
