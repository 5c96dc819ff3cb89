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
    SNAPSHOT,
    JournalEntry,
    piece,
)

MOST_BYTES_PER_LIVE_BYTE: Final = 4
"""Snapshots aside. Matches of equal length keep 2, since on average a live one is half played."""
_MOST_COPIED_BYTES: Final = 256 << 10
"""For one commit, unless a single match is longer."""
PIECES_KEPT: Final = 100_000
"""A restart reads every piece, and replays those since its match was last written whole."""
_LIVE_BYTES_PER_PIECE_KEPT: Final = 400
"""More are kept of a great many matches, or of very long ones, since copying those costs more."""
_PIECES_PER_COPY: Final = 4
"""Matches that began together come due together, and this spreads them over many commits."""


class _Live:
    """Where a live match's pieces begin."""

    def __init__(
        self, entry: JournalEntry, first_row: int, written_before: int, pieces_before: int
    ) -> None:
        self.entry = entry
        self.first_row = first_row
        self.written_before = written_before
        self.pieces_before = pieces_before
        self.log_bytes = len(entry.log)
        """How much of the entry's log the journal holds."""


class JournalWriter:
    """Packs a commit's moves into one row, and drops the rows before the oldest live match.

    A slow match would keep all later rows alive. So when most of the journal belongs to matches
    that have ended, or it has more pieces than a restart should have to replay, the oldest live
    matches are written again at its end, each with a snapshot.
    """

    def __init__(
        self,
        ladder: str,
        last_row: int,
        recovered: Iterable[JournalEntry],
        on_change: Callable[[], None],
        snapshot: Callable[[JournalEntry], bytes],
    ) -> None:
        self._ladder = ladder
        self._last_row = last_row
        self._dropped_before = 0
        self._on_change = on_change
        self._snapshot = snapshot
        self._live = OrderedDict(
            (e.match_id, _Live(e, e.first_row, 0, e.pieces_before)) for e in recovered
        )
        """By first row."""
        self._live_bytes = sum(live.log_bytes for live in self._live.values())
        self._written_bytes = self._live_bytes
        self._written_pieces = max([live.pieces_before for live in self._live.values()], default=0)
        self._pieces: list[bytes] = []
        self._notes: list[Row] = []
        self._ended_notes: list[int] = []

    @property
    def live_matches(self) -> int:
        return len(self._live)

    def begin(self, entry: JournalEntry) -> None:
        """Add a new match. Whoever calls `add_records` appends the same bytes to `entry.log`."""
        self._live[entry.match_id] = _Live(
            entry, self._last_row + 1, self._written_bytes, self._written_pieces
        )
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
            self._written_pieces += len(self._pieces)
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
        room = _MOST_COPIED_BYTES
        most_pieces = max(PIECES_KEPT, self._live_bytes // _LIVE_BYTES_PER_PIECE_KEPT)
        allowance = len(self._pieces)
        while room > 0:
            live = self._oldest()
            kept_bytes = self._written_bytes - live.written_before
            is_wasteful = kept_bytes > MOST_BYTES_PER_LIVE_BYTE * self._live_bytes
            is_slow = allowance > 0 and self._written_pieces - live.pieces_before > most_pieces
            is_in_this_commit = live.first_row > self._last_row
            if is_in_this_commit or not (is_wasteful or is_slow):
                return
            room -= self._copy(live)
            allowance -= _PIECES_PER_COPY

    def _copy(self, live: _Live) -> int:
        """Write a match again, and return the bytes of its log and its snapshot."""
        entry = live.entry
        self._pieces.append(piece(entry.match_id, SECRET, entry.secret))
        self._pieces.append(piece(entry.match_id, RECORDS, bytes(entry.log[: live.log_bytes])))
        if snapshot := self._snapshot(entry):
            self._pieces.append(piece(entry.match_id, SNAPSHOT, snapshot))
        live.first_row, live.written_before = self._last_row + 1, self._written_bytes
        live.pieces_before = self._written_pieces
        self._written_bytes += live.log_bytes
        self._live.move_to_end(entry.match_id)
        return live.log_bytes + len(snapshot)
