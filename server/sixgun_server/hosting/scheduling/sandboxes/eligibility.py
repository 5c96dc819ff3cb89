"""Which of a ladder's versions can be given a sandbox now, by the store and their last failures."""

from math import inf

import structlog

from sixgun_server.hosting.clock import PlayClock
from sixgun_server.hosting.scheduling.bookings import Fixture
from sixgun_server.hosting.scheduling.sandboxes.assignments import Assignments
from sixgun_server.hosting.scheduling.sandboxes.backoff import Backoff, Key
from sixgun_server.metrics import LadderMetrics
from sixgun_server.store.submissions.submissions import Roster

log = structlog.get_logger()

PAUSE_AFTER_FAULT_S = 0.5
"""Keeps a broken worker from being sent tables flat out."""
_REPORT_EVERY_S = 60.0


class Eligibility:
    def __init__(
        self, ladder: str, clock: PlayClock, assignments: Assignments, metrics: LadderMetrics
    ) -> None:
        self.roster = Roster()
        self.failed_loads = Backoff(5, 600)
        """A version that rests after these leaves the ladder's slots to others."""
        self.our_faults = Backoff(0.5, 30)
        self._ladder = ladder
        self._clock = clock
        self._assignments = assignments
        self._metrics = metrics
        self._paused_until = self._shortage_at = self._reported_at = -inf

    @property
    def is_paused(self) -> bool:
        return self._clock.now() < self._paused_until

    def can_run(self, key: Key) -> bool:
        """It cannot if it is banned or erased, has no runtime, or has just lost its worker."""
        if key not in self.roster.valid or self.has_no_runtime(key):
            return False
        return not self.our_faults.is_resting(key, self._clock.now())

    def has_no_runtime(self, key: Key) -> bool:
        """Whether workers are running, and it has been kept off all of them."""
        runtimes, assignments = self.roster.valid.get(key), self._assignments
        return bool(runtimes and assignments.slots and not assignments.could_place([runtimes]))

    def fits(self, fixture: Fixture) -> bool:
        """Whether the running workers could seat a table once they are idle."""
        if len(fixture.submitted) > self._assignments.slots:
            self.report_shortage(len(fixture.submitted))
            return False
        runtimes = [it for key in fixture.submitted.items() if (it := self.roster.valid.get(key))]
        return len(runtimes) == len(fixture.submitted) and self._assignments.could_place(runtimes)

    def note_our_fault(self, key: Key) -> None:
        self.our_faults.fail(key, self._clock.now())
        self._paused_until = self._clock.now() + PAUSE_AFTER_FAULT_S

    def report_shortage(self, needed: int) -> None:
        now, slots = self._clock.now(), self._assignments.slots
        self._shortage_at = now
        self._metrics.slots_missing.set(needed - slots)
        if self._assignments.has_heard_workers and now > self._reported_at + _REPORT_EVERY_S:
            self._reported_at = now
            what = "a table has more submitted seats than there are slots: add slots or workers"
            log.warning(what, ladder=self._ladder, seats=needed, slots=slots)

    def forget_old_shortage(self) -> None:
        if self._clock.now() > self._shortage_at + 1:
            self._metrics.slots_missing.set(0)
