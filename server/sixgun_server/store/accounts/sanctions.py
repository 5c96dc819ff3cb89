"""The append-only record of voids, bans and erasures."""

from dataclasses import dataclass, field
from typing import Literal

from sqlalchemy import Connection, func, insert, select, update

from sixgun.v1.admin_service_pb2 import Sanction
from sixgun.v1.log_pb2 import MatchResult
from sixgun.v1.match_pb2 import MatchSummary
from sixgun_server.errors import NotFound, NotNow
from sixgun_server.store.db import revision
from sixgun_server.store.db.schema.accounts import bots, sanctions
from sixgun_server.store.db.schema.matches import matches
from sixgun_server.times import wall_ms

Kind = Literal["owner", "bot"]

_SUBJECTS = {"match": "match_id", "owner": "owner", "bot": "bot", "erasure": "owner"}


@dataclass(frozen=True)
class Bans:
    """The bans in force, each with its reason."""

    owners: dict[str, str] = field(default_factory=dict)
    bots: dict[str, str] = field(default_factory=dict)

    def of(self, kind: Kind) -> dict[str, str]:
        return self.owners if kind == "owner" else self.bots


def last(connection: Connection) -> int:
    """Return the number of the newest entry, or 0."""
    return connection.scalar(select(func.max(sanctions.c.number))) or 0


def last_affecting(connection: Connection, ladder: str, at_least: int = 0) -> int:
    """Return the number of the last void on this ladder, or ban, lifted ban or erasure."""
    on_ladder = select(matches.c.match_id).where(
        matches.c.match_id == sanctions.c.subject, matches.c.ladder == ladder
    )
    query = select(func.max(sanctions.c.number)).where(
        sanctions.c.number > at_least, (sanctions.c.kind != "match") | on_ladder.exists()
    )
    return connection.scalar(query) or at_least


def page(connection: Connection, after: int, limit: int) -> list[Sanction]:
    found = []
    later = select(sanctions).where(sanctions.c.number > after)
    for row in connection.execute(later.order_by(sanctions.c.number).limit(limit)):
        action = Sanction.Action.Value(f"ACTION_{row.action.upper()}")
        entry = Sanction(number=row.number, action=action, reason=row.reason)
        setattr(entry, _SUBJECTS[row.kind], row.subject)
        entry.time.FromMilliseconds(row.at_ms)
        found.append(entry)
    return found


def bans(connection: Connection) -> Bans:
    found = Bans()
    record = select(sanctions).where(sanctions.c.kind.in_(("owner", "bot")))
    for row in connection.execute(record.order_by(sanctions.c.number)):
        if row.action == "ban":
            found.of(row.kind)[row.subject] = row.reason
        else:
            del found.of(row.kind)[row.subject]
    return found


def banned_bots(connection: Connection) -> set[str]:
    """Return the bots that are banned, or whose owners are."""
    found = bans(connection)
    owned = select(bots.c.name).where(bots.c.owner.in_(found.owners))
    return {*found.bots, *connection.scalars(owned)}


def ban(connection: Connection, kind: Kind, name: str, reason: str) -> None:
    revision.bump(connection)
    if name in bans(connection).of(kind):
        raise NotNow(f"the {kind} {name} is already banned")
    _append(connection, "ban", kind, name, reason)


def unban(connection: Connection, kind: Kind, name: str, reason: str = "") -> None:
    revision.bump(connection)
    if name not in bans(connection).of(kind):
        raise NotNow(f"there is no ban on the {kind} {name}")
    _append(connection, "unban", kind, name, reason)


def void(connection: Connection, match_id: str, reason: str, *, stopped: bool = False) -> None:
    """Void a finished match. `stopped` means that the operator has just voided it while live."""
    revision.bump(connection)
    if not stopped:
        voided = connection.scalar(select(matches.c.voided).where(matches.c.match_id == match_id))
        if voided is None:
            raise NotFound(f"there is no match {match_id!r}")
        if voided:
            raise NotNow(f"the match {match_id} is already void")
        _mark_void(connection, match_id, reason)
    _append(connection, "void", "match", match_id, reason)


def void_all(connection: Connection, match_ids: list[str], reason: str) -> list[str]:
    """Void those of these finished matches that are not void yet, and return their ids."""
    revision.bump(connection)
    voided = [match_id for match_id in match_ids if _mark_void(connection, match_id, reason)]
    for match_id in voided:
        _append(connection, "void", "match", match_id, reason)
    return voided


def record_erasure(connection: Connection, pseudonym: str) -> None:
    """Make every ladder count its results again, under the new names."""
    revision.bump(connection)
    _append(connection, "erase", "erasure", pseudonym, "")


def apply_voids(connection: Connection) -> None:
    """Mark the voided matches again, after their rows were rebuilt from the logs."""
    for row in connection.execute(select(sanctions).where(sanctions.c.kind == "match")).all():
        _mark_void(connection, row.subject, row.reason)


def _mark_void(connection: Connection, match_id: str, reason: str) -> bool:
    this = matches.c.match_id == match_id
    stored = connection.scalar(select(matches.c.summary).where(this, ~matches.c.voided))
    if stored is not None:
        summary = MatchSummary.FromString(stored)
        summary.result.CopyFrom(MatchResult(voided=True))
        summary.void_reason = reason
        connection.execute(
            update(matches).where(this).values(voided=True, summary=summary.SerializeToString())
        )
    return stored is not None


def _append(connection: Connection, action: str, kind: str, subject: str, reason: str) -> None:
    # The caller has bumped the revision, so no other transaction is choosing a number.
    connection.execute(
        insert(sanctions).values(
            number=last(connection) + 1,
            at_ms=wall_ms(),
            action=action,
            kind=kind,
            subject=subject,
            reason=reason,
        )
    )
