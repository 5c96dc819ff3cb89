"""Plays a run on worker processes, each of which has its own bots' processes."""

from collections import deque
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from multiprocessing.connection import wait

from sixgun.errors import SixgunError
from sixgun.lab._arena.cores import usable_cores
from sixgun.lab._arena.legs import Finished, Legs, Seen
from sixgun.lab._arena.schedule import Batch
from sixgun.lab._arena.worker import Worker, WorkerLost
from sixgun.support.text import command_line

_JOB_S = 0.03
"""Quick matches are sent in jobs of about this length, which saves messages."""
_MAX_AHEAD = 2000
"""How many matches may be handed out, or wait in memory, behind a slow one."""


@dataclass(eq=False)
class _Job:
    batch: Batch
    done: bool = False
    retried: bool = False


@dataclass(eq=False)
class _Slot:
    """A worker, or whichever has taken its place, and what it was given."""

    worker: Worker
    jobs: deque[_Job] = field(default_factory=deque)
    seen: Seen = field(default_factory=Seen)


class WorkerPool:
    """With `forks`, workers are copies of this process, and a restart replaces the worker."""

    def __init__(self, legs: Legs, size: int, forks: bool) -> None:
        self._legs = legs
        self._size = size
        self._forks = forks
        self._slots: list[_Slot] = []
        self._jobs: deque[_Job] = deque()
        """All that were handed out since the oldest one that is not done."""

    def results(self) -> Generator[Finished, None, None]:
        """However this ends, no worker or bot is left."""
        try:
            # With cores to spare, a bot's own threads should be free to use them.
            cores = usable_cores()
            for number in range(self._size):
                core = cores[number] if self._size == len(cores) else None
                self._slots.append(_Slot(Worker(self._legs.schedules, core, self._forks)))
                self._slots[-1].worker.start()
            while self._legs.left or self._jobs:
                self._hand_out()
                readable = wait([slot.worker.pipe for slot in self._slots])
                for slot in [slot for slot in self._slots if slot.worker.pipe in readable]:
                    yield from self._receive(slot)
                while self._jobs and self._jobs[0].done:
                    self._jobs.popleft()
        finally:
            _end(self._slots)

    def _hand_out(self) -> None:
        legs = self._legs
        if sum(len(job.batch.numbers) for job in self._jobs) > _MAX_AHEAD:
            return
        # A second job saves waiting for us, but near the end it could leave others idle.
        for held in (0, 1):
            for slot in self._slots:
                if len(slot.jobs) == held and legs.left > held * self._size:
                    fair_share = min(legs.left, _MAX_AHEAD // 2) // (2 * self._size)
                    most = max(1, min(legs.fitting(_JOB_S, 2), fair_share))
                    if batch := legs.take(slot.seen, most, may_restart=not held):
                        self._give(slot, _Job(batch))

    def _give(self, slot: _Slot, job: _Job) -> None:
        if job.batch.restart and self._forks:
            _end([slot])
            self._renew(slot)
        self._jobs.append(job)
        slot.jobs.append(job)
        slot.worker.give(job.batch)

    def _renew(self, slot: _Slot) -> None:
        slot.worker = Worker(self._legs.schedules, slot.worker.core, self._forks)
        slot.worker.start()

    def _receive(self, slot: _Slot) -> Iterator[Finished]:
        try:
            result = slot.worker.receive()
        except WorkerLost as lost:
            self._replace(slot, str(lost))
            return
        if result is not None:
            job = slot.jobs.popleft()
            job.done = True
            self._legs.timed(result[1])
            for number, played in zip(job.batch.numbers, result[0], strict=True):
                yield Finished(job.batch.source, number, played)

    def _replace(self, slot: _Slot, how: str) -> None:
        """Give a dead worker's jobs to a new one, once."""
        if slot.jobs and slot.jobs[0].retried:
            source, numbers, _ = slot.jobs[0].batch
            command = command_line(self._legs.schedules[source].command(numbers[0]))
            raise SixgunError(f"a worker ended twice ({how}), at or just after: {command}")
        self._renew(slot)
        for job in slot.jobs:
            job.retried = True
            slot.worker.give(job.batch)


def _end(slots: list[_Slot]) -> None:
    try:
        for slot in slots:
            slot.worker.stop(busy=bool(slot.jobs))
        for slot in slots:
            slot.worker.join()
    finally:
        for slot in slots:
            slot.worker.kill()
