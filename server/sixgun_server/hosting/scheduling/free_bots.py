"""The connected bots that may have room for a match, and what each was told of its wait."""

from sixgun.v1.play_service_pb2 import Waiting
from sixgun_server.hosting import messages
from sixgun_server.hosting.clock import PlayClock
from sixgun_server.hosting.connections.lobby import Lobby
from sixgun_server.hosting.scheduling.availability import Availability
from sixgun_server.hosting.scheduling.bookings import Bookings
from sixgun_server.store.ladders.ladders import LadderState

QUIET_S = 2.0
"""A wait for an opponent that is shorter than this is not worth a message."""


class FreeBots:
    """The other connected bots need no look until one of their matches or offers ends."""

    def __init__(
        self,
        seats: int,
        clock: PlayClock,
        lobby: Lobby,
        availability: Availability,
        bookings: Bookings,
    ) -> None:
        self.since: dict[str, float] = {}
        self._seats = seats
        self._clock = clock
        self._lobby = lobby
        self._availability = availability
        self._bookings = bookings
        self._reason_sent: dict[str, int] = {}

    def add(self, bot: str) -> None:
        """Start the bot's wait afresh."""
        self.since[bot] = self._clock.now()
        self._reason_sent.pop(bot, None)

    def remove(self, bot: str) -> None:
        self.since.pop(bot, None)
        self._reason_sent.pop(bot, None)

    def drop_full(self) -> None:
        connections, room = self._lobby.connections, self._availability.room
        for bot in [bot for bot in self.since if room(connections[bot]) <= 0]:
            self.remove(bot)

    def count_without_opponent(self) -> int:
        return sum(reason == Waiting.REASON_NO_OPPONENT for reason in self._reason_sent.values())

    def explain_waits(self, state: LadderState, now_ms: int) -> None:
        """Tell each author's bot that has room why it gets no match, when that reason changes."""
        now, availability = self._clock.now(), self._availability
        for bot, since in self.since.items():
            connection = self._lobby.connections[bot]
            if not connection.caller.is_author or availability.room(connection) <= 0:
                continue
            why = availability.why_held_back(connection, state, now_ms)
            is_idle = now > since + QUIET_S and not self._bookings.of(bot)
            if not why and is_idle and self._lobby.takes_ladder_matches(connection):
                detail = f"no opponent is free: a match here needs bots of {self._seats} owners"
                why = Waiting.REASON_NO_OPPONENT, detail
            if why and why[0] != self._reason_sent.get(bot):
                self._reason_sent[bot] = why[0]
                connection.send(messages.message(waiting=Waiting(reason=why[0], detail=why[1])))
