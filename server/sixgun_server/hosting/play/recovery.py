"""What is done with stored matches that cannot be played on: damaged ones and finished ones."""

from contextlib import suppress
from io import BytesIO
from typing import Any

from sqlalchemy import Connection

from sixgun.engine import ending_for, frame, resume, unframe
from sixgun.errors import BadLog
from sixgun.match import parse_log
from sixgun.v1.log_pb2 import Header, LogRecord, MatchResult, Voiding
from sixgun.v1.play_service_pb2 import Lapse
from sixgun_server.hosting import messages
from sixgun_server.hosting.play.recorder import notes_of
from sixgun_server.store.matches import archive
from sixgun_server.store.matches.archive import Finished
from sixgun_server.store.matches.journal_pieces import JournalEntry

_UNREPLAYABLE = "the server could not replay this match after a restart"


def voided(entry: JournalEntry, ladder: str, number: int, now_ms: int) -> Finished:
    """Close a log that does not replay. Every byte is kept, so it will not verify either."""
    header = Header()
    with suppress(BadLog, StopIteration):
        header = next(unframe(BytesIO(entry.log)))[0].header
    header.match_id, header.ladder = entry.match_id, ladder
    at_ms = max(0, now_ms - header.start_time.ToMilliseconds())
    result = MatchResult(voided=True)
    log = bytes(entry.log) + frame([LogRecord(voiding=Voiding(reason=_UNREPLAYABLE, at_ms=at_ms))])
    log += frame([LogRecord(ending=ending_for(log, result, entry.secret))])
    summary = archive.final_summary(
        header, result, number=number, decisions=0, at_ms=at_ms, reason=_UNREPLAYABLE
    )
    return Finished.pack(summary, log, notes_of(entry))


def missed_ending(connection: Connection, match_id: str, bot: str) -> bytes:
    """Return a finished match's End for a bot, or a Lapse if it played no such match."""
    lapse = messages.message(lapse=Lapse(match_id=match_id))
    try:
        log = parse_log(archive.stored_log(connection, match_id) or b"")
    except BadLog:
        return lapse
    bots = [player.bot for player in log.header.players]
    if bot not in bots:
        return lapse
    seat = bots.index(bot)
    events: list[Any] = []
    with suppress(BadLog):
        events = resume(log.data, log.ending.secret).unseen(seat)
    return messages.end(log.header, log.ending, seat, events)
