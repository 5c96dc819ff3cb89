"""Acts on what connected bots send."""

from collections.abc import Callable
from dataclasses import dataclass

from sixgun.v1.play_service_pb2 import Accept, PlayRequest, Refusal
from sixgun_server.errors import Invalid
from sixgun_server.hosting.clock import PlayClock
from sixgun_server.hosting.connections.connection import Connection
from sixgun_server.hosting.connections.lobby import Lobby
from sixgun_server.hosting.connections.presence import Presence
from sixgun_server.hosting.play.live_match import LiveMatch, Outcome
from sixgun_server.hosting.restoring import HostedMatches, Restorer
from sixgun_server.hosting.scheduling.offers import OpenOffer
from sixgun_server.hosting.scheduling.scheduler import Scheduler


@dataclass(frozen=True)
class Router:
    _clock: PlayClock
    _lobby: Lobby
    _presence: Presence
    _scheduler: Scheduler
    _matches: HostedMatches
    _restorer: Restorer
    _on_accepted: Callable[[OpenOffer], None]
    """Called once all of an offer's bots have accepted it."""
    _on_ended: Callable[[LiveMatch], None]
    _on_leave: Callable[[Connection], None]

    def handle(self, connection: Connection, frame: PlayRequest, read_at: float) -> None:
        """Raises Refused if the stream must be closed."""
        bot, link, messages = connection.caller.bot, connection.link, frame.messages[:]
        if not messages:
            self._lobby.count_waste(bot)
        last_kind: str | None = ""
        for message in messages:
            if link.closed:
                return
            kind = message.WhichOneof("kind")
            if kind != last_kind:
                self._presence.heard(bot, heartbeat=kind == "heartbeat")
                last_kind = kind
            outcome = Outcome.IGNORED
            if kind == "answer":
                answer = message.answer
                if match := self._match_of(connection, answer.match_id, answer.turn_id):
                    outcome = match.answer(connection, answer, read_at)
            elif kind == "resign":
                if match := self._match_of(connection, message.resign.match_id, 0):
                    outcome = match.resign(bot)
            elif kind == "accept":
                outcome = self._accept(connection, message.accept)
            elif kind == "leave":
                self._on_leave(connection)
            elif kind == "heartbeat":
                self._lobby.echo_heartbeat(connection)
            elif kind == "hello":
                raise Invalid("a stream has only one hello")
            if outcome is Outcome.IGNORED:
                self._lobby.count_waste(bot)
            elif outcome is Outcome.ENDED:
                assert match is not None
                self._on_ended(match)

    def _match_of(self, connection: Connection, match_id: str, turn_id: int) -> LiveMatch | None:
        is_seated = match_id in self._matches.of(connection.caller.bot)
        if is_seated and (match := self._restorer.live(match_id)):
            return match
        detail = "this bot has no such live match"
        connection.refuse(match_id, turn_id, Refusal.REASON_UNKNOWN_MATCH, detail)
        return None

    def _accept(self, connection: Connection, accept: Accept) -> Outcome:
        bot, match_id = connection.caller.bot, accept.match_id
        offer = self._scheduler.offers.of(bot).get(match_id)
        if offer is None and match_id not in self._matches.of(bot):
            connection.refuse(match_id, 0, Refusal.REASON_UNKNOWN_MATCH, "no such offer is open")
        if offer is None or not offer.accept(connection, accept.nonce, self._clock.now()):
            return Outcome.IGNORED
        if not offer.unanswered():
            self._on_accepted(offer)
        return Outcome.APPLIED
