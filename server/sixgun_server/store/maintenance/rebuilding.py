"""Rebuilds the archive's results from its logs and the record of voids."""

import gzip
import zlib
from collections.abc import Callable

from sqlalchemy import Connection, delete, exists, select

from sixgun.errors import BadLog
from sixgun.match import parse_log
from sixgun.v1.match_pb2 import MatchSummary
from sixgun_server.store.accounts import sanctions
from sixgun_server.store.accounts.pseudonyms import Pseudonyms
from sixgun_server.store.db.schema.ladders import ladders
from sixgun_server.store.db.schema.matches import logs, matches, seats
from sixgun_server.store.matches import archive

_LOGS_AT_ONCE = 200


def rebuild_results(
    connection: Connection, on_bad: Callable[[BadLog], object], *, replay: bool = True
) -> int:
    """Return how many logs were good. The rows of a bad or pruned log stay as they are."""
    for table in (matches, seats):
        its_log = exists().where(logs.c.ladder == table.c.ladder, logs.c.number == table.c.number)
        pruned = ladders.c.name == table.c.ladder, ladders.c.pruned_through >= table.c.number
        connection.execute(delete(table).where(~its_log, ~exists().where(*pruned)))
    good, names = 0, Pseudonyms(connection)
    for ladder in connection.scalars(select(logs.c.ladder).distinct()).all():
        stored = select(logs.c.match_id, logs.c.number, logs.c.log)
        stored = stored.where(logs.c.ladder == ladder).order_by(logs.c.number).limit(_LOGS_AT_ONCE)
        after = -1
        while rows := connection.execute(stored.where(logs.c.number > after)).all():
            after = rows[-1].number
            summaries = []
            for row in rows:
                try:
                    summaries.append(_summary(row.log, row.match_id, ladder, row.number, replay))
                except BadLog as error:
                    on_bad(BadLog(f"match {row.match_id} on ladder {ladder}: {error}"))
            _replace(connection, ladder, [*map(names.apply, summaries)])
            good += len(summaries)
    sanctions.apply_voids(connection)
    return good


def _replace(connection: Connection, ladder: str, summaries: list[MatchSummary]) -> None:
    if not summaries:
        return
    numbers = [summary.number for summary in summaries]
    for table in (matches, seats):
        connection.execute(
            delete(table).where(table.c.ladder == ladder, table.c.number.in_(numbers))
        )
    archive.index(connection, summaries)


def _summary(packed: bytes, match_id: str, ladder: str, number: int, replay: bool) -> MatchSummary:
    try:
        log = parse_log(gzip.decompress(packed))
    except (OSError, EOFError, zlib.error):
        raise BadLog("its compressed bytes are damaged") from None
    if (log.header.match_id, log.header.ladder) != (match_id, ladder):
        raise BadLog("altered: it is the log of another match")
    records = list(log.records())
    last = records[-2]
    decisions = sum(record.HasField("decision") for record in records)
    if log.result.voided != last.HasField("voiding"):
        raise BadLog("altered: its result and its records disagree on whether it is void")
    if not log.result.voided and len(log.result.seats) != len(log.header.players):
        raise BadLog("altered: its result is not one of its table")
    try:
        # The hash does not cover the result: only a replay vouches for that.
        if replay:
            log.verify()
    except BadLog:
        if not log.result.voided:
            raise
        # The server voided it for just this, and counted none of its decisions.
        decisions = 0
    return archive.final_summary(
        log.header,
        log.result,
        number=number,
        decisions=decisions,
        at_ms=max(last.decision.at_ms, last.resignation.at_ms, last.voiding.at_ms),
        reason=last.voiding.reason,
    )
