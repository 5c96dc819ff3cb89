"""What submitted bots printed and used in their latest matches."""

from collections.abc import Sequence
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


def record(
    connection: Connection, assignment: str, key: Key, outcomes: Sequence[SandboxOutcome]
) -> None:
    """Store how an assignment's matches went, oldest first."""
    outcomes = [each for each in outcomes if each.match_id or each.status in BOT_FAILURES]
    peaks = select(submissions.c.peak_memory_bytes, submissions.c.peak_cpu_ms)
    before = connection.execute(peaks.filter_by(**asdict(key)).with_for_update()).first()
    if before is None or not outcomes:
        return
    counted = (SandboxOutcome.STATUS_OK, *BOT_FAILURES)
    played = sum(bool(each.match_id) and each.status in counted for each in outcomes)
    totals = update(submissions).values(
        matches=submissions.c.matches + played,
        failures=submissions.c.failures + sum(each.status in BOT_FAILURES for each in outcomes),
        peak_memory_bytes=max(before.peak_memory_bytes, *(it.peak_memory_bytes for it in outcomes)),
        peak_cpu_ms=max(before.peak_cpu_ms, *(each.cpu_ms for each in outcomes)),
    )
    connection.execute(totals.filter_by(**asdict(key)))
    now_ms = wall_ms()
    rows = [
        {
            "assignment": f"{assignment}-{back}",
            "ended_ms": now_ms - back,  # This keeps a leg's matches in order.
            "match_id": outcome.match_id,
            "failed": outcome.status in BOT_FAILURES,
            "outcome": outcome.SerializeToString(),
            **asdict(key),
        }
        for back, outcome in enumerate(reversed(outcomes[-KEPT:]))
    ]
    connection.execute(insert(runs), rows)
    for failed in {row["failed"] for row in rows}:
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
