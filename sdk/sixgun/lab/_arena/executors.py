"""Chooses where a run's matches are played."""

import time
from collections.abc import Generator
from functools import partial

from sixgun.errors import BadSetup
from sixgun.lab._arena.cores import usable_cores
from sixgun.lab._arena.legs import Executor, Finished, Legs, Seen
from sixgun.lab._arena.schedule import Timing
from sixgun.lab._local.bots import is_callers
from sixgun.lab._local.play import check_positive
from sixgun.lab._local.processes import ProcessPool
from sixgun.runtime.project import Project

_WORKER_START_S = 0.3
_BATCH_S = 0.03


def choose_executor(workers: int | None, dask: str | None = None) -> Executor:
    """Return an executor for a Dask cluster, or with local workers: by default one a core."""
    check_positive({"workers": workers})
    if dask is None:
        return partial(_play, workers)
    if workers is not None:
        raise BadSetup("give workers or dask, not both: a cluster plays on all its own workers")
    from sixgun.lab._arena.dask_client import play_on_cluster

    return partial(play_on_cluster, dask)


def _play(workers: int | None, legs: Legs) -> Generator[Finished, None, None]:
    bots = [bot for schedule in legs.schedules for bot in schedule.bots]
    if any(isinstance(bot, type) for bot in bots):
        if (workers or 1) > 1:
            raise BadSetup("workers load bots by name: give 'file.py:Class' in place of a class")
        workers = 1
    workers = min(workers or len(usable_cores()), legs.left)
    # A class cannot be made to forget, so it plays in copies of this process, which can be ended.
    forks = any(each.repeats_deals and any(map(is_callers, each.bots)) for each in legs.schedules)
    # Bundled bots start at once, so a short run of them is over before workers would be ready.
    quick = all(isinstance(bot, Project) and bot.bundled for bot in bots)
    if not forks and (workers == 1 or quick):
        yield from _play_here(legs, to_the_end=workers == 1)
    if legs.left:
        from sixgun.lab._arena.pool import WorkerPool

        yield from WorkerPool(legs, workers, forks).results()


def _play_here(legs: Legs, to_the_end: bool) -> Generator[Finished, None, None]:
    began, matches, seen = time.monotonic(), legs.left, Seen()
    with ProcessPool() as pool:
        while to_the_end or not _worth_workers(began, matches - legs.left, matches):
            if (batch := legs.take(seen, legs.fitting(_BATCH_S, 2))) is None:
                return
            results = batch.play(legs.schedules[batch.source], pool, timing := Timing())
            for number, played in zip(batch.numbers, results, strict=True):
                yield Finished(batch.source, number, played)
            legs.timed(timing)


def _worth_workers(began: float, done: int, matches: int) -> bool:
    spent = time.monotonic() - began
    left = spent / max(done, 1) * (matches - done)
    return done > 0 and spent > _WORKER_START_S / 3 and left > 3 * _WORKER_START_S
