"""Tracks when each bot was last heard, and gives grace to those that an outage has cut off.

Silence never closes a stream: a bot may be thinking, or may send no heartbeats at all.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from sixgun.v1.log_pb2 import Player
from sixgun_server.callers import Caller
from sixgun_server.hosting.clock import PlayClock
from sixgun_server.hosting.grace import Grace
from sixgun_server.hosting.outages import LONGEST_OUTAGE_S, Outages

HEARTBEAT_S = 2.0
SILENT_S = HEARTBEAT_S + 1.5
"""A stream that sends heartbeats is silent after this long without a message."""
DOUBT_S = SILENT_S + HEARTBEAT_S + 0.5
"""By then, the other streams that died with a silent one have been found silent too."""


@dataclass(slots=True)
class _Stream:
    caller: Caller
    heard_at: float
    has_spoken: bool = False
    """It has sent something since its Hello."""
    has_heartbeat: bool = False
    is_silent: bool = False


class Presence:
    def __init__(self, ladder: str, clock: PlayClock, grace: Grace, outages: Outages) -> None:
        self._ladder = ladder
        self._clock = clock
        self._grace = grace
        self._outages = outages
        self._streams: dict[str, _Stream] = {}

    def connected(self, caller: Caller) -> None:
        self._streams[caller.bot] = _Stream(
            caller, self._clock.now(), has_heartbeat=bool(caller.assignment)
        )
        self._returned(caller)

    def expect(self, players: Iterable[Player]) -> None:
        """Count the bots of recovered matches as lost together, since the proxy may be down too."""
        now = self._clock.now()
        owners = {
            (self._ladder, player.bot): player.owner
            for player in players
            if Caller(player.owner).is_author and not player.submitted
        }
        for key, owner in owners.items():
            self._outages.add_stream(key, owner)
        for key in owners:
            self._outages.lose_stream(key, now, now, is_silent=False)

    def heard(self, bot: str, *, heartbeat: bool) -> None:
        stream = self._streams[bot]
        stream.heard_at, stream.has_spoken = self._clock.now(), True
        stream.has_heartbeat |= heartbeat
        if stream.is_silent:
            stream.is_silent = False
            self._returned(stream.caller)
        elif not heartbeat:
            # After a stall, a heartbeat may be an old one, from a stream that its bot has left.
            self._grace.end(bot)

    def disconnected(self, bot: str, *, is_lost: bool) -> None:
        stream, key = self._streams.pop(bot), (self._ladder, bot)
        if is_lost:
            self._outages.lose_stream(key, self._clock.now(), stream.heard_at, is_silent=False)
        else:
            self._outages.remove_stream(key)

    def check(self) -> None:
        """Find the streams that have gone silent, and renew the grace of the bots in an outage."""
        now = self._clock.now()
        for bot, stream in self._streams.items():
            if stream.has_heartbeat and not stream.is_silent and now > stream.heard_at + SILENT_S:
                stream.is_silent = True
                self._outages.lose_stream((self._ladder, bot), now, stream.heard_at, is_silent=True)
        for outage in self._outages.current(now):
            cut_off = (*outage.away, *outage.earlier)
            bots = [bot for ladder, bot in cut_off if ladder == self._ladder]
            if outage.is_silent:
                bots += self._unheard_without_heartbeats(outage.began)
            help_bot = self._grace.grant
            if now > outage.began + LONGEST_OUTAGE_S:
                help_bot = self._grace.excuse
            for bot in bots:
                help_bot(bot)

    def is_silent(self, bot: str) -> bool:
        return self._streams[bot].is_silent

    def quiet_since(self, bot: str) -> float | None:
        """Return when the bot was last heard, or None if it has sent nothing but its Hello."""
        stream = self._streams.get(bot)
        return stream.heard_at if stream is not None and stream.has_spoken else None

    def may_be_cut_off(self, bot: str, since: float, deadline: float) -> bool:
        """Whether it has been unheard since then, and an outage may yet prove to be the cause."""
        stream = self._streams.get(bot)
        if stream is None or not stream.has_heartbeat:
            return False
        if stream.caller.assignment:
            # Only a worker that is heard after the deadline shows that its bot was the slow one.
            return stream.heard_at < deadline
        return self._clock.now() - DOUBT_S < stream.heard_at < since

    def _returned(self, caller: Caller) -> None:
        self._grace.end(caller.bot)
        if caller.is_author and not caller.assignment:
            self._outages.add_stream((self._ladder, caller.bot), caller.owner)

    def _unheard_without_heartbeats(self, since: float) -> list[str]:
        return [
            bot
            for bot, stream in self._streams.items()
            if stream.caller.is_author and not stream.has_heartbeat and stream.heard_at < since
        ]
