"""Brings a referee to where a log ends."""

from io import BytesIO

from sixgun.engine._records import unframe
from sixgun.engine._referee import Referee
from sixgun.engine._replay import referee_for, replay
from sixgun.errors import BadLog


def resume(log: bytes, secret: bytes, progress: bytes = b"", skipped_bytes: int = 0) -> Referee:
    """Replay and check every record but the ending. Raises NewerRules or BadLog.

    A referee's `progress` stands in for the first `skipped_bytes` of the log.
    """
    stream = BytesIO(log)
    records = unframe(stream)
    header = next(records)[0].header
    if progress:
        referee = Referee(header, secret, stepwise=True, progress=progress)
        number = 1 + referee.decisions
        stream.seek(skipped_bytes)
    else:
        referee, number = referee_for(header, secret), 0
    for record, stored in records:
        number += 1
        if not record.HasField("ending"):
            replay(referee, record, stored, number)
    if number == 0 or referee.forfeit_due() is not None:
        raise BadLog("truncated: a record is missing")
    referee.stepwise = False
    return referee
