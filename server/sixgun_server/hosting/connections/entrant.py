"""A bot on one ladder, whether or not it is connected."""

from collections import deque
from dataclasses import dataclass, field
from math import inf
from typing import TYPE_CHECKING

from sixgun_server.callers import Caller
from sixgun_server.hosting.connections.link import Allowance, LocalLink, waste_allowance

if TYPE_CHECKING:
    from sixgun_server.hosting.play.tables import Seat

HOUR_MS = 3_600_000
STRIKES_TO_SUSPEND = 3


@dataclass(eq=False, slots=True)
class Entrant:
    caller: Caller
    link: LocalLink | None = None
    version: str = ""
    concurrency: int = 0
    matches_wanted: float = 0
    """How many more matches its stream may start. Infinite unless it named a limit, or left."""
    resuming: bool = False
    waste: Allowance = field(default_factory=waste_allowance)
    """Shared by its streams, so that dialling again does not renew it."""
    rests_until: float = -inf
    """When its earlier resumptions will have been paid for."""
    seats: dict[str, "Seat"] = field(default_factory=dict)
    offers: set[str] = field(default_factory=set)
    grace_until: float = 0
    """Its clocks run from this time at the soonest."""
    waiting_since: float = 0
    told_waiting: int = 0
    started_ms: deque[int] | None = None
    """When it began the matches that count against the hourly cap, once that has been looked up."""
    strikes: int = 0
    struck_at: float = -1
    suspended_until: dict[str, float] = field(default_factory=dict)
    """By version."""

    @property
    def name(self) -> str:
        return self.caller.bot

    @property
    def is_author(self) -> bool:
        return not (self.caller.is_house or self.caller.is_visitor)

    @property
    def room(self) -> int:
        if self.link is None:
            return 0
        wanted = min(self.concurrency - len(self.seats), self.matches_wanted)
        return int(wanted) - len(self.offers)

    def is_suspended(self, now: float) -> bool:
        return now < self.suspended_until.get(self.version, 0)

    def played_this_hour(self, now_ms: int) -> int:
        started = self.started_ms or deque()
        while started and started[0] <= now_ms - HOUR_MS:
            started.popleft()
        return len(started)

    def strike(self, began: float, now: float, suspension_s: float) -> bool:
        """Count an ignored offer or a timed-out match. True if that suspends the bot.

        One outage spoils all that a bot has going, so only what began since its last strike counts.
        """
        if not self.is_author or began < self.struck_at:
            return False
        self.strikes, self.struck_at = self.strikes + 1, now
        if self.strikes < STRIKES_TO_SUSPEND:
            return False
        self.strikes = 0
        self.suspended_until[self.version] = now + suspension_s
        return True
