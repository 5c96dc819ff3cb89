"""Which streams a ladder lets in, given that a bot is either submitted or connected."""

from collections.abc import Iterator
from dataclasses import dataclass

from sixgun.v1.play_service_pb2 import Hello
from sixgun_server.callers import Caller
from sixgun_server.config import LadderConfig
from sixgun_server.errors import Forbidden, Refused
from sixgun_server.hosting.connections.connection import Connection
from sixgun_server.hosting.connections.lobby import Lobby
from sixgun_server.hosting.scheduling.sandboxes.lifecycle import Sandboxes, withdrawn
from sixgun_server.hosting.scheduling.sandboxes.tables import SeatState


@dataclass(frozen=True, slots=True)
class Admission:
    _name: str
    _ladder: LadderConfig
    _lobby: Lobby
    _sandboxes: Sandboxes

    def admit(self, caller: Caller, hello: Hello, *, has_matches: bool) -> None:
        """Raise unless the stream may take its bot's place in the lobby."""
        seat = self._sandboxes.seats.get(caller.bot)
        if not caller.assignment:
            if (seat or not has_matches) and (refusal := self._refusal(caller)):
                raise refusal
            return
        if seat is None or seat.job.id != caller.assignment:
            raise withdrawn()
        if seat.state is SeatState.REPORTING:
            if not hello.live_match_ids:
                raise withdrawn()
            hello.match_limit = 0
        hello.version, hello.concurrency, hello.unrated = seat.job.version, 1, False

    def unwelcome(self) -> Iterator[tuple[Connection, Refused]]:
        """Yield each author's connection that would no longer be let in."""
        if self._ladder.takes_submissions:
            for connection in self._lobby.connections.values():
                caller = connection.caller
                if not caller.assignment and (refusal := self._refusal(caller)):
                    yield connection, refusal

    def _refusal(self, caller: Caller) -> Refused | None:
        if caller.is_author and self._ladder.bots == "submitted":
            return Forbidden(f"ladder {self._name} takes only submitted bots: use `sixgun submit`")
        if self._sandboxes.is_submitted(caller.bot):
            return Forbidden(
                f"{caller.bot} is submitted to ladder {self._name}: connect as another bot, "
                "or first run `sixgun submissions withdraw`"
            )
        return None
