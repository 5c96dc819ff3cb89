"""A node's right to host a ladder."""

import time
from dataclasses import dataclass
from math import inf


@dataclass(eq=False, slots=True)
class Lease:
    """A lease on SQLite never ends, and has no epoch."""

    ladder: str
    epoch: int = 0
    until: float = inf
    """By the monotonic clock. No other node can have claimed the ladder before then."""

    def holds(self) -> bool:
        return time.monotonic() < self.until
