"""Sends a ladder's new submissions to be validated. The worker's report decides each one."""

from collections.abc import Sequence

from sixgun.v1.worker_service_pb2 import Assignment
from sixgun_server.hosting.scheduling.assignments import Assignments
from sixgun_server.store.submissions.assignments import Job, Priority
from sixgun_server.store.submissions.submissions import Entry
from sixgun_server.times import wall_ms

_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 2.0, 300.0
"""The first is long enough to hear of a verdict. A version still pending had its worker fail."""


class Validations:
    """An owner has one at a time, and together they take at most half of the slots."""

    def __init__(self, assignments: Assignments) -> None:
        self._assignments = assignments
        self._running: dict[str, Job] = {}
        """By owner."""
        self._not_before: dict[tuple[str, str], float] = {}
        self._pauses_s: dict[tuple[str, str], float] = {}

    def adopt(self, job: Job) -> None:
        if self._running.setdefault(job.owner, job) is job:
            self._assignments.keep(job)

    def advance(self, pending: Sequence[Entry], now: float) -> None:
        assignments, wanted = self._assignments, {(each.bot, each.version) for each in pending}
        for job in list(self._running.values()):
            if assignments.status(job) is not None or (job.bot, job.version) not in wanted:
                assignments.release(self._running.pop(job.owner))
                key = job.bot, job.version
                pause_s = self._pauses_s.get(key, _FIRST_PAUSE_S)
                self._not_before[key] = now + pause_s
                self._pauses_s[key] = min(2 * pause_s, _LONGEST_PAUSE_S)
        for key in self._not_before.keys() - wanted:
            del self._not_before[key], self._pauses_s[key]
        for owner, bot, version, _ in pending:
            if len(self._running) >= max(1, assignments.slots // 2):
                return
            if owner not in self._running and now >= self._not_before.get((bot, version), now):
                job = self._running[owner] = Job(Assignment.KIND_VALIDATE, owner, bot, version)
                assignments.reserve([job], Priority.VALIDATION, wall_ms())
