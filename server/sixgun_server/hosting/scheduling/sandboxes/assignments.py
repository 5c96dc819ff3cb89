"""One ladder's assignments: what its host wants, kept in step with the rows that workers read."""

import asyncio
import time
from collections.abc import Callable, Sequence

import structlog

from sixgun.v1.worker_service_pb2 import SandboxOutcome
from sixgun_server.errors import DatabaseAway
from sixgun_server.hosting.lease import Lease
from sixgun_server.hosting.resources import HostResources
from sixgun_server.logging_setup import where_raised
from sixgun_server.metrics import LadderMetrics
from sixgun_server.store.submissions import assignments as store
from sixgun_server.store.submissions.assignments import Job, Priority, Reservation, Snapshot
from sixgun_server.store.submissions.placement import Runtimes, choose_workers

log = structlog.get_logger()

_RETRY_S = 1.0


class Assignments:
    """Any row of the ladder's that is not wanted here is stopped, and then deleted."""

    def __init__(self, lease: Lease, resources: HostResources, metrics: LadderMetrics) -> None:
        self._lease = lease
        self._db, self._queue = resources.db, resources.slots
        self._worker_lease_s = resources.config.sandbox.lease_seconds
        self._metrics = metrics
        self._wanted: set[str] = set()
        self._unwritten: list[Reservation] = []
        self._queued_at: dict[str, float] = {}
        """For each job that has not been given a slot."""
        self._snapshot = Snapshot({})
        self._forgive_until = 0.0

    @property
    def slots(self) -> int:
        return sum(worker.slots for worker in self._snapshot.workers)

    @property
    def free_slots(self) -> int:
        return self.slots - self._snapshot.busy_slots

    @property
    def has_rows(self) -> bool:
        return bool(self._snapshot.progress)

    @property
    def has_heard_workers(self) -> bool:
        """Whether a worker has called, or has had the time to."""
        return self.slots > 0 or time.monotonic() > self._forgive_until

    async def load(self) -> list[Job]:
        """Return the jobs that an earlier host left, which may be kept with `keep`."""
        self.forgive_workers()
        self._snapshot = await self._db.read(store.snapshot, self._lease.ladder)
        return [each.job for each in self._snapshot.progress.values() if not each.is_stopped]

    def forgive_workers(self) -> None:
        """Give workers a whole lease in which to call, as they could not reach the server."""
        self._forgive_until = time.monotonic() + self._worker_lease_s

    def keep(self, job: Job) -> None:
        self._wanted.add(job.id)

    def reserve(self, jobs: Sequence[Job], priority: Priority, since_ms: int) -> None:
        self._unwritten.append(Reservation(jobs, priority, since_ms))
        for job in jobs:
            self._wanted.add(job.id)
            self._queued_at[job.id] = time.monotonic()
        self._queue.wake()

    def release(self, job: Job) -> None:
        if self.holds(job):
            self._wanted.remove(job.id)
            self._queued_at.pop(job.id, None)
            self._queue.wake()

    def holds(self, job: Job) -> bool:
        return job.id in self._wanted

    def could_place(self, jobs: Sequence[Runtimes]) -> bool:
        """Whether the running workers, if they were idle, could take these jobs together."""
        return choose_workers(jobs, self._snapshot.workers, {}) is not None

    def is_outranked(self, priority: Priority) -> bool:
        """Whether something more urgent, of any ladder, waits for a slot."""
        first = self._snapshot.first_queued
        return first is not None and first < priority

    def is_draining(self, job: Job) -> bool:
        """Whether its worker is only finishing what it has."""
        progress = self._snapshot.progress.get(job.id)
        return not progress or all(it.id != progress.worker for it in self._snapshot.workers)

    def is_running(self, job: Job) -> bool:
        return self.is_placed(job) and self.status(job) is None

    def is_placed(self, job: Job) -> bool:
        progress = self._snapshot.progress.get(job.id)
        return progress is not None and progress.is_placed

    def status(self, job: Job) -> "SandboxOutcome.Status.ValueType | None":
        """Return how a job ended, or None if it has not."""
        if progress := self._snapshot.progress.get(job.id):
            return progress.status
        if any(job in each.jobs for each in self._unwritten):
            return None
        return SandboxOutcome.STATUS_STOPPED  # It died with the last host, or its owner is erased.

    async def run(self, on_change: Callable[[], None]) -> None:
        while True:
            changed = self._queue.changed
            try:
                await self._synchronise(on_change)
            except Exception as error:
                cause = error.cause if isinstance(error, DatabaseAway) else where_raised(error)
                log.error("cannot assign slots", ladder=self._lease.ladder, cause=cause)
                await asyncio.sleep(_RETRY_S)
                self.forgive_workers()
            await self._queue.wait(changed)

    async def _synchronise(self, on_change: Callable[[], None]) -> None:
        before, new, lease = self._snapshot, self._unwritten[:], self._lease
        unwanted = [
            job_id
            for job_id, each in before.progress.items()
            if job_id not in self._wanted and not (each.is_stopped and each.status is None)
        ]
        drop_lapsed = before.has_lapsed_worker and time.monotonic() > self._forgive_until
        if new or unwanted or drop_lapsed:
            changes = lease.ladder, lease.epoch, new, unwanted, drop_lapsed
            self._snapshot = await self._queue.write(store.change, *changes)
            del self._unwritten[: len(new)]
        else:
            self._snapshot = await self._db.read(store.snapshot, lease.ladder)
        if self._snapshot != before:
            self._measure(before)
            on_change()

    def _measure(self, before: Snapshot) -> None:
        for job_id, each in self._snapshot.progress.items():
            if each.is_placed and (queued_at := self._queued_at.pop(job_id, None)):
                self._metrics.slot_wait.observe(time.monotonic() - queued_at)
            was_open = job_id not in before.progress or before.progress[job_id].status is None
            if was_open and each.status is not None:
                name = SandboxOutcome.Status.Name(each.status).removeprefix("STATUS_").lower()
                self._metrics.sandbox_runs[name].inc()
