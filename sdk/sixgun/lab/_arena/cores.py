"""Shares the machine's cores among a run's workers."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from sixgun.lab._local.processes import Kept, ProcessPool
from sixgun.runtime.files import Stamp
from sixgun.runtime.project import Project


def usable_cores() -> list[int]:
    if sys.platform == "linux":
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


class OneCorePool(ProcessPool):
    """Keeps a worker and its bots' main threads on one core, once the bots have loaded.

    They take turns, so one core is enough, and its caches stay warm. A bot loads on all cores,
    since libraries size their thread pools by what they see then.
    """

    def __init__(self, core: int) -> None:
        super().__init__()
        self._core = {core}
        self._all_cores = usable_cores()

    def _prepare(self, project: Project) -> dict[Path, Stamp | None]:
        _run_on(0, self._all_cores)
        return {}

    def _loaded(self, kept: Kept) -> None:
        _run_on(0, self._core)
        _run_on(kept.process.pid, self._core)


def _run_on(pid: int, cores: Iterable[int]) -> None:
    if sys.platform == "linux":
        with suppress(OSError):
            os.sched_setaffinity(pid, cores)
