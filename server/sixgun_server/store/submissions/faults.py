"""What workers' reports show of a version: where it can run, and our own failures to run it."""

from dataclasses import asdict
from typing import Any

from sqlalchemy import Connection, select, update

from sixgun.v1.worker_service_pb2 import SandboxOutcome
from sixgun_server.store.db import revision
from sixgun_server.store.db.schema.submissions import submissions as rows
from sixgun_server.store.submissions import assignments, submissions
from sixgun_server.store.submissions.submissions import Key

UPLOAD_FAULTS_TO_FAIL = 3
"""After this many, on workers that can run other bots, a version fails its validation."""


def record(connection: Connection, key: Key, outcome: SandboxOutcome, *, is_seat: bool) -> None:
    row = connection.execute(select(rows).filter_by(**asdict(key))).first()
    if row is None or outcome.status == SandboxOutcome.STATUS_STOPPED:
        return
    changes: dict[str, Any] = {}
    if outcome.status != SandboxOutcome.STATUS_WORKER_FAILED:
        if row.our_faults:
            changes = {"our_faults": 0, "upload_faults": 0, "our_fault": ""}
        # An earlier release validated it, and recorded no runtime.
        is_unrecorded = is_seat and outcome.runtime and not row.validated_runtimes
        if is_unrecorded and outcome.status == SandboxOutcome.STATUS_OK:
            changes["validated_runtimes"] = outcome.runtime
    elif outcome.cause == SandboxOutcome.CAUSE_OTHER_RUNTIME:
        unfit = _joined(row.unfit_runtimes, outcome.runtime)
        changes = {"unfit_runtimes": unfit, "our_fault": outcome.detail}
    else:
        changes = {"our_faults": row.our_faults + 1, "our_fault": outcome.detail}
        if outcome.cause == SandboxOutcome.CAUSE_THIS_UPLOAD and not is_seat:
            changes["upload_faults"] = row.upload_faults + 1
    if not changes:
        return
    revision.bump(connection)
    connection.execute(update(rows).filter_by(**asdict(key)).values(changes))
    if changes.get("upload_faults", 0) >= UPLOAD_FAULTS_TO_FAIL:
        outcome.detail = (
            f"the workers failed on this upload {UPLOAD_FAULTS_TO_FAIL} times, though they can "
            f"run other bots: {outcome.detail}. Tell the operator, or change the bot and submit it"
        )
        submissions.record_validation(connection, key, outcome)


def accept_runtimes(connection: Connection, where: dict[str, str]) -> int:
    """Count the running workers' runtimes as validated. Return how many versions were unfit."""
    revision.bump(connection)
    running = [worker.runtime for worker in assignments.live_workers(connection)]
    known = select(rows.c.archive, rows.c.validated_runtimes, rows.c.unfit_runtimes)
    found = connection.execute(known.filter_by(**where, state="valid")).all()
    for row in found:
        validated = _joined(row.validated_runtimes, row.unfit_runtimes, *running)
        accepted = update(rows).values(validated_runtimes=validated, unfit_runtimes="")
        connection.execute(accepted.filter_by(archive=row.archive))
    return sum(bool(row.unfit_runtimes) for row in found)


def _joined(*fingerprints: str) -> str:
    return " ".join(sorted(set(" ".join(fingerprints).split())))
