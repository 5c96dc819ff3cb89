"""Workers: their tokens, their leases, and their reports."""

from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, delete, insert, select, update

from sixgun.match import parse_clock
from sixgun.v1.game_pb2 import GameOptions
from sixgun.v1.worker_service_pb2 import (
    Assignment,
    ListWorkersResponse,
    PollRequest,
    PollResponse,
    ReportOutcomeRequest,
    SandboxOutcome,
    SandboxRuntime,
)
from sixgun_server import names
from sixgun_server.callers import LOCAL_WORKER
from sixgun_server.errors import BadToken, Forbidden, NotFound, Taken
from sixgun_server.store.accounts import tokens
from sixgun_server.store.db import revision
from sixgun_server.store.db.schema.ladders import ladders
from sixgun_server.store.db.schema.submissions import assignments as rows
from sixgun_server.store.db.schema.submissions import submissions as submission_rows
from sixgun_server.store.db.schema.submissions import worker_tokens, workers
from sixgun_server.store.submissions import assignments, faults, runs, submissions
from sixgun_server.times import wall_ms


class Capacity(NamedTuple):
    slots: int
    busy_slots: int
    runtimes: list[SandboxRuntime]


def add_token(connection: Connection, name: str) -> str:
    names.check_name("a worker's token", name)
    revision.bump(connection)
    if connection.scalar(select(worker_tokens.c.name).filter_by(name=name)):
        raise Taken(f"there is already a worker's token named {name!r}: revoke it, or use another")
    token = tokens.new_secret("worker")
    row = insert(worker_tokens).values(name=name, digest=tokens.digest(token), created_ms=wall_ms())
    connection.execute(row)
    return token


def revoke_token(connection: Connection, name: str) -> None:
    names.check_name("a worker's token", name)
    assignments.lock(connection)
    revision.bump(connection)
    if not connection.execute(delete(worker_tokens).filter_by(name=name)).rowcount:
        raise NotFound(f"there is no worker's token named {name!r}")
    assignments.drop_workers(connection, workers.c.token_name == name)


def listing(connection: Connection) -> ListWorkersResponse:
    found, busy = ListWorkersResponse(), assignments.busy_slots(connection)
    for row in connection.execute(select(worker_tokens).order_by(worker_tokens.c.name)):
        found.tokens.add(name=row.name).create_time.FromMilliseconds(row.created_ms)
    for row in _live(connection):
        token = "" if row.token_name == LOCAL_WORKER else row.token_name
        found.workers.add(
            name=row.name,
            token_name=token,
            slots=row.slots,
            busy_slots=busy[row.id],
            runtime=row.fingerprint,
        )
    return found


def capacity(connection: Connection) -> Capacity:
    live, busy = _live(connection), assignments.busy_slots(connection)
    runtimes = map(SandboxRuntime.FromString, dict.fromkeys(row.runtime for row in live))
    taken = sum(min(busy[row.id], row.slots) for row in live)
    return Capacity(sum(row.slots for row in live), taken, list(runtimes))


def needs_renewal(
    connection: Connection, token_name: str, poll: PollRequest, lease_ms: int
) -> bool:
    """Whether `renew` has anything to do. A busy worker polls far more often than it must renew."""
    fresh = workers.c.expires_ms > assignments.now_ms(connection) + lease_ms * 4 // 5
    same = select(workers.c.id).filter_by(
        id=poll.worker_id,
        token_name=token_name,
        slots=poll.slots,
        fingerprint=poll.runtime.fingerprint,
    )
    let_go = select(rows.c.id).where(_let_go(poll)).limit(1)
    return not connection.scalar(same.where(fresh)) or bool(connection.scalar(let_go))


def _let_go(poll: PollRequest) -> ColumnElement[bool]:
    """Match stopped assignments that a worker does not hold. It may never have been sent them."""
    its = (rows.c.worker == poll.worker_id) & assignments.OPEN
    return its & rows.c.stopped & rows.c.id.not_in(poll.assignment_ids)


def drop_local(connection: Connection, lease_ms: int) -> None:
    """Drop a lone server's own worker. The clock may have stepped back since others last called."""
    assignments.lock(connection)
    assignments.drop_workers(connection, workers.c.token_name == LOCAL_WORKER)
    latest_ms = assignments.now_ms(connection) + lease_ms
    too_late = update(workers).where(workers.c.expires_ms > latest_ms)
    connection.execute(too_late.values(expires_ms=latest_ms, failed_ms=0))


def terms(connection: Connection, ladder: str) -> Assignment:
    """Return the fields of an assignment that its ladder sets."""
    row = connection.execute(select(ladders).filter_by(name=ladder)).one()
    return Assignment(
        game=row.game,
        seats=row.seats,
        options=GameOptions.FromString(row.options),
        time_control=parse_clock(row.settings["clock"]),
    )


def renew(connection: Connection, token_name: str, poll: PollRequest, lease_ms: int) -> None:
    """Extend a worker's leases. A worker that has lapsed and been dropped rejoins with none."""
    assignments.lock(connection)
    # Another node may have revoked the token a moment ago.
    issued = select(worker_tokens.c.name).filter_by(name=token_name)
    if token_name != LOCAL_WORKER and not connection.scalar(issued):
        raise BadToken("this token has been revoked")
    values = {
        "slots": poll.slots,
        "expires_ms": assignments.now_ms(connection) + lease_ms,
        "runtime": poll.runtime.SerializeToString(deterministic=True),
        "fingerprint": poll.runtime.fingerprint,
    }
    holder = connection.scalar(select(workers.c.token_name).filter_by(id=poll.worker_id))
    if holder is None:
        row = insert(workers).values(id=poll.worker_id, token_name=token_name, name=poll.name)
        connection.execute(row.values(failed_ms=0, **values))
    elif holder == token_name:
        connection.execute(update(workers).filter_by(id=poll.worker_id).values(**values))
    else:
        raise Forbidden("that worker id is another token's")
    freed = update(rows).values(status=SandboxOutcome.STATUS_STOPPED)
    connection.execute(freed.where(_let_go(poll)))
    assignments.place(connection)


def changes(connection: Connection, worker_id: str, held: Collection[str]) -> PollResponse:
    """Return what a worker must start and stop. The terms and the limits are not set."""
    query = select(rows, submission_rows.c.sha256, submission_rows.c.validated_runtimes)
    query = query.select_from(assignments.WITH_SUBMISSIONS).where(rows.c.worker == worker_id)
    its = connection.execute(query).all()
    found = PollResponse(stop=set(held) - {row.id for row in its if not row.stopped})
    for row in its:
        if row.status is None and row.id not in held and not row.stopped:
            found.start.add(
                assignment_id=row.id,
                kind=row.kind,
                token=row.token,
                ladder=row.ladder,
                bot=row.bot,
                version=row.version,
                archive_sha256=row.sha256,
                validated_runtimes=(row.validated_runtimes or "").split(),
            )
    return found


def report(
    connection: Connection, token_name: str, request: ReportOutcomeRequest
) -> submissions.Key | None:
    """End an assignment, and return its version. Return None if it is not open, or another's."""
    assignments.lock(connection)
    query = select(rows).join(workers, workers.c.id == rows.c.worker).where(assignments.OPEN)
    own = (workers.c.id == request.worker_id) & (workers.c.token_name == token_name)
    row = connection.execute(query.where(own, rows.c.id == request.assignment_id)).first()
    if row is None:
        return None
    outcome, is_seat = request.outcome, row.kind == Assignment.KIND_SEAT
    connection.execute(update(rows).filter_by(id=row.id).values(status=outcome.status))
    key = submissions.Key(row.ladder, row.bot, row.version)
    faults.record(connection, key, outcome, is_seat=is_seat)
    if is_seat:
        runs.record(connection, row.id, key, [*request.earlier, outcome])
    elif outcome.status in (SandboxOutcome.STATUS_OK, *runs.BOT_FAILURES):
        submissions.record_validation(connection, key, outcome)
    if outcome.status == SandboxOutcome.STATUS_WORKER_FAILED and not outcome.cause:
        failed = update(workers).values(failed_ms=assignments.now_ms(connection))
        connection.execute(failed.filter_by(id=request.worker_id))
    assignments.place(connection)
    return key


def _live(connection: Connection) -> list[Row[Any]]:
    live = select(workers).where(workers.c.expires_ms > assignments.now_ms(connection))
    return list(connection.execute(live.order_by(workers.c.name, workers.c.id)))
