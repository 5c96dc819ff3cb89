"""Why a version is not being validated or played, and what ends each wait."""

from math import ceil
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, select

from sixgun_server.store.db.schema.standings import tournament_entries, tournaments
from sixgun_server.store.db.schema.submissions import submissions as rows
from sixgun_server.store.matches import suspensions
from sixgun_server.store.submissions import assignments, submissions
from sixgun_server.times import wall_ms

FAULTS_TO_REPORT = 2
"""One failure of ours is tried again at once, and is no wait."""

_NO_WORKER = (
    "no worker is running: the operator must start `sixgun-server worker`, or serve with `--slots`"
)
_SUPERSEDED = "a later upload is ahead of it, and it is validated only if that one fails"


class Wait(NamedTuple):
    reason: str
    needs_operator: bool


def waits(connection: Connection, ladder: str) -> dict[tuple[str, str], Wait]:
    """Return the wait of each bot and version that has one."""
    runtimes = {worker.runtime for worker in assignments.live_workers(connection)}
    queue = submissions.validation_queue(connection, ladder)
    found = dict.fromkeys(queue.superseded, Wait(_SUPERSEDED, needs_operator=False))
    active = submissions.active_versions(connection, ladder).items()
    if not runtimes:
        # A ladder may be over, and its workers rightly gone. `slots_missing` shows if it is not.
        found |= dict.fromkeys(active, Wait(_NO_WORKER, needs_operator=False))
        return found | dict.fromkeys(queue.due, Wait(_NO_WORKER, needs_operator=True))
    for bot, version, until_ms in suspensions.load(connection, ladder):
        if (bot, version) in active and (left_ms := until_ms - wall_ms()) > 0:
            suspended = (
                "it is suspended from the ladder's matches for timing out again and again: "
                f"submit a new version, or wait {ceil(left_ms / 60_000)} min"
            )
            found[bot, version] = Wait(suspended, needs_operator=False)
    troubled = (rows.c.unfit_runtimes != "") | (rows.c.our_faults >= FAULTS_TO_REPORT)
    needed = {*active, *queue.due, *_frozen(connection, ladder)}
    for row in connection.execute(select(rows).filter_by(ladder=ladder).where(troubled)):
        if (row.bot, row.version) in needed and (reason := _reason(row, runtimes, queue)):
            found[row.bot, row.version] = Wait(reason, needs_operator=True)
    return found


def reasons(connection: Connection, ladder: str) -> dict[tuple[str, str], str]:
    return {key: wait.reason for key, wait in waits(connection, ladder).items()}


def _reason(row: Row[Any], runtimes: set[str], queue: submissions.Queue) -> str | None:
    cause = row.our_fault.strip().rpartition("\n")[2][:300]
    if runtimes <= set(row.unfit_runtimes.split()):
        return (
            f"it failed on a runtime that it was not validated on ({cause}): the operator must "
            "start a worker with the earlier runtime, or run `sixgun-server admin worker "
            f"accept-runtime --ladder {row.ladder} --bot {row.bot}`, after which failures count"
        )
    if row.our_faults < FAULTS_TO_REPORT:
        return None
    way_out = "`sixgun submissions withdraw` or a disqualification takes it out of play"
    if (row.bot, row.version) in queue.due:
        way_out = "`sixgun submissions delete` gives it up"
    return (
        f"the workers keep failing to run it ({cause}): it is tried again until the operator has "
        f"mended that, or {way_out}"
    )


def _frozen(connection: Connection, ladder: str) -> list[tuple[str, str]]:
    query = (
        select(tournament_entries.c.bot, tournament_entries.c.version)
        .join(tournaments)
        .where(tournaments.c.ladder == ladder, tournament_entries.c.disqualified.is_(None))
        .where(~tournaments.c.cancelled, tournaments.c.closes_ms > wall_ms())
    )
    return [(row.bot, row.version) for row in connection.execute(query)]
