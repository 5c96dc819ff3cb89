"""What submitted bots printed and used in their latest matches."""

from dataclasses import asdict

from sqlalchemy import Connection, delete, insert, select, update

from sixgun.v1.submission_service_pb2 import Run
from sixgun.v1.worker_service_pb2 import SandboxOutcome
from sixgun_server.store.db.schema.submissions import runs, submissions
from sixgun_server.store.submissions.submissions import Key
from sixgun_server.times import wall_ms

KEPT = 100
"""For each bot on each ladder."""
FAILURES_KEPT = 20
"""They are counted apart, so that a rare crash is still there when its owner looks."""

BOT_FAILURES = (
    SandboxOutcome.STATUS_BUILD_FAILED,
    SandboxOutcome.STATUS_LOAD_FAILED,
    SandboxOutcome.STATUS_CRASHED,
)


def record(connection: Connection, assignment: str, key: Key, outcome: SandboxOutcome) -> None:
    failed = outcome.status in BOT_FAILURES
    peaks = select(submissions.c.peak_memory_bytes, submissions.c.peak_cpu_ms)
    before = connection.execute(peaks.filter_by(**asdict(key)).with_for_update()).first()
    if before is None or not (failed or outcome.match_id):
        return
    played = bool(outcome.match_id) and (failed or outcome.status == SandboxOutcome.STATUS_OK)
    totals = update(submissions).values(
        matches=submissions.c.matches + int(played),
        failures=submissions.c.failures + int(failed),
        peak_memory_bytes=max(before.peak_memory_bytes, outcome.peak_memory_bytes),
        peak_cpu_ms=max(before.peak_cpu_ms, outcome.cpu_ms),
    )
    connection.execute(totals.filter_by(**asdict(key)))
    row = insert(runs).values(
        assignment=assignment,
        ended_ms=wall_ms(),
        match_id=outcome.match_id,
        failed=failed,
        outcome=outcome.SerializeToString(),
        **asdict(key),
    )
    connection.execute(row)
    alike = select(runs.c.assignment).filter_by(ladder=key.ladder, bot=key.bot, failed=failed)
    old = alike.order_by(runs.c.ended_ms.desc()).offset(FAILURES_KEPT if failed else KEPT)
    connection.execute(delete(runs).where(runs.c.assignment.in_(old)))


def latest(
    connection: Connection, key: Key, match_id: str, only_failed: bool, limit: int
) -> list[Run]:
    """An empty version means any, and `match_id` may be the start of an id."""
    query = select(runs).filter_by(ladder=key.ladder, bot=key.bot)
    if only_failed:
        query = query.filter_by(failed=True)
    if key.version:
        query = query.filter_by(version=key.version)
    query = query.where(runs.c.match_id.startswith(match_id, autoescape=True))
    found = []
    for row in connection.execute(query.order_by(runs.c.ended_ms.desc()).limit(limit)):
        found.append(Run(version=row.version, outcome=SandboxOutcome.FromString(row.outcome)))
        found[-1].end_time.FromMilliseconds(row.ended_ms)
    return found
