"""Decides what each commit adds to a ladder's journal, and which of its rows can go."""

from collections import OrderedDict
from collections.abc import Callable, Iterable
from typing import Final

from sixgun_server.store.matches.journal import LadderWrites, Row
from sixgun_server.store.matches.journal_pieces import (
    BATCH,
    ENDED,
    NOTE,
    RECORDS,
    SECRET,
    JournalEntry,
    piece,
)

MOST_BYTES_PER_LIVE_BYTE: Final = 4
"""Matches of equal length keep 2, since on average a live one is half played."""
_MOST_COPIED_BYTES: Final = 256 << 10
"""For one commit, unless a single match is longer."""


class _Live:
    """Where a live match's pieces begin."""

    def __init__(self, entry: JournalEntry, first_row: int, written_before: int) -> None:
        self.entry = entry
        self.first_row = first_row
        self.written_before = written_before
        self.log_bytes = len(entry.log)
        """How much of the entry's log the journal holds."""


class JournalWriter:
    """Packs a commit's moves into one row, and drops the rows before the oldest live match.

    A slow match would keep all later rows alive. So when most of the journal belongs to matches
    that have ended, the oldest live ones are written again at its end.
    """

    def __init__(
        self,
        ladder: str,
        last_row: int,
        recovered: Iterable[JournalEntry],
        on_change: Callable[[], None],
    ) -> None:
        self._ladder = ladder
        self._last_row = last_row
        self._dropped_before = 0
        self._on_change = on_change
        self._live = OrderedDict((e.match_id, _Live(e, e.first_row, 0)) for e in recovered)
        """By first row."""
        self._live_bytes = sum(live.log_bytes for live in self._live.values())
        self._written_bytes = self._live_bytes
        self._pieces: list[bytes] = []
        self._notes: list[Row] = []
        self._ended_notes: list[int] = []

    @property
    def live_matches(self) -> int:
        return len(self._live)

    def begin(self, entry: JournalEntry) -> None:
        """Add a new match. Whoever calls `add_records` appends the same bytes to `entry.log`."""
        self._live[entry.match_id] = _Live(entry, self._last_row + 1, self._written_bytes)
        self._add(piece(entry.match_id, SECRET, entry.secret))

    def add_records(self, match_id: str, data: bytes) -> None:
        size = len(data)
        self._live[match_id].log_bytes += size
        self._live_bytes += size
        self._written_bytes += size
        self._add(piece(match_id, RECORDS, data))

    def add_note(self, match_id: str, data: bytes) -> None:
        self._last_row += 1
        self._notes.append((self._ladder, self._last_row, match_id, NOTE, data))
        self._live[match_id].entry.note_rows.append(self._last_row)
        self._on_change()

    def end(self, match_id: str) -> None:
        live = self._live.pop(match_id)
        self._live_bytes -= live.log_bytes
        self._ended_notes += live.entry.note_rows
        self._add(piece(match_id, ENDED, b""))

    def flush(self, writes: LadderWrites) -> None:
        """Move all that has been added into the next commit."""
        writes.rows, self._notes = self._notes, []
        writes.dropped_notes, self._ended_notes = self._ended_notes, []
        if not self._pieces:
            return
        if self._live:
            self._copy_oldest()
            self._last_row += 1
            writes.rows.append((self._ladder, self._last_row, "", BATCH, b"".join(self._pieces)))
        self._pieces.clear()
        first_row = self._oldest().first_row if self._live else self._last_row + 1
        writes.dropped = range(self._dropped_before, first_row)
        self._dropped_before = first_row

    def _add(self, packed: bytes) -> None:
        if not self._pieces:
            self._on_change()
        self._pieces.append(packed)

    def _oldest(self) -> _Live:
        return self._live[next(iter(self._live))]

    def _copy_oldest(self) -> None:
        until = self._written_bytes + _MOST_COPIED_BYTES
        while self._written_bytes < until:
            live = self._oldest()
            kept_bytes = self._written_bytes - live.written_before
            is_in_this_commit = live.first_row > self._last_row
            if kept_bytes <= MOST_BYTES_PER_LIVE_BYTE * self._live_bytes or is_in_this_commit:
                return
            entry = live.entry
            self._pieces.append(piece(entry.match_id, SECRET, entry.secret))
            self._pieces.append(piece(entry.match_id, RECORDS, bytes(entry.log[: live.log_bytes])))
            live.first_row, live.written_before = self._last_row + 1, self._written_bytes
            self._written_bytes += live.log_bytes
            self._live.move_to_end(entry.match_id)
