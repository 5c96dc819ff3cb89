"""A ladder's `matches_per_hour`, which counts a bot's ladder matches and its owner's challenges."""

from collections import deque
from collections.abc import Iterable
from math import inf

from sixgun.v1.log_pb2 import Header
from sixgun.v1.match_pb2 import MatchSummary
from sixgun_server.callers import Caller
from sixgun_server.store.db.database import Database
from sixgun_server.store.matches import archive
from sixgun_server.times import wall_ms

_HOUR_MS = 3_600_000


class HourlyCap:
    def __init__(self, db: Database, ladder: str, per_hour: int) -> None:
        self.per_hour = per_hour
        self._db = db
        self._ladder = ladder
        self._started_ms: dict[str, deque[int]] = {}
        """For each capped bot that has connected, when its counted matches began."""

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
        self._started_ms.setdefault(caller.bot, started)

    def count(self, header: Header) -> None:
        for player in header.players:
            if player.bot in self._started_ms and _counts(header, player.owner):
                self._started_ms[player.bot].append(header.start_time.ToMilliseconds())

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
