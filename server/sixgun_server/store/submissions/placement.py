"""Which worker takes each job of a reservation. It touches no database."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self


class Runtimes(NamedTuple):
    """What is known of one version, as sets of runtimes' fingerprints."""

    validated: frozenset[str] = frozenset()
    """It answers for its own failures on these."""
    unfit: frozenset[str] = frozenset()
    """It has failed on these without being validated on them, so it is kept off them."""

    @classmethod
    def parse(cls, validated: str | None, unfit: str | None) -> Self:
        return cls(frozenset((validated or "").split()), frozenset((unfit or "").split()))


class Worker(NamedTuple):
    id: str
    slots: int
    runtime: str


def choose_workers(
    jobs: Sequence[Runtimes], workers: Sequence[Worker], busy: Mapping[str, int]
) -> list[str] | None:
    """Return a worker for each job, or None if they cannot all have a slot."""
    free = Counter({worker.id: worker.slots - busy.get(worker.id, 0) for worker in workers})
    chosen = [""] * len(jobs)
    # The job with the fewest workers to choose from goes first.
    for at in sorted(range(len(jobs)), key=lambda at: -len(jobs[at].unfit)):
        validated, unfit = jobs[at]
        options = [
            (worker.runtime in validated, free[worker.id], worker.id)
            for worker in workers
            if free[worker.id] > 0 and worker.runtime not in unfit
        ]
        if not options:
            return None
        chosen[at] = max(options)[-1]
        free[chosen[at]] -= 1
    return chosen
