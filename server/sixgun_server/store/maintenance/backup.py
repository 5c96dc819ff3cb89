"""Sends a running server's backup, and restores one."""

import asyncio
import json
from base64 import b64decode
from collections import Counter
from collections.abc import AsyncGenerator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from alembic.util import CommandError
from sqlalchemy import Connection, LargeBinary, MetaData

from sixgun_server.store.accounts import tokens
from sixgun_server.store.db import copying
from sixgun_server.store.db.backup_file import FORMAT_VERSION, BadBackup, chunks, lines
from sixgun_server.store.db.database import Database
from sixgun_server.store.db.migrating import migrate
from sixgun_server.store.db.schema import metadata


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


def restore(connection: Connection, path: Path) -> Counter[str]:
    """Fill a new database from a file that has been checked, and count each table's rows.

    The rows go into tables of the backup's own schema, which the migrations then upgrade.
    """
    entries = map(json.loads, lines(path))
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


def _batch(schema: MetaData, entry: dict[str, Any]) -> copying.Batch:
    table = schema.tables[entry["table"]]
    for index, name in enumerate(entry["columns"]):
        if isinstance(table.c[name].type, LargeBinary):
            for row in entry["rows"]:
                row[index] = None if row[index] is None else b64decode(row[index])
    return copying.Batch(entry["table"], entry["columns"], entry["rows"])
