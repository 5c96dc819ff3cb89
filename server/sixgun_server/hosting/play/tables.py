"""A ladder's live matches, and what they share."""

from collections.abc import Callable
from dataclasses import dataclass
from heapq import heappop
from typing import TYPE_CHECKING

from sixgun.engine import OpenTurn
from sixgun.v1.match_pb2 import MatchSummary
from sixgun.v1.play_service_pb2 import Refusal
from sixgun_server.hosting import messages
from sixgun_server.hosting.clock import PlayClock
from sixgun_server.hosting.commit import CommitBuffer
from sixgun_server.hosting.connections.entrant import Entrant
from sixgun_server.hosting.connections.link import LocalLink
from sixgun_server.metrics import LadderMetrics

if TYPE_CHECKING:
    from sixgun_server.hosting.play.live_match import LiveMatch


@dataclass(eq=False, slots=True)
class Seat:
    match: "LiveMatch"
    number: int
    entrant: Entrant
    link: LocalLink | None = None
    """The stream that has been sent this match's Start."""
    running: OpenTurn | None = None
    """The open turn, once it is on disk and its clock runs."""
    asked_at: float = 0
    answered_id: int = 0
    has_alarm: bool = False


class Tables:
    def __init__(
        self,
        ledger: CommitBuffer,
        clock: PlayClock,
        metrics: LadderMetrics,
        on_end: Callable[["LiveMatch", MatchSummary], None],
    ) -> None:
        self.ledger = ledger
        self.clock = clock
        self.metrics = metrics
        self.on_end = on_end
        self.live: dict[str, LiveMatch] = {}
        # A seat's deadline only ever moves later, so one alarm for each seat is enough.
        self.alarms: list[tuple[float, str, int]] = []

    def ring_alarms(self, until: float) -> None:
        while self.alarms and self.alarms[0][0] <= until:
            _, match_id, seat = heappop(self.alarms)
            if match := self.live.get(match_id):
                match.check_clock(match.seats[seat], until)

    def refuse(
        self,
        link: LocalLink,
        match_id: str,
        turn_id: int,
        reason: "Refusal.Reason.ValueType",
        detail: str,
    ) -> None:
        self.metrics.refused[Refusal.Reason.Name(reason).removeprefix("REASON_").lower()].inc()
        refusal = Refusal(match_id=match_id[:64], turn_id=turn_id, reason=reason, detail=detail)
        self.ledger.after_commit(link.tell, messages.message(refusal=refusal))
