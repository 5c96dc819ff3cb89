"""Keeps each sandbox on one core, so that it counts one, and moves it when that one is busy."""

import os
import random
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_sandboxes_on: Counter[int] = Counter()
_lock = threading.Lock()
_random = random.SystemRandom()


class Core:
    """The core of one sandbox, until `release`."""

    def __init__(self) -> None:
        self._allowed = os.sched_getaffinity(0)
        self._number: int | None = None
        self._idle_before: dict[int, int] = {}

    @contextmanager
    def inherited(self) -> Iterator[None]:
        """Have the processes that this thread starts run on the core with the fewest sandboxes."""
        with _lock:
            number = min(self._allowed, key=lambda it: (_sandboxes_on[it], _random.random()))
        self._take(number)
        os.sched_setaffinity(0, {number})
        try:
            yield
        finally:
            os.sched_setaffinity(0, self._allowed)

    def relieve(self, pid: int) -> None:
        """Move a sandbox that is kept waiting, if another core has been idler than its own."""
        before, self._idle_before = self._idle_before, _idle_ticks()
        idle = {it: self._idle_before[it] - before[it] for it in self._allowed if it in before}
        best = max(idle, key=lambda it: (idle[it], it == self._number), default=self._number)
        # Two sandboxes on one core would otherwise both move, and meet again.
        if best is not None and best != self._number and _random.random() < 0.5:
            self._take(best)
            _pin(pid, best)

    def release(self) -> None:
        self._take(None)

    def _take(self, number: int | None) -> None:
        with _lock:
            if self._number is not None:
                _sandboxes_on[self._number] -= 1
            if number is not None:
                _sandboxes_on[number] += 1
            self._number = number


def _idle_ticks() -> dict[int, int]:
    rows = (line.split() for line in Path("/proc/stat").read_text().splitlines()[1:])
    return {int(row[0][3:]): int(row[4]) for row in rows if row[0].startswith("cpu")}


def _pin(pid: int, core: int) -> None:
    """Move a process and its descendants. One that cannot be moved only waits longer."""
    processes = [pid]
    for process in processes:
        with suppress(OSError):
            for thread in Path(f"/proc/{process}/task").iterdir():
                os.sched_setaffinity(int(thread.name), {core})
                processes += map(int, (thread / "children").read_text().split())
