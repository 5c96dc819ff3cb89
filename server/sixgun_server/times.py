"""Times of day, which the server keeps as milliseconds since 1970."""

import time

from google.protobuf.timestamp_pb2 import Timestamp

from sixgun_server.errors import Invalid

_OFFSET_MS = (time.time_ns() - time.monotonic_ns()) // 1_000_000


def wall_ms() -> int:
    return time.time_ns() // 1_000_000


def steady_ms() -> int:
    """Return the time of day as it was when the process began, plus the time since.

    A step of the wall clock does not move it.
    """
    return _OFFSET_MS + time.monotonic_ns() // 1_000_000


def milliseconds(what: str, moment: Timestamp) -> int:
    """Convert a time that a caller sent, refusing one that is out of range."""
    # Older releases of protobuf check a Timestamp's range only when they make it a datetime.
    try:
        moment.ToDatetime()
    except (ValueError, OverflowError):
        raise Invalid(f"{what} is not a time between the years 1 and 9999") from None
    return moment.ToMilliseconds()
