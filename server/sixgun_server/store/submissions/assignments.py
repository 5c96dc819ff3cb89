"""The queue for slots, which all ladders and nodes share.

An assignment is queued by its ladder's host, placed on a worker, ended by that worker's report or
by its lease lapsing, and deleted by the host. Each change starts with `lock` and ends with `place`.
"""

import secrets
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import groupby
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from sixgun.v1.worker_service_pb2 import Assignment, SandboxOutcome
from sixgun_server.callers import Caller
from sixgun_server.store.accounts import tokens
from sixgun_server.store.db import leases
from sixgun_server.store.db.schema.submissions import assignments, workers
from sixgun_server.store.submissions.submissions import Key
from sixgun_server.times import wall_ms

TOKEN_PREFIX = "sg_assignment_"
_LOCK = int.from_bytes(b"slots")
_REST_AFTER_FAILURE_MS = 3000
"""A broken worker always has free slots, and would otherwise be given every assignment."""

OPEN = assignments.c.status.is_(None)


class Priority(IntEnum):
    """The lowest goes first."""

    RESUMPTION = 0
    VALIDATION = 1
    TOURNAMENT = 2
    LADDER = 3


@dataclass(frozen=True, slots=True)
class Job:
    """An assignment, as its host asks for it."""

    kind: "Assignment.Kind.ValueType"
    owner: str
    bot: str
    version: str
    id: str = field(default_factory=lambda: secrets.token_hex(8))


class Reservation(NamedTuple):
    """Jobs that get their slots together. Within a priority, the earliest `since_ms` goes first."""

    jobs: Sequence[Job]
    priority: Priority
    since_ms: int


class Progress(NamedTuple):
    job: Job
    is_placed: bool
    is_stopped: bool
    status: "SandboxOutcome.Status.ValueType | None"


class Snapshot(NamedTuple):
    """One ladder's assignments, and the slots of all ladders."""

    progress: dict[str, Progress]
    slots: int
    busy_slots: int
    has_lapsed_worker: bool


def lock(connection: Connection) -> None:
    """Make nodes take turns, so that no slot is given out twice."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_LOCK})")


def now_ms(connection: Connection) -> int:
    """Return the time by a clock that all nodes share."""
    if connection.dialect.name == "sqlite":
        return wall_ms()
    return int(connection.execute(select(leases.NOW_MS)).scalar_one())


def snapshot(connection: Connection, ladder: str) -> Snapshot:
    progress = {
        row.id: Progress(
            Job(row.kind, row.owner, row.bot, row.version, row.id),
            row.worker is not None,
            row.stopped,
            row.status,
        )
        for row in connection.execute(select(assignments).filter_by(ladder=ladder))
    }
    now, busy = now_ms(connection), busy_slots(connection)
    known = connection.execute(select(workers.c.id, workers.c.slots, workers.c.expires_ms)).all()
    live = [worker for worker in known if worker.expires_ms > now]
    taken = sum(min(busy[worker.id], worker.slots) for worker in live)
    return Snapshot(progress, sum(worker.slots for worker in live), taken, len(live) < len(known))


def busy_slots(connection: Connection) -> Counter[str]:
    """Count each worker's open assignments."""
    placed = select(assignments.c.worker).where(OPEN, assignments.c.worker.is_not(None))
    return Counter(connection.scalars(placed))


def holder(connection: Connection, token: str) -> tuple[Caller, Key] | None:
    """Return whom an assignment's token stands for and what it opens, while it is good."""
    query = select(assignments).filter_by(token=token, stopped=False).where(OPEN)
    if (row := connection.execute(query).first()) is None:
        return None
    return Caller(row.owner, row.bot, assignment=row.id), Key(row.ladder, row.bot, row.version)


def change(
    connection: Connection,
    ladder: str,
    epoch: int,
    new: Sequence[Reservation],
    unwanted: Collection[str],
    drop_lapsed: bool,
) -> Snapshot:
    """Make a host's changes. An unwanted assignment is stopped if it runs, and else deleted."""
    lock(connection)
    leases.fence(connection, {ladder: epoch})
    if drop_lapsed:
        drop_workers(connection, workers.c.expires_ms <= now_ms(connection))
    for jobs, priority, since_ms in new:
        # The commit may have gone through when the host last tried.
        if not connection.scalar(select(assignments.c.id).filter_by(id=jobs[0].id)):
            shared = {"reservation": jobs[0].id, "priority": int(priority), "since_ms": since_ms}
            for job in jobs:
                row = insert(assignments).values(
                    id=job.id, kind=job.kind, owner=job.owner, bot=job.bot, version=job.version
                )
                token = tokens.new_secret("assignment")
                connection.execute(row.values(ladder=ladder, token=token, stopped=False, **shared))
    if unwanted:
        these = assignments.c.id.in_(unwanted)
        idle = ~OPEN | assignments.c.worker.is_(None)
        connection.execute(delete(assignments).where(these, idle))
        connection.execute(update(assignments).where(these).values(stopped=True))
    place(connection)
    return snapshot(connection, ladder)


def drop_workers(connection: Connection, which: ColumnElement[bool]) -> None:
    """Delete workers, and end their assignments through no fault of the bots'."""
    theirs = assignments.c.worker.in_(select(workers.c.id).where(which))
    ended = update(assignments).where(OPEN, theirs)
    connection.execute(ended.values(status=SandboxOutcome.STATUS_WORKER_FAILED))
    connection.execute(delete(workers).where(which))


def place(connection: Connection) -> None:
    """Give free slots to the queue, in order.

    No reservation overtakes one that is waiting for slots, or a large table would never get its
    own. One that is larger than all the slots is passed over.
    """
    order = assignments.c.priority, assignments.c.since_ms, assignments.c.reservation
    queued = select(assignments.c.id, assignments.c.reservation).filter_by(worker=None)
    if not (queue := connection.execute(queued.order_by(*order)).all()):
        return
    now, busy = now_ms(connection), busy_slots(connection)
    live = select(workers.c.id, workers.c.slots).where(
        workers.c.expires_ms > now, workers.c.slots > 0
    )
    rested = live.where(workers.c.failed_ms < now - _REST_AFTER_FAILURE_MS)
    slots = dict(connection.execute(rested).all() or connection.execute(live).all())
    free = Counter(slots) - busy
    for _, rows in groupby(queue, key=lambda row: row.reservation):
        ids = [row.id for row in rows]
        if len(ids) > sum(slots.values()):
            continue
        if len(ids) > free.total():
            return
        for each in ids:
            [(worker, _)] = free.most_common(1)
            free[worker] -= 1
            connection.execute(update(assignments).filter_by(id=each).values(worker=worker))
