"""The ladder's own matches among connected bots."""

from collections.abc import Callable
from random import Random

from sixgun.v1.log_pb2 import Header
from sixgun.v1.match_pb2 import MatchSummary
from sixgun_server.config import LadderConfig
from sixgun_server.hosting.clock import PlayClock
from sixgun_server.hosting.connections.lobby import Lobby
from sixgun_server.hosting.scheduling.availability import Availability
from sixgun_server.hosting.scheduling.bookings import Fixture
from sixgun_server.hosting.scheduling.matchmaking import Candidate, Matchmaker
from sixgun_server.hosting.scheduling.offers import OpenOffer
from sixgun_server.hosting.scheduling.seat_time import SeatTime
from sixgun_server.hosting.scheduling.sources.source import Round, Source


class ConnectedTables(Source):
    name = "connected"

    def __init__(
        self,
        ladder: LadderConfig,
        clock: PlayClock,
        lobby: Lobby,
        availability: Availability,
        seat_time: SeatTime,
        estimate: Callable[[str, str], tuple[float, float]],
    ) -> None:
        self._ladder = ladder
        self._clock = clock
        self._lobby = lobby
        self._availability = availability
        self._seat_time = seat_time
        self._estimate = estimate
        self._matchmaker = Matchmaker(ladder.seats, Random())

    def propose(self, turn: Round) -> None:
        if turn.is_closed:
            return
        ladder, lobby = self._ladder, self._lobby
        free = [it for bot in turn.free_since if (it := self._candidate(bot, turn))]
        for bots in self._matchmaker.propose(free, turn.house_tables, len(lobby.author_seats)):
            players = tuple(lobby.connections[bot].caller for bot in bots)
            fixture = Fixture(players, ladder.game_options, ladder.time_control, ladder.rated)
            if offer := turn.offer(fixture):
                self._seat_time.add(offer.match_id, [each.owner for each in players], turn.now)

    def lapsed(self, offer: OpenOffer, *, failed: bool) -> None:
        self._seat_time.add_delays(offer.match_id, offer.delays_s(self._clock.now()))
        self._seat_time.remove(offer.match_id, self._clock.now())

    def started(self, offer: OpenOffer, header: Header) -> None:
        self._seat_time.add_delays(offer.match_id, offer.delays_s(self._clock.now()))

    def ended(self, summary: MatchSummary, thinking_s: list[float]) -> None:
        self._seat_time.add_delays(summary.match_id, thinking_s)
        self._seat_time.remove(summary.match_id, self._clock.now())

    def _candidate(self, bot: str, turn: Round) -> Candidate | None:
        connection, availability = self._lobby.connections[bot], self._availability
        if not self._lobby.takes_ladder_matches(connection) or availability.is_quiet(bot):
            return None
        caller = connection.caller
        room = min(
            availability.room(connection),
            availability.owner_room(caller),
            availability.hour_room(bot, turn.now_ms),
        )
        room -= turn.is_held(bot)
        if room <= 0 or availability.suspension_left_s(connection):
            return None
        return Candidate(
            bot,
            caller.owner,
            caller.is_house,
            int(room),
            turn.now - turn.free_since[bot],
            *self._estimate(bot, connection.version),
            self._seat_time.weight(caller.owner),
            self._seat_time.spare(caller.owner, turn.now),
        )
