"""Finding logs in bytes, files, shards and folders."""

import gzip
import zlib
from collections.abc import Callable, Iterator
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import IO, cast

from sixgun.engine import FORMAT_VERSION, LOG_LIMIT, MOST_RECORDS, unframe
from sixgun.errors import BadLog, NewerRules
from sixgun.match._log import MatchLog, checked_log
from sixgun.v1.log_pb2 import Header

_SUFFIXES = (".sglog", ".sglog.gz")
_MOST_BAD_IN_A_ROW = 1000


def parse_log(data: bytes) -> MatchLog:
    """Return the one log that these bytes hold. Raises BadLog if they hold anything else."""
    found = _scan(BytesIO(data), "")
    first = next(found)
    if isinstance(first, BadLog):
        raise first
    if len(first.data) != len(data):
        raise BadLog("there are more bytes after the log's ending")
    return first


def read_logs(
    *paths: str | PathLike[str], on_bad: Callable[[BadLog], object] | None = None
) -> Iterator[MatchLog]:
    """Yield the logs in `.sglog` files, `.sglog.gz` shards and folders of them.

    A bad log raises BadLog, unless `on_bad` is given: then it gets the error, and reading goes on.
    """
    for path in map(Path, paths):
        for found in _in_folder(path) if path.is_dir() else _in_file(path):
            if isinstance(found, MatchLog):
                yield found
            elif on_bad is None:
                raise found
            else:
                on_bad(found)


def _in_folder(folder: Path) -> Iterator[MatchLog | BadLog]:
    files = sorted(path for path in folder.rglob("*") if path.name.endswith(_SUFFIXES))
    if not files:
        yield BadLog(f"{folder}: this folder holds no .sglog or .sglog.gz file")
    for path in files:
        yield from _in_file(path)


def _in_file(path: Path) -> Iterator[MatchLog | BadLog]:
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as stream:
            bad_in_a_row = 0
            for found in _scan(cast(IO[bytes], stream), str(path)):
                yield found
                bad_in_a_row = bad_in_a_row + 1 if isinstance(found, BadLog) else 0
                if bad_in_a_row == _MOST_BAD_IN_A_ROW:
                    yield BadLog(f"{path}: given up after {bad_in_a_row:,} bad logs in a row")
                    return
    except EOFError:
        yield BadLog(f"{path}: truncated in the middle of its compressed data")
    except (OSError, zlib.error) as error:
        yield BadLog(f"{path}: {getattr(error, 'strerror', None) or error}")


def _scan(stream: IO[bytes], name: str) -> Iterator[MatchLog | BadLog]:
    """Yield each log or its error, and at least one. It reads on after a bad log if it can."""
    count = records = 0
    header: Header | None = None
    stored = bytearray()

    def source() -> str:
        return f"{name}, log {count}" if name and count > 1 else name

    def bad(cause: object) -> BadLog:
        kind = NewerRules if isinstance(cause, NewerRules) else BadLog
        return kind(f"{source()}: {cause}" if name else str(cause))

    try:
        for record, raw in unframe(stream):
            if record.HasField("header") and record.header.format_version:
                if header is not None:
                    yield bad("truncated: it has no ending")
                count += 1
                header, stored, records = record.header, bytearray(), 0
                if header.format_version > FORMAT_VERSION:
                    raise NewerRules(
                        f"written in log format {header.format_version}: upgrade Sixgun"
                    )
            if header is None:
                raise BadLog("altered: a header is missing")
            if record.HasField("ending"):
                try:
                    yield checked_log(bytes(stored), raw, header, record.ending, source())
                except BadLog as error:
                    yield bad(error)
                header = None
            stored += raw
            records += 1
            if records > MOST_RECORDS:
                raise BadLog(f"longer than the limit of {MOST_RECORDS:,} records")
            if len(stored) > LOG_LIMIT:
                raise BadLog(f"longer than the limit of {LOG_LIMIT >> 20} MiB")
    except BadLog as error:
        if count == 0:
            yield bad("not a Sixgun match log, or one cut off within its header")
        elif header is None:
            yield bad(f"what follows its ending is not a whole log ({error})")
        else:
            yield bad(error)
        return
    if header is not None:
        yield bad("truncated: it has no ending")
    elif count == 0:
        yield bad("empty: it holds no log")
