"""The backup file, which is the same for either engine.

It is gzipped JSON lines: a header, then batches of rows with their bytes in base64, then the
SHA-256 of all the lines before.

It leaves out the journal. That holds the secrets of live matches, and by the time of a restore
those matches have ended and their deals are public, so they could not be played on fairly.
"""

import asyncio
import gzip
import hashlib
import json
import zlib
from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import AsyncGenerator, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

from alembic.util import CommandError
from sqlalchemy import Connection, Engine, LargeBinary, MetaData

from sixgun.errors import SixgunError
from sixgun_server.store.accounts import tokens
from sixgun_server.store.db.database import Database, migrate
from sixgun_server.store.db.schema import metadata
from sixgun_server.store.db.schema.matches import journal
from sixgun_server.store.maintenance import copying

FORMAT_VERSION = 1

_OPENING = b'{"sixgun_backup":'
_CHUNK_BYTES = 256 << 10
_GZIP = 31  # zlib's name for gzip framing with the largest window.


class BadBackup(SixgunError):
    """A file that is foreign, cut short or altered."""


async def stream(db: Database) -> AsyncGenerator[bytes, None]:
    """Yield a backup's bytes, made on a thread of its own and no faster than they are read."""
    loop = asyncio.get_running_loop()
    thread = ThreadPoolExecutor(1, "sixgun-backup")
    made = chunks(db.engine)
    try:
        while chunk := await loop.run_in_executor(thread, next, made, b""):
            yield chunk
    finally:
        thread.submit(made.close)
        thread.shutdown(wait=False)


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
    for _ in _lines(path):
        pass


def restore(connection: Connection, path: Path) -> Counter[str]:
    """Fill a new database from a file that has been checked, and count each table's rows.

    The rows go into tables of the backup's own schema, which the migrations then upgrade.
    """
    entries = map(json.loads, _lines(path))
    header = next(entries)
    newer = BadBackup(f"{path} is from a newer Sixgun: upgrade, and then restore it")
    if header["sixgun_backup"] != FORMAT_VERSION:
        raise newer
    copying.require_empty(connection)
    metadata.drop_all(connection)
    connection.exec_driver_sql("DROP TABLE alembic_version")
    try:
        migrate(connection, header["schema"])
    except CommandError:
        raise newer from None
    schema = MetaData()
    schema.reflect(connection)
    counts = copying.insert_all(connection, schema, (_batch(schema, entry) for entry in entries))
    migrate(connection)
    # One may have been revoked since, and each node writes itself a new one.
    tokens.revoke(connection, None)
    return counts


def _entries(connection: Connection) -> Generator[object, None, None]:
    yield {"sixgun_backup": FORMAT_VERSION, "schema": copying.schema_version(connection)}
    for table, columns, rows in copying.read_all(connection, leave_out={journal}):
        yield {"table": table, "columns": columns, "rows": [tuple(row) for row in rows]}


def _line(entry: object) -> bytes:
    text = json.dumps(entry, separators=(",", ":"), default=lambda data: b64encode(data).decode())
    return f"{text}\n".encode()


def _batch(schema: MetaData, entry: dict[str, Any]) -> copying.Batch:
    table = schema.tables[entry["table"]]
    for index, name in enumerate(entry["columns"]):
        if isinstance(table.c[name].type, LargeBinary):
            for row in entry["rows"]:
                row[index] = None if row[index] is None else b64decode(row[index])
    return copying.Batch(entry["table"], entry["columns"], entry["rows"])


def _lines(path: Path) -> Iterator[bytes]:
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
