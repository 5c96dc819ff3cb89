"""One stream of one bot, and what its Hello asked for."""

from dataclasses import dataclass

from sixgun.v1.play_service_pb2 import Refusal
from sixgun_server.callers import Caller
from sixgun_server.hosting import messages
from sixgun_server.hosting.commit import CommitBuffer
from sixgun_server.hosting.connections.link import LocalLink
from sixgun_server.metrics import LadderMetrics

MATCH_ID_LENGTH = 64


@dataclass(eq=False, slots=True)
class Connection:
    """Only the `Lobby` writes its fields."""

    caller: Caller
    link: LocalLink
    version: str
    concurrency: int
    unrated: bool
    session: bytes
    matches_wanted: float
    """How many more matches it may start. Infinite unless it named a limit, or asked to leave."""
    _commits: CommitBuffer
    _metrics: LadderMetrics
    knows_why_idle: bool = False
    keeps_clock: bool = False
    """It is a worker's, which times its own bot, since only it knows what time the bot got."""

    def send(self, message: bytes) -> None:
        """Send a message once all that has happened so far is on disk."""
        self._commits.after_commit(self.link.put, message)

    def refuse(
        self, match_id: str, turn_id: int, reason: "Refusal.Reason.ValueType", detail: str
    ) -> None:
        self._metrics.refused[Refusal.Reason.Name(reason).removeprefix("REASON_").lower()].inc()
        match_id = match_id[:MATCH_ID_LENGTH]
        refusal = Refusal(match_id=match_id, turn_id=turn_id, reason=reason, detail=detail)
        self.send(messages.message(refusal=refusal))
