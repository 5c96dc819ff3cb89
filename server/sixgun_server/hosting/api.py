"""All that the rest of the server may ask of a ladder's live play.

Everything that comes back describes committed state. Failures are `Refused` errors.
"""

from collections.abc import AsyncGenerator
from typing import Protocol

from sixgun.v1.game_pb2 import GameEvent
from sixgun.v1.match_pb2 import Challenge, LiveUpdate, MatchSummary
from sixgun.v1.play_service_pb2 import Hello, PlayRequest
from sixgun_server.callers import Caller
from sixgun_server.errors import Refused, Unavailable


def restarting(ladder: str) -> Unavailable:
    return Unavailable(f"ladder {ladder} is restarting; try again shortly")


class Link(Protocol):
    """One bot's stream, after its Hello."""

    async def send(self, frame: PlayRequest) -> None: ...

    async def receive(self) -> bytes | None:
        """The next serialised PlayResponse, or None once the link has closed in good order."""

    def close(self, error: Refused | None = None) -> None:
        """Leave the ladder. `receive` raises the error, if there is one. Closing twice is safe."""


class LadderApi(Protocol):
    async def connect(self, caller: Caller, hello: Hello) -> Link: ...

    async def live_matches(self, bot: str, limit: int, id_prefix: str = "") -> list[MatchSummary]:
        """Newest first. With `bot`, only its matches."""

    async def live_match(self, match_id: str) -> MatchSummary | None: ...

    async def events(
        self, caller: Caller, match_id: str, start: int, limit: int
    ) -> list[GameEvent]:
        """A live match's events: as the caller's bot saw them if it has a seat, or else public."""

    def watch(self, match_id: str) -> AsyncGenerator[LiveUpdate, None]:
        """Follow a live match to its end. A spectator who falls far behind is dropped."""

    def challenge(self, caller: Caller, challenge: Challenge) -> AsyncGenerator[MatchSummary, None]:
        """Each match as it starts and again as it ends. Closing this cancels those not started."""

    async def void(self, match_id: str, reason: str) -> bool:
        """Stop a live match without a result. False if it is not live here."""
