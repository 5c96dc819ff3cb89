"""What is stored of one live match: its log and its notes, in the journal and then the archive."""

from collections import Counter
from contextlib import suppress

from google.protobuf.message import DecodeError

from sixgun.engine import ending_for, frame
from sixgun.v1.log_pb2 import Ending, Header, LogRecord, Note, Notes
from sixgun.v1.match_pb2 import MatchSummary
from sixgun_server.callers import Caller
from sixgun_server.config import Limits
from sixgun_server.hosting.commit import CommitBuffer
from sixgun_server.hosting.quota import StorageQuota
from sixgun_server.store.accounts import storage
from sixgun_server.store.matches.archive import Finished
from sixgun_server.store.matches.compression import GrowingGzip
from sixgun_server.store.matches.journal_pieces import JournalEntry


class Recorder:
    def __init__(
        self,
        commits: CommitBuffer,
        limits: Limits,
        quota: StorageQuota,
        header: Header,
        entry: JournalEntry,
    ) -> None:
        self.log = entry.log
        self._commits = commits
        self._limits = limits
        self._quota = quota
        self._header = header
        self._entry = entry
        self._notes = bytearray(notes_of(entry))
        self._packed_log, self._packed_notes = GrowingGzip(), GrowingGzip()
        self._note_bytes = Counter[int]()
        """By seat."""
        self._notes_stopped: set[int] = set()
        # A damaged note must not cost the match.
        with suppress(DecodeError):
            for note in Notes.FromString(bytes(entry.notes)).notes:
                self._note_bytes[note.seat] += note.ByteSize()

    def add_secret(self) -> None:
        self._commits.journal.begin(self._entry)

    def add_records(self, data: bytes, *, last: bool) -> None:
        """A match's last records skip the journal, and go to the archive with the rest."""
        self.log += data
        if not last:
            self._commits.journal.add_records(self._entry.match_id, data)
            self._packed_log.keep_up(self.log)

    def add_note(self, seat: int, turn_id: int, text: str) -> None:
        """Store a note. A seat's first past a limit is replaced by the reason, and is its last."""
        if seat in self._notes_stopped:
            return
        note = Note(seat=seat, turn_id=turn_id, text=text)
        if why := self._why_no_room(note):
            self._notes_stopped.add(seat)
            note.text = f"[the server kept no more notes in this match: {why}]"
        self._note_bytes[seat] += note.ByteSize()
        data = Notes(notes=[note]).SerializeToString()
        self._commits.journal.add_note(self._entry.match_id, data)
        if not self._notes:
            self._notes += Notes(match_id=self._entry.match_id).SerializeToString()
        self._notes += data
        self._packed_notes.keep_up(self._notes)

    def archive(self, summary: MatchSummary) -> Ending:
        """Close the log, queue it for the archive, and return its ending."""
        ending = ending_for(self.log, summary.result, self._entry.secret)
        self.log += frame([LogRecord(ending=ending)])
        log = self._packed_log.finish(self.log)
        notes = self._packed_notes.finish(self._notes) if self._notes else None
        charges = self._charges(len(log), len(notes or b""))
        self._commits.archive(Finished(summary, log, notes, charges))
        return ending

    def _why_no_room(self, note: Note) -> str | None:
        owner, most = self._header.players[note.seat].owner, self._limits.note_bytes_per_match
        if owner in self._quota.full:
            return storage.quota_message(owner, self._limits)
        if self._note_bytes[note.seat] + note.ByteSize() > most:
            return f"they passed the limit of {most:,} bytes (limits.note_bytes_per_match)"
        return None

    def _charges(self, log_bytes: int, notes_bytes: int) -> list[storage.Charge]:
        """Charge a challenge to its owner, and other matches' notes to those who wrote them.

        A rival's notes are part of the challenge, or challenges could use up that rival's quota.
        """
        challenger = self._header.challenger
        owed = Counter({(storage.LOG, challenger): log_bytes})
        for seat, written in self._note_bytes.items():
            share = notes_bytes * written // self._note_bytes.total()
            owed[storage.NOTES, challenger or self._header.players[seat].owner] += share
        return [
            storage.Charge(self._entry.match_id, kind, owner, size)
            for (kind, owner), size in owed.items()
            if owner and Caller(owner).is_author
        ]


def notes_of(entry: JournalEntry) -> bytes:
    """Return a match's notes as one Notes message: serialised messages merge when joined."""
    return Notes(match_id=entry.match_id).SerializeToString() + entry.notes if entry.notes else b""
