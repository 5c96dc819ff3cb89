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

from sqlalchemy import ColumnElement, Connection, and_, delete, func, insert, select, update

from sixgun.v1.worker_service_pb2 import Assignment, SandboxOutcome
from sixgun_server.callers import Caller
from sixgun_server.store.accounts import tokens
from sixgun_server.store.db import leases
from sixgun_server.store.db.schema.submissions import assignments, submissions, workers
from sixgun_server.store.submissions.placement import Runtimes, Worker, choose_workers
from sixgun_server.store.submissions.submissions import Key
from sixgun_server.times import steady_ms

TOKEN_PREFIX = "sg_assignment_"
_LOCK = int.from_bytes(b"slots")
_REST_AFTER_FAILURE_MS = 3000
"""A broken worker always has free slots, and would otherwise be given every assignment."""

OPEN = assignments.c.status.is_(None)
WITH_SUBMISSIONS = assignments.outerjoin(
    submissions,
    and_(*(submissions.c[it] == assignments.c[it] for it in ("ladder", "bot", "version"))),
)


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
    worker: str | None
    is_stopped: bool
    status: "SandboxOutcome.Status.ValueType | None"

    @property
    def is_placed(self) -> bool:
        return self.worker is not None


class Snapshot(NamedTuple):
    """One ladder's assignments, and the slots of all ladders."""

    progress: dict[str, Progress]
    workers: tuple[Worker, ...] = ()
    """Those that are running, and are not draining."""
    busy_slots: int = 0
    has_lapsed_worker: bool = False
    first_queued: Priority | None = None
    """The most urgent priority, of any ladder, that waits for a slot."""


def lock(connection: Connection) -> None:
    """Make nodes take turns, so that no slot is given out twice."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_LOCK})")


def now_ms(connection: Connection) -> int:
    """Return the time by a clock that all nodes share."""
    if connection.dialect.name == "sqlite":
        return steady_ms()
    return int(connection.execute(select(leases.NOW_MS)).scalar_one())


def snapshot(connection: Connection, ladder: str) -> Snapshot:
    progress = {
        row.id: Progress(
            Job(row.kind, row.owner, row.bot, row.version, row.id),
            row.worker,
            row.stopped,
            row.status,
        )
        for row in connection.execute(select(assignments).filter_by(ladder=ladder))
    }
    live, busy = live_workers(connection), busy_slots(connection)
    taken = sum(min(busy[worker.id], worker.slots) for worker in live)
    lapsed = select(workers.c.id).where(workers.c.expires_ms <= now_ms(connection)).limit(1)
    queued = select(func.min(assignments.c.priority)).where(assignments.c.worker.is_(None))
    first = connection.scalar(queued)
    has_lapsed = connection.scalar(lapsed) is not None
    return Snapshot(progress, live, taken, has_lapsed, None if first is None else Priority(first))


def live_workers(connection: Connection, *where: ColumnElement[bool]) -> tuple[Worker, ...]:
    query = select(workers.c.id, workers.c.slots, workers.c.fingerprint).order_by(workers.c.id)
    live = query.where(workers.c.expires_ms > now_ms(connection), workers.c.slots > 0, *where)
    return tuple(Worker(*row) for row in connection.execute(live))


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
    own. One that would not fit even on idle workers is passed over.
    """
    order = assignments.c.priority, assignments.c.since_ms, assignments.c.reservation
    runtimes = submissions.c.validated_runtimes, submissions.c.unfit_runtimes
    queued = select(assignments.c.id, assignments.c.reservation, *runtimes)
    queued = queued.select_from(WITH_SUBMISSIONS).where(assignments.c.worker.is_(None))
    if not (queue := connection.execute(queued.order_by(*order)).all()):
        return
    live, busy = live_workers(connection), busy_slots(connection)
    failed_by_ms = now_ms(connection) - _REST_AFTER_FAILURE_MS
    rested = live_workers(connection, workers.c.failed_ms < failed_by_ms)
    for _, group in groupby(queue, key=lambda row: row.reservation):
        rows = list(group)
        jobs = [Runtimes.parse(row.validated_runtimes, row.unfit_runtimes) for row in rows]
        if not (pool := next((it for it in (rested, live) if choose_workers(jobs, it, {})), None)):
            continue
        if (chosen := choose_workers(jobs, pool, busy)) is None:
            return
        busy.update(chosen)
        for row, worker in zip(rows, chosen, strict=True):
            connection.execute(update(assignments).filter_by(id=row.id).values(worker=worker))
