"""Brings a referee to where a log ends, as quickly as a server that starts needs it to."""

from io import BytesIO
from typing import Final

from sixgun._wire import FieldReader
from sixgun.engine._record_encoder import record_encoder
from sixgun.engine._records import unframe
from sixgun.engine._referee import Referee
from sixgun.engine._replay import referee_for, replay
from sixgun.errors import BadLog, SixgunError
from sixgun.v1.log_pb2 import CAUSE_BOT, Decision, LogRecord

_DECISION: Final[int] = LogRecord.DECISION_FIELD_NUMBER
_SEAT: Final[int] = Decision.SEAT_FIELD_NUMBER
_TURN_ID: Final[int] = Decision.TURN_ID_FIELD_NUMBER
_ACTION: Final[int] = Decision.ACTION_FIELD_NUMBER
_CAUSE: Final[int] = Decision.CAUSE_FIELD_NUMBER
_AT_MS: Final[int] = Decision.AT_MS_FIELD_NUMBER
_THINK_US: Final[int] = Decision.THINK_US_FIELD_NUMBER
_CAUSE_BOT: Final[int] = CAUSE_BOT


def resume(log: bytes, secret: bytes) -> Referee:
    """Replay and check every record but the ending. Raises NewerRules or BadLog."""
    try:
        return _resume(log, secret, parse_all=False)
    except (SixgunError, IndexError):
        # Only a parser can tell another writer's encoding from damage, and name the record.
        return _resume(log, secret, parse_all=True)


def _resume(log: bytes, secret: bytes, parse_all: bool) -> Referee:
    stream = BytesIO(log)
    records = unframe(stream)
    referee = referee_for(next(records)[0].header, secret)
    number = 0
    for record, stored in records:
        number += 1
        if not record.HasField("ending"):
            replay(referee, record, stored, number)
        if not parse_all:
            stream.seek(_play_answers(referee, log, stream.tell()))
    if number == 0 or referee.forfeit_due() is not None:
        raise BadLog("truncated: a record is missing")
    referee.stepwise = False
    return referee


def _play_answers(referee: Referee, log: bytes, at: int) -> int:
    """Play bots' own answers from the offset `at`, and return the offset of the next other record.

    Parsing a record costs as much as playing it, so this reads only the inputs. It cannot misread
    them unnoticed, since the referee must then write the very bytes that are stored.
    """
    moves = record_encoder(referee.game).moves
    while at < len(log) and referee.forfeit_due() is None:
        fields = FieldReader(log, at)
        fields.varint()
        if not fields.enter(_DECISION):
            break
        seat = fields.number(_SEAT)
        fields.number(_TURN_ID)
        move = moves.get(fields.body(_ACTION))
        if move is None or fields.number(_CAUSE) != _CAUSE_BOT:
            break
        at_ms = fields.number(_AT_MS)
        logged = referee.play(seat, move, at_ms, fields.number(_THINK_US)).logged
        if log[at : at + len(logged)] != logged:
            raise BadLog("altered: a record is not in the bytes that the rules give")
        at += len(logged)
    return at
