"""Why an owner has no bot in a tournament's field."""

from collections.abc import Iterable
from enum import Enum
from typing import Any

from sqlalchemy import Row


class LeftOut(Enum):
    """Each has a word for the roster's report, and a clause for the standings. Names are stored."""

    NOTHING = "nothing submitted", "nothing was submitted by the deadline"
    NOT_CONNECTED = "nothing submitted", "it was neither connected nor submitted by the deadline"
    LATE = "late", "its upload was late, after the deadline"
    FAILED = "failed", "its upload failed validation"
    NOT_VALIDATED = "validating", "its upload was yet to be validated when play was started"
    INACTIVE = "withdrawn", "none of its versions was active at the deadline"
    WITHDRAWN = "withdrawn", "its owner withdrew it"
    BANNED = "banned", "it was banned when play began"
    ERASED = "withdrawn", "its owner's account was erased"
    DISQUALIFIED = "disqualified", "disqualified"
    NO_ROOM = "no room", "the field was full: it had as many entries as its size allows"

    def __init__(self, status: str, reason: str) -> None:
        self.status, self.reason = status, reason


def why_no_version(uploads: Iterable[Row[Any]], deadline_ms: int) -> LeftOut:
    """Say why none of these rows of `submissions` was active at a deadline."""
    found = {(it.submitted_ms <= deadline_ms, it.state == "failed") for it in uploads}
    for is_in_time, has_failed, cause in (
        (True, False, LeftOut.INACTIVE),
        (False, False, LeftOut.LATE),
        (True, True, LeftOut.FAILED),
        (False, True, LeftOut.LATE),
    ):
        if (is_in_time, has_failed) in found:
            return cause
    return LeftOut.NOTHING
