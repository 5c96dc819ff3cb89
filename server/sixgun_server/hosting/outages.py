"""Recognises an outage between the bots and this node, such as a dead proxy or a partition.

One lost stream may be its owner's doing. Many owners' streams lost together are not.
"""

from dataclasses import dataclass
from math import ceil

import structlog

log = structlog.get_logger()

TOGETHER_S = 5.0
"""Streams that are lost within this time of each other are lost together."""
LONGEST_OUTAGE_S = 120.0
"""For how long an outage keeps renewing its bots' grace."""
_REMEMBERED_S = 2 * LONGEST_OUTAGE_S

Key = tuple[str, str]
"""A ladder and a bot."""


@dataclass(frozen=True, slots=True)
class _Loss:
    owner: str
    at: float
    is_silent: bool


@dataclass(slots=True)
class Outage:
    began: float
    owners_needed: int
    """It is over when fewer owners than this are still away."""
    is_silent: bool
    """Streams went silent, so those without heartbeats may be dead too."""
    away: dict[Key, _Loss]
    earlier: set[Key]
    """Streams that were lost before it. They cannot come back either, but do not prolong it."""


def owners_for_outage(connected: int) -> int:
    """Return how many must lose a stream: half of a few owners, but a tenth of many."""
    return max(2, min(ceil(connected / 2), 3 + connected // 10))


class Outages:
    """Counts the authors' streams on all the ladders that a node hosts."""

    def __init__(self) -> None:
        self._owners: dict[Key, str] = {}
        """Of the streams that work."""
        self._losses: dict[Key, _Loss] = {}
        """Those that are part of no outage."""
        self._lost_at: dict[Key, float] = {}
        """Of the streams that were lost lately and have not come back, oldest first."""
        self._outages: list[Outage] = []

    def add_stream(self, key: Key, owner: str) -> None:
        """Note a new stream, or a silent one that has been heard again."""
        self._owners[key] = owner
        self._losses.pop(key, None)
        self._lost_at.pop(key, None)
        for outage in self._outages:
            outage.earlier.discard(key)
        for outage in self._outages:
            if outage.away.pop(key, None) and _count_owners(outage.away) < outage.owners_needed:
                self._outages.remove(outage)
                log.info("an outage is over")
                break

    def remove_stream(self, key: Key) -> None:
        """Note a stream that ended in good order, or that the server ended."""
        self._owners.pop(key, None)

    def lose_stream(self, key: Key, now: float, heard_at: float, *, is_silent: bool) -> None:
        if (owner := self._owners.pop(key, None)) is None:
            return
        loss = _Loss(owner, now, is_silent)
        self._lost_at[key] = now
        while self._lost_at[oldest := next(iter(self._lost_at))] <= now - _REMEMBERED_S:
            del self._lost_at[oldest]
        # When an outage spreads to the one owner left, there is nobody to be lost together with.
        is_last = all(other == owner for other in self._owners.values())
        for outage in reversed(self.current(now)):
            # The server notices some dead streams only much later, when their pings fail.
            if is_last or (heard_at if outage.is_silent else now) <= outage.began + TOGETHER_S:
                outage.away[key] = loss
                return
        recent = {key: each for key, each in self._losses.items() if each.at >= now - TOGETHER_S}
        self._losses = recent = recent | {key: loss}
        lost = {each.owner for each in recent.values()}
        if len(lost) > 1 and len(lost) >= (
            needed := owners_for_outage(len(lost.union(self._owners.values())))
        ):
            any_silent = any(each.is_silent for each in recent.values())
            earlier = self._lost_at.keys() - recent.keys()
            self._outages.append(Outage(now, needed, any_silent, recent, earlier))
            self._losses = {}
            log.warning("an outage: many owners lost their streams together", owners=len(lost))

    def current(self, now: float) -> list[Outage]:
        """Return the outages under way. Each stays a moment past its limit, for hosts to see."""
        self._outages = [o for o in self._outages if now < o.began + LONGEST_OUTAGE_S + TOGETHER_S]
        return self._outages


def _count_owners(losses: dict[Key, _Loss]) -> int:
    return len({loss.owner for loss in losses.values()})
