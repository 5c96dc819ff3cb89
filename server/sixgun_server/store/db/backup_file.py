"""The backup file, which is the same for either engine.

It is gzipped JSON lines: a header, then batches of rows with their bytes in base64, then the
SHA-256 of all the lines before.

It leaves out the journal. That holds the secrets of live matches, and by the time of a restore
those matches have ended and their deals are public, so they could not be played on fairly.
"""

import gzip
import hashlib
import json
import zlib
from base64 import b64encode
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, Engine

from sixgun.errors import SixgunError
from sixgun_server.store.db import copying
from sixgun_server.store.db.schema.matches import journal

FORMAT_VERSION = 1

_OPENING = b'{"sixgun_backup":'
_CHUNK_BYTES = 256 << 10
_GZIP = 31  # zlib's name for gzip framing with the largest window.


class BadBackup(SixgunError):
    """A file that is foreign, cut short or altered."""


def chunks(engine: Engine) -> Generator[bytes, None, None]:
    # Most of it is logs, which are compressed already.
    packer, digest = zlib.compressobj(1, wbits=_GZIP), hashlib.sha256()
    with copying.snapshot(engine) as connection, closing(_entries(connection)) as entries:
        for line in map(_line, entries):
            digest.update(line)
            packed = packer.compress(line)
            for start in range(0, len(packed), _CHUNK_BYTES):
                yield packed[start : start + _CHUNK_BYTES]
    yield packer.compress(_line({"sha256": digest.hexdigest()})) + packer.flush()


def check(path: Path) -> None:
    """Read the file to its end. Raises BadBackup unless it is just as it was written."""
    for _ in lines(path):
        pass


def _entries(connection: Connection) -> Generator[object, None, None]:
    yield {"sixgun_backup": FORMAT_VERSION, "schema": copying.schema_version(connection)}
    for table, columns, rows in copying.read_all(connection, leave_out={journal.name}):
        yield {"table": table, "columns": columns, "rows": [tuple(row) for row in rows]}


def _line(entry: object) -> bytes:
    text = json.dumps(entry, separators=(",", ":"), default=lambda data: b64encode(data).decode())
    return f"{text}\n".encode()


def lines(path: Path) -> Iterator[bytes]:
    """Yield every line but the last, and then check them against the SHA-256 in the last."""
    digest = hashlib.sha256()
    line = b""
    try:
        with gzip.open(path) as file:
            if file.read(len(_OPENING)) != _OPENING:
                raise BadBackup(f"{path} is not a Sixgun backup")
            line = _OPENING + file.readline()
            for following in file:
                digest.update(line)
                yield line
                line = following
    except EOFError:
        raise BadBackup(f"{path} is cut short") from None
    except (gzip.BadGzipFile, zlib.error):
        raise BadBackup(f"{path} is {'damaged' if line else 'not a Sixgun backup'}") from None
    if line != _line({"sha256": digest.hexdigest()}):
        raise BadBackup(f"{path} is damaged: it does not match its own SHA-256")
