"""Submissions, and which version of each bot plays.

Each change starts by bumping the revision, which makes nodes take turns and hosts reload.
"""

from dataclasses import asdict, dataclass, field
from itertools import groupby
from math import inf
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, delete, func, insert, select, update

from sixgun.v1.submission_service_pb2 import Submission
from sixgun.v1.worker_service_pb2 import SandboxOutcome
from sixgun_server.config import Limits
from sixgun_server.errors import NotFound, NotNow
from sixgun_server.store.accounts import sanctions, storage
from sixgun_server.store.db import revision
from sixgun_server.store.db.schema.accounts import bots
from sixgun_server.store.db.schema.standings import (
    tournament_entries,
    tournament_owners,
    tournaments,
)
from sixgun_server.store.db.schema.submissions import runs, submissions
from sixgun_server.store.db.schema.submissions import submission_choices as choices
from sixgun_server.store.submissions import archives
from sixgun_server.store.submissions.placement import Runtimes
from sixgun_server.times import wall_ms

_PENDING, _VALID, _FAILED = "pending", "valid", "failed"
_CHARGE = "submission"
_Statuses = dict[tuple[str, str], "Submission.Status.ValueType"]
_CHOSEN = (
    (submissions.c.ladder == choices.c.ladder)
    & (submissions.c.bot == choices.c.bot)
    & (submissions.c.version == choices.c.version)
)


@dataclass(frozen=True, slots=True)
class Key:
    ladder: str
    bot: str
    version: str


class Archive(NamedTuple):
    id: str
    sha256: str
    bytes: int


class Entry(NamedTuple):
    """A version, as its ladder's host needs to know it."""

    owner: str
    bot: str
    version: str
    matches: int


@dataclass(frozen=True)
class Roster:
    """A ladder's submissions. Those of banned bots are left out."""

    active: dict[str, Entry] = field(default_factory=dict)
    pending: list[Entry] = field(default_factory=list)
    """Those to be validated now, oldest first."""
    banned: set[str] = field(default_factory=set)
    valid: dict[tuple[str, str], Runtimes] = field(default_factory=dict)
    """Each bot and version that has passed validation and is still stored."""


class Queue(NamedTuple):
    """The bots and versions that have yet to be validated, and may yet play."""

    due: set[tuple[str, str]]
    superseded: set[tuple[str, str]]
    """A later upload is due. If that fails, the one before it is due in turn."""


# What plays.


def active_versions(
    connection: Connection, ladder: str, at_ms: int | None = None
) -> dict[str, str]:
    """Return each submitted bot's version, going by what its owner had chosen by `at_ms`."""
    in_force = choices.c.version.is_(None) | (submissions.c.state == _VALID)
    last = (
        select(choices.c.bot, func.max(choices.c.at_ms).label("at_ms"))
        .select_from(choices.outerjoin(submissions, _CHOSEN))
        .where(in_force, *_made_by(ladder, at_ms))
        .group_by(choices.c.bot)
        .subquery()
    )
    query = (
        select(choices.c.bot, choices.c.version)
        .join(last, (last.c.bot == choices.c.bot) & (last.c.at_ms == choices.c.at_ms))
        .where(choices.c.ladder == ladder, choices.c.version.is_not(None))
    )
    return {row.bot: row.version for row in connection.execute(query)}


def validating(connection: Connection, ladder: str, at_ms: int | None = None) -> set[str]:
    """Return the bots whose last choice by `at_ms` is still to be validated."""
    return {bot for bot, _ in _queue(connection, ladder, [inf if at_ms is None else at_ms]).due}


def validation_queue(connection: Connection, ladder: str) -> Queue:
    """A version that has been replaced still matters if it was the last before a deadline."""
    return _queue(connection, ladder, [inf, *_deadlines(connection, ladder)])


def _deadlines(connection: Connection, ladder: str) -> list[int]:
    unfrozen = tournaments.c.ladder == ladder, ~tournaments.c.frozen, ~tournaments.c.cancelled
    common = select(tournaments.c.deadline_ms).where(*unfrozen)
    extended = select(tournament_owners.c.deadline_ms).join(tournaments).where(*unfrozen)
    return [at_ms for at_ms in connection.scalars(common.union(extended)) if at_ms is not None]


def _queue(connection: Connection, ladder: str, cutoffs_ms: list[float]) -> Queue:
    pending = select(submissions.c.bot).filter_by(ladder=ladder, state=_PENDING).correlate(None)
    query = (
        select(choices.c.bot, choices.c.version, choices.c.at_ms, submissions.c.state)
        .select_from(choices.outerjoin(submissions, _CHOSEN))
        .where(choices.c.ladder == ladder, choices.c.bot.in_(pending))
        .order_by(choices.c.bot, choices.c.at_ms.desc())
    )
    found = Queue(set(), set())
    for bot, rows in groupby(connection.execute(query).all(), key=lambda row: row.bot):
        newest_first = list(rows)
        for cutoff_ms in cutoffs_ms:
            for place, row in enumerate(row for row in newest_first if row.at_ms <= cutoff_ms):
                if row.state != _PENDING:
                    break
                (found.superseded if place else found.due).add((bot, row.version))
    return Queue(found.due, found.superseded - found.due)


def roster(connection: Connection, ladder: str) -> Roster:
    due, active = validation_queue(connection, ladder).due, active_versions(connection, ladder)
    found = Roster(banned=sanctions.banned_bots(connection))
    names = (*Entry._fields, "state", "validated_runtimes", "unfit_runtimes")
    query = select(*(submissions.c[name] for name in names)).filter_by(ladder=ladder)
    for row in connection.execute(query.order_by(submissions.c.submitted_ms)):
        key, entry = (row.bot, row.version), Entry(*row[: len(Entry._fields)])
        if row.bot in found.banned:
            continue
        if row.state == _PENDING and key in due:
            found.pending.append(entry)
        elif row.state == _VALID:
            found.valid[key] = Runtimes.parse(row.validated_runtimes, row.unfit_runtimes)
            if active.get(row.bot) == row.version:
                found.active[row.bot] = entry
    return found


def _made_by(ladder: str, at_ms: int | None) -> list[ColumnElement[bool]]:
    return [choices.c.ladder == ladder, *([] if at_ms is None else [choices.c.at_ms <= at_ms])]


# Reading.


def get(connection: Connection, key: Key) -> Submission:
    # The row is read last, or a validation that ends meanwhile would show without its outcome.
    statuses = _statuses(connection, key.ladder)
    return _described(_row(connection, key), statuses)


def archive_of(connection: Connection, key: Key) -> Archive:
    row = _row(connection, key)
    return Archive(row.archive, row.sha256, row.bytes)


def exists(connection: Connection, key: Key) -> bool:
    return connection.scalar(select(submissions.c.state).filter_by(**asdict(key))) is not None


def needs_archive(connection: Connection, key: Key, sha256: str) -> bool:
    """Whether an upload would be stored. A version's files change only if it has never played."""
    row = connection.execute(select(submissions).filter_by(**asdict(key))).first()
    return row is None or (row.state == _FAILED and row.sha256 != sha256)


def page(
    connection: Connection, where: dict[str, str], after: tuple[int, str] | None, limit: int
) -> list[tuple[Submission, tuple[int, str]]]:
    """Return submissions, newest first, each with the cursor that follows it."""
    at, archive = submissions.c.submitted_ms, submissions.c.archive
    query = select(submissions).filter_by(**where).order_by(at.desc(), archive).limit(limit)
    if after:
        query = query.where((at < after[0]) | ((at == after[0]) & (archive > after[1])))
    rows = connection.execute(query).all()
    statuses = {name: _statuses(connection, name) for name in {row.ladder for row in rows}}
    found = [
        (_described(row, statuses[row.ladder]), (row.submitted_ms, row.archive)) for row in rows
    ]
    for submission, _ in found:
        if submission.HasField("validation"):
            submission.validation.ClearField("stderr")
    return found


def _row(connection: Connection, key: Key) -> Row[Any]:
    row = connection.execute(select(submissions).filter_by(**asdict(key))).first()
    if row is None:
        raise NotFound(f"{key.bot} has no submission {key.version!r} on ladder {key.ladder}")
    return row


def _statuses(connection: Connection, ladder: str) -> _Statuses:
    """Return the status of each version that plays or may yet. In this order, none is missed."""
    due, superseded = validation_queue(connection, ladder)
    pending = dict.fromkeys(due | superseded, Submission.STATUS_PENDING)
    return pending | dict.fromkeys(
        active_versions(connection, ladder).items(), Submission.STATUS_ACTIVE
    )


def _described(row: Row[Any], statuses: _Statuses) -> Submission:
    status = statuses.get((row.bot, row.version), Submission.STATUS_INACTIVE)
    if row.state == _FAILED:
        status = Submission.STATUS_FAILED
    submission = Submission(
        ladder=row.ladder,
        bot=row.bot,
        owner=row.owner,
        version=row.version,
        status=status,
        archive_bytes=row.bytes,
        archive_sha256=row.sha256,
        validation=row.validation and SandboxOutcome.FromString(row.validation),
        matches=row.matches,
        failures=row.failures,
        peak_memory_bytes=row.peak_memory_bytes,
        peak_cpu_ms=row.peak_cpu_ms,
    )
    submission.submit_time.FromMilliseconds(row.submitted_ms)
    return submission


# Changing.


def add(connection: Connection, key: Key, owner: str, archive: Archive, limits: Limits) -> None:
    """Record a version whose archive is stored, unless it is there already, and choose it."""
    revision.bump(connection)
    if needs_archive(connection, key, archive.sha256):
        _delete(connection, key)
        storage.require_room(connection, owner, limits, archive.bytes)
        storage.charge(connection, [storage.Charge(archive.id, _CHARGE, owner, archive.bytes)])
        stored = {"archive": archive.id, "sha256": archive.sha256, "bytes": archive.bytes}
        counts = dict.fromkeys(("matches", "failures", "peak_memory_bytes", "peak_cpu_ms"), 0)
        values = asdict(key) | stored | counts
        connection.execute(
            insert(submissions).values(
                owner=owner, state=_PENDING, submitted_ms=wall_ms(), **values
            )
        )
    activate(connection, key)


def activate(connection: Connection, key: Key) -> None:
    revision.bump(connection)
    if _row(connection, key).state == _FAILED:
        again = update(submissions).values(state=_PENDING, validation=None, upload_faults=0)
        connection.execute(again.filter_by(**asdict(key)))
    _choose(connection, key.ladder, key.bot, key.version)


def withdraw(connection: Connection, ladder: str, bot: str) -> None:
    revision.bump(connection)
    if not connection.scalar(select(submissions.c.bot).filter_by(ladder=ladder, bot=bot).limit(1)):
        raise NotFound(f"{bot} has no submission on ladder {ladder}")
    _choose(connection, ladder, bot, None)


def withdraw_all(connection: Connection, owner: str) -> None:
    theirs = select(submissions.c.ladder, submissions.c.bot).filter_by(owner=owner).distinct()
    for ladder, bot in connection.execute(theirs).all():
        withdraw(connection, ladder, bot)


def is_spare(connection: Connection, key: Key) -> bool:
    """Whether it failed, or the workers cannot validate it, so that no tournament keeps it."""
    row = _row(connection, key)
    return bool(row.state == _FAILED or (row.state == _PENDING and row.our_faults))


def remove(connection: Connection, key: Key) -> None:
    revision.bump(connection)
    submission = get(connection, key)
    if submission.status == Submission.STATUS_ACTIVE:
        raise NotNow(f"{key.version} is active: withdraw the bot or activate another version first")
    entered = (
        select(tournaments.c.name)
        .join(tournament_entries)
        .where(tournaments.c.ladder == key.ladder, tournament_entries.c.bot == key.bot)
        .where(~tournaments.c.cancelled)
        # A final that has closed is still to be graded, and may be replayed.
        .where((tournaments.c.closes_ms > wall_ms()) | (tournaments.c.final & tournaments.c.frozen))
        .where(~tournaments.c.frozen | (tournament_entries.c.version == key.version))
    )
    if not is_spare(connection, key) and (name := connection.scalar(entered)):
        raise NotNow(f"{key.bot} has entered {name}, which may yet need this version")
    _delete(connection, key)


def record_validation(connection: Connection, key: Key, outcome: SandboxOutcome) -> None:
    revision.bump(connection)
    passed = outcome.status == SandboxOutcome.STATUS_OK
    pending = update(submissions).filter_by(**asdict(key), state=_PENDING)
    recorded = pending.values(
        state=_VALID if passed else _FAILED,
        validation=outcome.SerializeToString(),
        validated_runtimes=outcome.runtime if passed else "",
        peak_memory_bytes=outcome.peak_memory_bytes,
        peak_cpu_ms=outcome.cpu_ms,
    )
    # Or a later success would count from the first attempt, which may be before a deadline.
    if connection.execute(recorded).rowcount and not passed:
        connection.execute(delete(choices).filter_by(**asdict(key)))


def _choose(connection: Connection, ladder: str, bot: str, version: str | None) -> None:
    its = select(choices).filter_by(ladder=ladder, bot=bot)
    last = connection.execute(its.order_by(choices.c.at_ms.desc()).limit(1)).first()
    owner = select(bots.c.owner).filter_by(name=bot).scalar_subquery()
    owners = choices.c.bot.in_(select(bots.c.name).filter_by(owner=owner))
    latest_ms = connection.scalar(
        select(func.max(choices.c.at_ms)).where(choices.c.ladder == ladder, owners)
    )
    # A repeat still counts after another of the owner's bots, as a final takes the last chosen.
    if last is None or last.version != version or (version and last.at_ms < latest_ms):
        at_ms = max(wall_ms(), last.at_ms + 1 if last else 0)
        row = insert(choices).values(ladder=ladder, bot=bot, at_ms=at_ms, version=version)
        connection.execute(row)


def _delete(connection: Connection, key: Key) -> None:
    if archive := connection.scalar(select(submissions.c.archive).filter_by(**asdict(key))):
        for table in (submissions, choices, runs):
            connection.execute(delete(table).filter_by(**asdict(key)))
        archives.delete_if_unused(connection, archive)
        storage.refund(connection, _CHARGE, [archive])
