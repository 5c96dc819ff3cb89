"""Snapshots of live matches, which spare a restart from replaying each from its first move.

A snapshot is a pickle, so it is signed: only the node that took it, running the same code, will
load it, and only for the very log that it was taken of. In any other case the log is replayed.
"""

import hashlib
import hmac
import secrets
from contextlib import suppress
from pathlib import Path

import structlog

import sixgun
from sixgun import games
from sixgun.engine import Referee, resume
from sixgun.support.native import build_name
from sixgun_server.access import admin_files
from sixgun_server.logging_setup import where_raised
from sixgun_server.store.matches.journal_pieces import JournalEntry

log = structlog.get_logger()

KEY_FILE = "snapshot-key"
_SIGNATURE_BYTES, _LENGTH_BYTES = 32, 4


class Snapshots:
    def __init__(self, data: Path) -> None:
        if not (key := admin_files.read(data, KEY_FILE)):
            admin_files.write(data, KEY_FILE, key := secrets.token_hex())
        self._signer = hmac.new(key.encode(), _code_digest(), "sha256")

    def take(self, referee: Referee, entry: JournalEntry) -> bytes:
        """Return nothing for a plug-in, whose state may not survive pickling."""
        if games.package_of(referee.game):
            return b""
        try:
            body = len(entry.log).to_bytes(_LENGTH_BYTES) + referee.progress()
        except Exception as error:
            log.error("cannot take a snapshot", match=entry.match_id, error=where_raised(error))
            return b""
        return self._signature(entry, body) + body

    def resume(self, entry: JournalEntry) -> Referee:
        """Return a referee at the end of the entry's log. Raises NewerRules or BadLog."""
        signature, body = entry.snapshot[:_SIGNATURE_BYTES], entry.snapshot[_SIGNATURE_BYTES:]
        if hmac.compare_digest(signature, self._signature(entry, body)):
            # Another Python or protobuf may not load it. Only the log can void a match.
            with suppress(Exception):
                progress, skipped = body[_LENGTH_BYTES:], _log_bytes(body)
                return resume(bytes(entry.log), entry.secret, progress, skipped)
        return resume(bytes(entry.log), entry.secret)

    def _signature(self, entry: JournalEntry, body: bytes) -> bytes:
        signer = self._signer.copy()
        for part in entry.secret, entry.log[: _log_bytes(body)], body:
            signer.update(len(part).to_bytes(_LENGTH_BYTES) + part)
        return signer.digest()


def _log_bytes(body: bytes) -> int:
    return int.from_bytes(body[:_LENGTH_BYTES])


def _code_digest() -> bytes:
    """Hash the source of all that a referee holds."""
    root, digest = Path(sixgun.__file__).parent, hashlib.sha256(build_name().encode())
    for pattern in ("*.py", "engine/*.py", "games/*.py", "games/*/*.py", "v1/*.py"):
        for source in sorted(root.glob(pattern)):
            digest.update(source.read_bytes())
    return digest.digest()
