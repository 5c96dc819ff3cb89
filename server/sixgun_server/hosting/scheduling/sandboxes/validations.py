"""Sends a ladder's new submissions to be validated. The worker's report decides each one."""

from dataclasses import dataclass
from math import inf

from sixgun.v1.worker_service_pb2 import Assignment
from sixgun_server.hosting.scheduling.sandboxes.assignments import Assignments
from sixgun_server.hosting.scheduling.sandboxes.backoff import Backoff
from sixgun_server.hosting.scheduling.seat_time import REST_FACTOR, SeatTime
from sixgun_server.store.submissions.assignments import Job, Priority
from sixgun_server.store.submissions.submissions import Roster
from sixgun_server.times import wall_ms

RETRY_S = 2.0
"""Long enough to hear of a verdict. A version that is still pending had its worker fail."""
SLOW_S = 5.0
"""A validation that has run this long no longer keeps others from a slot that is idle."""
DEBT_ALLOWED_S = 15.0
"""An owner who owes no more seat time than this is validated at once."""


@dataclass(slots=True)
class _Running:
    job: Job
    placed_at: float = inf


class Validations:
    """An owner has one at a time, and together they leave half of the slots for matches."""

    def __init__(self, assignments: Assignments, seat_time: SeatTime) -> None:
        self._assignments = assignments
        self._seat_time = seat_time
        self._running: dict[str, _Running] = {}
        """By owner."""
        self._retries = Backoff(RETRY_S, 30 * RETRY_S)
        self._rested_at: dict[str, float] = {}
        """By owner. Its next validation waits no longer than this, whatever it owes."""

    def adopt(self, job: Job) -> None:
        if job.owner not in self._running:
            self._running[job.owner] = _Running(job)
            self._assignments.keep(job)

    def advance(self, roster: Roster, now: float, *, are_slots_wanted: bool) -> None:
        wanted = {(each.bot, each.version) for each in roster.pending}
        for running in list(self._running.values()):
            job = running.job
            if self._assignments.is_placed(job):
                running.placed_at = min(running.placed_at, now)
            if self._assignments.status(job) is not None or (job.bot, job.version) not in wanted:
                self._end(running, now)
                self._retries.fail((job.bot, job.version), now)
        self._retries.keep_only(wanted)
        owes_s = self._seat_time.owes_s
        for owner, bot, version, _ in sorted(roster.pending, key=lambda it: owes_s(it.owner, now)):
            if not self._has_room(now):
                return
            must_rest = owes_s(owner, now) > DEBT_ALLOWED_S and now < self._rested_at.get(
                owner, now
            )
            if owner in self._running or (must_rest and are_slots_wanted):
                continue
            if not self._retries.is_resting((bot, version), now):
                job = Job(Assignment.KIND_VALIDATE, owner, bot, version)
                self._running[owner] = _Running(job)
                self._assignments.reserve([job], Priority.VALIDATION, wall_ms())

    def _has_room(self, now: float) -> bool:
        assignments, running = self._assignments, self._running.values()
        if len(running) < max(1, assignments.slots // 2):
            return True
        return assignments.free_slots > 0 and all(now > it.placed_at + SLOW_S for it in running)

    def _end(self, running: _Running, now: float) -> None:
        owner, began = running.job.owner, min(running.placed_at, now)
        self._assignments.release(self._running.pop(owner).job)
        self._seat_time.charge_validation(owner, began, now)
        self._rested_at[owner] = now + REST_FACTOR * (now - began)
