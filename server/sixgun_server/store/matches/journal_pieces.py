"""The pieces that a journal's rows hold, and the live matches that they add up to."""

from dataclasses import dataclass, field
from struct import Struct
from typing import Final

from sixgun.support.native import i64

SECRET: Final = 1
"""A match's secret. Its log begins here, and replaces any earlier pieces of it."""
RECORDS: Final = 2
"""The next bytes of a match's log."""
NOTE: Final = 3
"""A Notes message."""
ENDED: Final = 4
"""The match is archived, so its earlier pieces no longer count."""
BATCH: Final = 5
"""Pieces, end to end."""
SNAPSHOT: Final = 6
"""A match's state at some point of its log. Losing it costs only time."""

_HEAD: Final = Struct("<BBI")
"""A piece's kind, and the lengths of the match id and the data that follow."""
_HEAD_BYTES: Final = 6


@dataclass(slots=True)
class JournalEntry:
    match_id: str
    secret: bytes = b""
    log: bytearray = field(default_factory=bytearray)
    notes: bytearray = field(default_factory=bytearray)
    first_row: int = 0
    note_rows: list[int] = field(default_factory=list)
    snapshot: bytes = b""
    pieces_before: int = 0
    """How many pieces the journal held before its first, when it was loaded."""


def piece(match_id: str, kind: int, data: bytes) -> bytes:
    """Encode a part of a batch."""
    name = match_id.encode()
    return _HEAD.pack(kind, len(name), len(data)) + name + data


class Assembler:
    """Takes a ladder's rows in order, and puts its live matches together."""

    def __init__(self) -> None:
        self._live: dict[str, JournalEntry] = {}
        self._notes: list[tuple[int, str, bytes]] = []
        self._pieces = 0

    def add(self, row: int, match_id: str, kind: int, data: bytes) -> None:
        if kind == RECORDS:
            self._pieces += 1
            entry = self._live.get(match_id)
            if entry is None:
                entry = self._live[match_id] = JournalEntry(match_id, first_row=row)
            entry.log.extend(data)
        elif kind == BATCH:
            self._add_batch(row, data)
        elif kind == NOTE:
            self._notes.append((row, match_id, data))
        elif kind == SNAPSHOT:
            if entry := self._live.get(match_id):
                entry.snapshot = data
        else:
            self._live.pop(match_id, None)
            if kind == SECRET:
                entry = JournalEntry(match_id, data, first_row=row, pieces_before=self._pieces)
                self._live[match_id] = entry

    def finish(self) -> dict[str, JournalEntry]:
        """Return the matches by id, in the order of their first rows."""
        for row, match_id, data in self._notes:
            if entry := self._live.get(match_id):
                entry.notes.extend(data)
                entry.note_rows.append(row)
        return self._live

    def _add_batch(self, row: int, batch: bytes) -> None:
        """Add a batch, as far as it is whole. A match that misses a piece does not replay."""
        at: i64 = 0
        while at + _HEAD_BYTES <= len(batch):
            kind, id_bytes, data_bytes = _HEAD.unpack_from(batch, at)
            id_at = at + _HEAD_BYTES
            data_at = id_at + i64(id_bytes)
            at = data_at + i64(data_bytes)
            if at > len(batch) or kind not in (RECORDS, SECRET, ENDED, SNAPSHOT):
                return
            match_id = batch[id_at:data_at].decode("utf-8", "replace")
            self.add(row, match_id, kind, batch[data_at:at])
