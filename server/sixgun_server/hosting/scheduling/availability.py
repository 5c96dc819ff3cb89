"""How many more matches a connected bot can take, and why it is getting none. It writes nothing."""

from dataclasses import dataclass
from math import ceil, inf

from sixgun.v1.play_service_pb2 import Waiting
from sixgun_server.callers import Caller
from sixgun_server.config import Limits
from sixgun_server.hosting.clock import PlayClock
from sixgun_server.hosting.connections.connection import Connection
from sixgun_server.hosting.connections.presence import Presence
from sixgun_server.hosting.match_index import MatchIndex
from sixgun_server.hosting.scheduling.bookings import Bookings
from sixgun_server.hosting.scheduling.hourly_cap import HourlyCap
from sixgun_server.hosting.scheduling.offers import OpenOffer
from sixgun_server.hosting.scheduling.strikes import STRIKES_TO_SUSPEND, Strikes
from sixgun_server.store.ladders.ladders import LadderState

Reason = tuple["Waiting.Reason.ValueType", str]


@dataclass(frozen=True, slots=True)
class Availability:
    _limits: Limits
    _clock: PlayClock
    _bookings: Bookings
    _offers: MatchIndex[OpenOffer]
    _strikes: Strikes
    _hourly_cap: HourlyCap
    _presence: Presence

    def room(self, connection: Connection) -> int:
        """Count the matches that the bot itself has asked for and not been offered."""
        bot = connection.caller.bot
        seats = connection.concurrency - len(self._bookings.of(bot))
        return int(min(seats, connection.matches_wanted - len(self._offers.of(bot))))

    def owner_room(self, caller: Caller) -> float:
        if caller.is_house:
            return inf
        return self._limits.live_matches_per_owner - self._bookings.seats_of(caller.owner)

    def hour_room(self, bot: str, now_ms: int) -> float:
        return self._hourly_cap.room(bot, now_ms) - len(self._offers.of(bot))

    def suspension_left_s(self, connection: Connection) -> float:
        bot, now = connection.caller.bot, self._clock.now()
        return self._strikes.suspension_left_s(bot, connection.version, now)

    def may_play(self, caller: Caller, version: str, now_ms: int) -> bool:
        """Whether no rule or limit keeps a version out of ladder matches, connected or not."""
        if self._strikes.suspension_left_s(caller.bot, version, self._clock.now()):
            return False
        return min(self.owner_room(caller), self.hour_room(caller.bot, now_ms)) >= 1

    def is_on_pace(self, bot: str, now_ms: int) -> bool:
        return self._hourly_cap.is_on_pace(bot, now_ms)

    def why_absent(self, bot: str, connection: Connection | None) -> str | None:
        """Say why a challenge or a tournament should not wait for a connected bot."""
        if connection and connection.caller.assignment:
            return f"{bot} is a submitted bot"
        if connection is None or not (connection.concurrency and connection.matches_wanted):
            return f"{bot} is not connected, or takes no more matches"
        return f"{bot} is suspended" if self.suspension_left_s(connection) else None

    def is_quiet(self, bot: str) -> bool:
        """Whether an offer would only waste its rivals' time, as things stand."""
        return self._presence.is_silent(bot) or self._has_stopped_accepting(bot)

    def _has_stopped_accepting(self, bot: str) -> bool:
        return self._strikes.is_absent(bot, self._presence.quiet_since(bot), self._clock.now())

    def why_held_back(
        self, connection: Connection, state: LadderState, now_ms: int
    ) -> Reason | None:
        """Name the rule or limit that keeps a bot out of ladder matches, if there is one."""
        caller = connection.caller
        if left_s := self.suspension_left_s(connection):
            return Waiting.REASON_SUSPENDED, (
                f"suspended for ignoring offers or timing out, {STRIKES_TO_SUSPEND} times in a "
                f"row; to return, connect a new version, or wait {ceil(left_s / 60)} min"
            )
        if self._has_stopped_accepting(caller.bot):
            return Waiting.REASON_NOT_ANSWERING, (
                "the bot has stopped answering offers, so it gets one a minute until it is heard"
            )
        if state.past_season:
            return (
                Waiting.REASON_LADDER_CLOSED,
                "this ladder is a past season, and has no more matches",
            )
        if state.paused:
            return Waiting.REASON_LADDER_PAUSED, "the operator has paused this ladder"
        if state.is_closed(now_ms):
            return Waiting.REASON_LADDER_CLOSED, (
                "this ladder has closed, and its standings are final"
            )
        capped = self.hour_room(caller.bot, now_ms) < 1
        if capped and (wait_ms := self._hourly_cap.wait_ms(caller.bot, now_ms)):
            return Waiting.REASON_HOURLY_CAP, (
                f"reached the ladder's limit of {self._hourly_cap.per_hour} matches an hour; "
                f"the next can start in {ceil(wait_ms / 1000)} s"
            )
        if self.owner_room(caller) < 1:
            most = self._limits.live_matches_per_owner
            return Waiting.REASON_OWNER_LIMIT, (
                f"your bots have reached the limit of {most} live matches for one owner"
            )
        return None
