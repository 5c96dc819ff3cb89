"""Plays batches on several worker processes, each of which has its own bots' processes."""

from collections import deque
from collections.abc import Generator, Iterable
from dataclasses import dataclass
from multiprocessing.connection import wait

from sixgun.errors import SixgunError
from sixgun.lab._arena.cores import usable_cores
from sixgun.lab._arena.schedule import Batch
from sixgun.lab._arena.worker import Worker, WorkerLost
from sixgun.lab._local.play import Played

_JOB_S = 0.03
"""Quick matches are sent in jobs of about this length, which saves messages."""
_MAX_AHEAD = 2000
"""How many matches may be handed out, or wait in memory, behind a slow one."""


@dataclass(eq=False)
class _Job:
    batch: Batch
    played: list[Played] | None = None
    retried: bool = False


class WorkerPool:
    def __init__(self, batches: Iterable[Batch], size: int) -> None:
        self._waiting = deque(batches)
        self._matches_waiting = sum(len(batch.numbers) for batch in self._waiting)
        self._size = size
        self._workers: dict[Worker, deque[_Job]] = {}
        self._jobs: deque[_Job] = deque()
        """All that are handed out and not yet yielded, in order."""
        self._job_size = 1

    def results(self) -> Generator[Played, None, None]:
        """Yield the matches in order. However this ends, no worker or bot is left."""
        try:
            # With cores to spare, a bot's own threads should be free to use them.
            cores = usable_cores()
            for number in range(self._size):
                self._start_worker(cores[number] if self._size == len(cores) else None)
            while self._waiting or self._jobs:
                self._hand_out()
                readable = wait([worker.pipe for worker in self._workers])
                for worker in [worker for worker in self._workers if worker.pipe in readable]:
                    self._receive(worker)
                while self._jobs and self._jobs[0].played is not None:
                    yield from self._jobs.popleft().played or ()
        finally:
            try:
                for worker, jobs in self._workers.items():
                    worker.stop(busy=bool(jobs))
                for worker in self._workers:
                    worker.join()
            finally:
                for worker in self._workers:
                    worker.kill()

    def _start_worker(self, core: int | None) -> Worker:
        worker = Worker(core)
        self._workers[worker] = deque()
        worker.start()
        return worker

    def _hand_out(self) -> None:
        ahead = sum(len(job.batch.numbers) for job in self._jobs)
        # A second job saves waiting for us, but near the end it could leave others idle.
        for held in (0, 1):
            for worker, jobs in self._workers.items():
                if len(jobs) == held and self._matches_waiting > held * self._size:
                    if ahead > _MAX_AHEAD:
                        return
                    self._jobs.append(job := _Job(self._next_batch()))
                    jobs.append(job)
                    worker.give(job.batch)

    def _next_batch(self) -> Batch:
        schedule, numbers = self._waiting.popleft()
        fair_share = max(1, self._matches_waiting // (2 * self._size))
        size = min(self._job_size, fair_share, len(numbers))
        if numbers[size:]:
            self._waiting.appendleft(Batch(schedule, numbers[size:]))
        self._matches_waiting -= size
        return Batch(schedule, numbers[:size])

    def _receive(self, worker: Worker) -> None:
        try:
            result = worker.receive()
        except WorkerLost as lost:
            self._replace(worker, str(lost))
            return
        if result is not None:
            played, seconds = result
            self._workers[worker].popleft().played = played
            fitting = int(_JOB_S * len(played) / max(seconds, 1e-6))
            self._job_size = max(1, min(fitting, 2 * len(played), _MAX_AHEAD // (4 * self._size)))

    def _replace(self, lost: Worker, how: str) -> None:
        """Give a dead worker's jobs to a new one, once."""
        jobs = self._workers.pop(lost)
        if jobs and jobs[0].retried:
            schedule, numbers = jobs[0].batch
            command = schedule.command(numbers[0])
            raise SixgunError(f"a worker ended twice ({how}), at or just after: {command}")
        worker = self._start_worker(lost.core)
        self._workers[worker] = jobs
        for job in jobs:
            job.retried = True
            worker.give(job.batch)
