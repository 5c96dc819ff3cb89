"""What the scheduler and a source of tables know of each other."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from sixgun.v1.log_pb2 import Header
from sixgun.v1.match_pb2 import MatchSummary
from sixgun_server.hosting.scheduling.bookings import Fixture
from sixgun_server.hosting.scheduling.offers import OpenOffer

HOLD_S = 20.0
"""How long a free seat is kept for a challenge or a tournament whose other bots are busy."""


@dataclass(slots=True)
class Round:
    """One round of scheduling, which is passed to each source in turn."""

    now: float
    now_ms: int
    is_closed: bool
    """The ladder has no matches of its own. Tournaments and challenges go on."""
    house_tables: int
    """How many new matches may have only house bots."""
    free_since: Mapping[str, float]
    """The connected bots that may have room."""
    offer: Callable[[Fixture], OpenOffer | None]
    """Offers a match, unless one of its bots or their owners has no room."""
    held: set[str] = field(default_factory=set)
    """The bots for which an earlier source wants to keep a seat."""

    def is_held(self, bot: str) -> bool:
        """Whether a connected bot must still keep a seat free."""
        return bot in self.held and self.now < self.free_since.get(bot, -HOLD_S) + HOLD_S


class Source:
    """Proposes tables, and is told what becomes of each one that is offered."""

    name: str
    """Its label in the log and the metrics."""

    def propose(self, turn: Round) -> None:
        """Offer each table that can be played now, or queue it for its sandboxes."""
        raise NotImplementedError

    def wants(self, fixture: Fixture, now_ms: int) -> bool:
        """Whether a table that has waited for its sandboxes should still be played."""
        return True

    def booked(self, match_id: str, fixture: Fixture) -> None:
        """A match has been offered, or restored from the journal."""

    def lapsed(self, offer: OpenOffer, *, failed: bool) -> None:
        """An offer was not accepted, or its match `failed` to start."""

    def started(self, offer: OpenOffer, header: Header) -> None:
        pass

    def ended(self, summary: MatchSummary, thinking_s: list[float]) -> None:
        """A match is over, and its seats are free. It is not on disk yet."""

    def stored(self, summary: MatchSummary) -> None:
        pass
