"""Stores finished matches, and reads their logs back."""

import gzip
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from sqlalchemy import Connection, func, insert, select

from sixgun.v1.log_pb2 import Header, MatchResult
from sixgun.v1.match_pb2 import MatchSummary
from sixgun_server.store.accounts import storage
from sixgun_server.store.db.schema.ladders import ladders
from sixgun_server.store.db.schema.matches import logs, matches, seats
from sixgun_server.store.matches.compression import gzipped


@dataclass(frozen=True, slots=True)
class Finished:
    """A match for the archive. It is compressed already, so that no commit waits for that."""

    summary: MatchSummary
    packed_log: bytes
    packed_notes: bytes | None = None
    """A gzipped Notes message."""
    charges: Sequence[storage.Charge] = ()

    @classmethod
    def pack(cls, summary: MatchSummary, log: bytes, notes: bytes = b"") -> Self:
        return cls(summary, gzipped(log), gzipped(notes) if notes else None)


def live_summary(header: Header) -> MatchSummary:
    return MatchSummary(
        match_id=header.match_id,
        ladder=header.ladder,
        tournament=header.tournament,
        deal=header.deal,
        challenger=header.challenger,
        game=header.game,
        options=header.options,
        time_control=header.time_control,
        rated=header.rated,
        players=header.players,
        start_time=header.start_time,
    )


def final_summary(
    header: Header, result: MatchResult, *, number: int, decisions: int, at_ms: int, reason: str
) -> MatchSummary:
    """Summarise a finished match. `at_ms` is its last timed record's, and `reason` its void's."""
    summary = live_summary(header)
    summary.result.CopyFrom(result)
    summary.end_time.FromMilliseconds(header.start_time.ToMilliseconds() + at_ms)
    summary.number, summary.decisions, summary.void_reason = number, decisions, reason
    return summary


def store(connection: Connection, finished: Sequence[Finished]) -> None:
    rows = [
        {
            "match_id": match.summary.match_id,
            "ladder": match.summary.ladder,
            "number": match.summary.number,
            "log": match.packed_log,
            "notes": match.packed_notes,
        }
        for match in finished
    ]
    connection.execute(insert(logs), rows)
    index(connection, [match.summary for match in finished])
    storage.charge(connection, [charge for match in finished for charge in match.charges])


def index(connection: Connection, summaries: Sequence[MatchSummary]) -> None:
    """Write the rows that queries and ratings read in place of the logs."""
    match_rows, seat_rows = [], []
    for summary in summaries:
        shared = {
            "ladder": summary.ladder,
            "number": summary.number,
            "ended_ms": summary.end_time.ToMilliseconds(),
        }
        match_rows.append(
            shared
            | {
                "match_id": summary.match_id,
                "game": summary.game,
                "tournament": summary.tournament,
                "deal": summary.deal,
                "rated": summary.rated,
                "voided": summary.result.voided,
                "summary": summary.SerializeToString(),
            }
        )
        outcomes = summary.result.seats or [MatchResult.Seat()] * len(summary.players)
        seat_rows += [
            shared
            | {
                "seat": seat,
                "owner": player.owner,
                "bot": player.bot,
                "version": player.version,
                "rank": outcome.rank,
                "timeouts": outcome.timeouts,
                "forfeited": outcome.forfeited,
            }
            for seat, (player, outcome) in enumerate(zip(summary.players, outcomes, strict=True))
        ]
    connection.execute(insert(matches), match_rows)
    if seat_rows:
        connection.execute(insert(seats), seat_rows)


def last_number(connection: Connection, ladder: str) -> int:
    newest = connection.scalar(select(func.max(logs.c.number)).where(logs.c.ladder == ladder))
    return newest or pruned_through(connection, ladder)


def pruned_through(connection: Connection, ladder: str) -> int:
    """Return the number up to which the ladder's logs have been deleted."""
    return connection.scalar(select(ladders.c.pruned_through).filter_by(name=ladder)) or 0


def packed_log(connection: Connection, match_id: str) -> bytes:
    """Return a log as it is stored, as one gzip member. It is empty if there is none."""
    return connection.scalar(select(logs.c.log).where(logs.c.match_id == match_id)) or b""


def stored_log(connection: Connection, match_id: str) -> bytes | None:
    return gzip.decompress(packed_log(connection, match_id)) or None


def ended_since(connection: Connection, ladder: str, bot: str, since_ms: int) -> list[MatchSummary]:
    """Return a bot's recent matches on a ladder."""
    recent = (seats.c.bot == bot) & (seats.c.ended_ms > since_ms) & (seats.c.ladder == ladder)
    same_match = (seats.c.ladder == matches.c.ladder) & (seats.c.number == matches.c.number)
    query = select(matches.c.summary).join(seats, same_match).where(recent)
    return [MatchSummary.FromString(summary) for summary in connection.scalars(query)]


def summaries_after(connection: Connection, ladder: str, number: int) -> list[MatchSummary]:
    later = (matches.c.ladder == ladder) & (matches.c.number > number)
    query = select(matches.c.summary).where(later).order_by(matches.c.number)
    return [MatchSummary.FromString(summary) for summary in connection.scalars(query)]


def every_log(connection: Connection) -> Iterator[tuple[str, bytes]]:
    query = select(logs.c.match_id, logs.c.log).execution_options(yield_per=100)
    return ((match_id, gzip.decompress(packed)) for match_id, packed in connection.execute(query))
