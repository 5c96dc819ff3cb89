"""Log records as bytes. Each follows its length, and the ending holds a hash of all before it."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import IO, Final

from google.protobuf.message import DecodeError

from sixgun._wire import FieldPrefix
from sixgun.errors import BadLog
from sixgun.v1.log_pb2 import Ending, LogRecord, MatchResult

FORMAT_VERSION: Final = 1
RECORD_LIMIT: Final = 1 << 20
LOG_LIMIT: Final = 128 << 20
MOST_RECORDS: Final = 1_000_000

_RECORD: Final = FieldPrefix(delimited=True)


def frame(records: Iterable[LogRecord]) -> bytes:
    """Encode records as a log stores them."""
    return b"".join(_RECORD.around(record.SerializeToString()) for record in records)


def ending_for(before: bytes | bytearray, result: MatchResult, secret: bytes) -> Ending:
    """Make the ending of a log whose earlier bytes are `before`."""
    return Ending(result=result, secret=secret, sha256=hashlib.sha256(before).digest())


def unframe(stream: IO[bytes]) -> Iterator[tuple[LogRecord, bytes]]:
    """Yield each record with its stored bytes, length included. Raises BadLog for a broken one."""
    while prefix := stream.read(1):
        size = prefix[0] & 0x7F
        while prefix[-1] & 0x80:
            if len(prefix) == 3:
                raise BadLog("a record is longer than the limit of 1 MiB")
            if not (byte := stream.read(1)):
                raise BadLog("truncated in the middle of a record")
            size |= (byte[0] & 0x7F) << 7 * len(prefix)
            prefix += byte
        if size > RECORD_LIMIT:
            raise BadLog("a record is longer than the limit of 1 MiB")
        body = stream.read(size)
        if len(body) < size:
            raise BadLog("truncated in the middle of a record")
        try:
            record = LogRecord.FromString(body)
        except DecodeError:
            raise BadLog("altered: a record does not parse") from None
        if record.WhichOneof("kind") is None:
            raise BadLog("altered: a record is of no known kind")
        yield record, prefix + body
