"""Chooses where a run's matches are played."""

import time
from collections import deque
from collections.abc import Generator, Sequence
from functools import partial

from sixgun.errors import BadSetup
from sixgun.lab._arena.cores import usable_cores
from sixgun.lab._arena.schedule import Batch, Executor
from sixgun.lab._local.play import Played, check_positive
from sixgun.lab._local.processes import ProcessPool
from sixgun.runtime.project import Project

_WORKER_START_S = 0.3


def choose_executor(workers: int | None, dask: str | None = None) -> Executor:
    """Return an executor for a Dask cluster, or with local workers: by default one a core."""
    check_positive({"workers": workers})
    if dask is None:
        return partial(_play, workers)
    if workers is not None:
        raise BadSetup("give workers or dask, not both: a cluster plays on all its own workers")
    from sixgun.lab._arena.dask_client import play_on_cluster

    return partial(play_on_cluster, dask)


def _play(workers: int | None, batches: Sequence[Batch]) -> Generator[Played, None, None]:
    bots = [bot for batch in batches for bot in batch.schedule.bots]
    if any(isinstance(bot, type) for bot in bots):
        if (workers or 1) > 1:
            raise BadSetup("workers load bots by name: give 'file.py:Class' in place of a class")
        workers = 1
    matches = sum(len(batch.numbers) for batch in batches)
    workers = min(workers or len(usable_cores()), matches)
    waiting = deque(batches)
    # Bundled bots start at once, so a short run of them is over before workers would be ready.
    if workers == 1 or all(isinstance(bot, Project) and bot.bundled for bot in bots):
        began, done = time.monotonic(), 0
        with ProcessPool() as pool:
            while waiting and (workers == 1 or not _worth_workers(began, done, matches)):
                schedule, numbers = waiting.popleft()
                if len(numbers) > 1:
                    waiting.appendleft(Batch(schedule, numbers[1:]))
                yield schedule.play(numbers[0], pool)
                done += 1
    if waiting:
        from sixgun.lab._arena.pool import WorkerPool

        yield from WorkerPool(waiting, workers).results()


def _worth_workers(began: float, done: int, matches: int) -> bool:
    spent = time.monotonic() - began
    left = spent / max(done, 1) * (matches - done)
    return done > 0 and spent > _WORKER_START_S / 3 and left > 3 * _WORKER_START_S
