"""The tournaments of a hosted ladder. All of it is reloaded from the database after a restart."""

import asyncio
from collections.abc import Callable, Iterator, Sequence

from sixgun.v1.match_pb2 import MatchSummary
from sixgun_server.store.db.database import Database
from sixgun_server.store.ladders import tournaments as store
from sixgun_server.times import wall_ms

Pairing = tuple[str, tuple[str, ...]]
"""A tournament's name, and bots in seat order."""


class Tournaments:
    def __init__(self, db: Database, ladder_name: str) -> None:
        self._db, self._ladder = db, ladder_name
        self._running: dict[str, store.Scheduled] = {}
        self._loaded_through = 0
        self._loading = asyncio.Lock()
        self._ended_meanwhile: list[MatchSummary] = []

    async def refresh(self) -> None:
        async with self._loading:
            self._ended_meanwhile.clear()
            loaded = await self._db.read(store.schedules, self._ladder, wall_ms())
            self._running, self._loaded_through = loaded
            for summary in self._ended_meanwhile:
                self._record(summary)

    def due(
        self, room: Callable[[str], int | None], underway: Sequence[Pairing], now_ms: int
    ) -> Iterator[Pairing]:
        """The matches to offer or to keep a seat for, beside those that are offered or live.

        `room` says how many more matches a bot can take, or None if it is not there to play.
        """
        for name, running in self._running.items():
            if running.opens_ms <= now_ms < running.closes_ms:
                rooms = {bot: n for bot in running.schedule.bots if (n := room(bot)) is not None}
                busy = (bots for tournament, bots in underway if tournament == name)
                for bots in running.schedule.due(rooms, busy):
                    yield name, bots

    def terms(self, name: str) -> store.Scheduled:
        return self._running[name]

    def entered(self, bot: str, now_ms: int) -> str | None:
        """A tournament that the bot has entered, and that has yet to close."""
        for name, running in self._running.items():
            if now_ms < running.closes_ms and bot in running.schedule.bots:
                return name
        return None

    def ended(self, summary: MatchSummary) -> None:
        """Call this once the match is committed. A void match is left to be played again."""
        if summary.tournament and not summary.result.voided:
            self._record(summary)
            if self._loading.locked():
                self._ended_meanwhile.append(summary)

    def _record(self, summary: MatchSummary) -> None:
        running = self._running.get(summary.tournament)
        if running and summary.number > self._loaded_through:
            running.schedule.record(summary.players[0].bot, summary.players[1].bot)
