"""A ladder's `matches_per_hour`, which counts a bot's ladder matches and its owner's challenges."""

from collections import deque
from collections.abc import Iterable
from math import ceil, inf

from sixgun.v1.log_pb2 import Header
from sixgun.v1.match_pb2 import MatchSummary
from sixgun_server.callers import Caller
from sixgun_server.store.db.database import Database
from sixgun_server.store.matches import archive
from sixgun_server.times import wall_ms

_HOUR_MS = 3_600_000
_BURST_MS = 30_000
"""How far ahead of its pace a bot may get."""
_KEPT_BACK = 0.1
"""The part of the cap that the pace leaves unused, for new versions and their opponents."""


class HourlyCap:
    def __init__(self, db: Database, ladder: str, per_hour: int) -> None:
        self.per_hour = per_hour
        self._db = db
        self._ladder = ladder
        self._started_ms: dict[str, deque[int]] = {}
        """For each capped bot that has connected, when its counted matches began."""
        self._pace_ms = _HOUR_MS / max(1, per_hour - ceil(per_hour * _KEPT_BACK))
        self._next_ms: dict[str, float] = {}
        """When each submitted bot's next match is due."""

    async def load(self, caller: Caller, live: Iterable[Header]) -> None:
        """Look up a bot's last hour, the first time that it connects to this host."""
        if not self.per_hour or not caller.is_author or caller.bot in self._started_ms:
            return
        matches: dict[str, Header | MatchSummary] = {each.match_id: each for each in live}
        since_ms = wall_ms() - _HOUR_MS
        ended = await self._db.read(archive.ended_since, self._ladder, caller.bot, since_ms)
        matches.update((each.match_id, each) for each in ended)
        counted = (each for each in matches.values() if _counts(each, caller.owner))
        started = deque(sorted(each.start_time.ToMilliseconds() for each in counted))
        if self._started_ms.setdefault(caller.bot, started) is started and caller.assignment:
            for at_ms in started:
                self._keep_pace(caller.bot, at_ms)

    def count(self, header: Header) -> None:
        for player in header.players:
            if player.bot in self._started_ms and _counts(header, player.owner):
                self._started_ms[player.bot].append(header.start_time.ToMilliseconds())
                if player.submitted:
                    self._keep_pace(player.bot, header.start_time.ToMilliseconds())

    def is_on_pace(self, bot: str, now_ms: int) -> bool:
        """Whether a submitted bot may play now, if its matches are to be spread over the hour."""
        if bot not in self._next_ms:
            return True
        # If the wall clock has stepped back, the bot must not wait for it to catch up.
        self._next_ms[bot] = min(self._next_ms[bot], now_ms + _BURST_MS + 3 * self._pace_ms)
        return self._next_ms[bot] <= now_ms + _BURST_MS

    def _keep_pace(self, bot: str, at_ms: int) -> None:
        self._next_ms[bot] = max(self._next_ms.get(bot, at_ms), at_ms) + self._pace_ms

    def room(self, bot: str, now_ms: int) -> float:
        if (started := self._started_ms.get(bot)) is None:
            return inf
        while started and started[0] <= now_ms - _HOUR_MS:
            started.popleft()
        return self.per_hour - len(started)

    def wait_ms(self, bot: str, now_ms: int) -> int:
        """Return the time until the oldest of the bot's matches stops counting, or else 0."""
        started = self._started_ms.get(bot)
        return started[0] + _HOUR_MS - now_ms if started else 0


def _counts(match: Header | MatchSummary, owner: str) -> bool:
    return not match.tournament and match.challenger in ("", owner)
