"""Ladders: their terms and standings, and joining their play."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable
from contextlib import aclosing
from itertools import cycle, islice
from typing import Any, TypeVar

from sixgun.v1.ladder_service_pb2 import BotStanding, HeadToHead, Ladder, Leaderboard, RatingPoint
from sixgun.v1.match_pb2 import Challenge, MatchSummary
from sixgun.v1.play_service_pb2 import Hello
from sixgun_server import names
from sixgun_server.access import roles
from sixgun_server.access.authenticator import Authenticator
from sixgun_server.callers import Caller
from sixgun_server.config import Config, LadderConfig
from sixgun_server.errors import Refused
from sixgun_server.hosting.api import Link
from sixgun_server.hosting.ownership import Ownership
from sixgun_server.store.accounts import accounts
from sixgun_server.store.db.database import Database
from sixgun_server.store.ladders import catalogue, standings
from sixgun_server.store.matches.stored_names import as_stored
from sixgun_server.times import wall_ms

T = TypeVar("T")


class LadderService:
    def __init__(
        self, config: Config, db: Database, auth: Authenticator, ownership: Ownership
    ) -> None:
        self._config = config
        self._db = db
        self._auth = auth
        self._ownership = ownership

    def settings(self, ladder: str) -> LadderConfig:
        """Return a ladder's configuration, or raise NotFound."""
        return catalogue.configured(self._config, ladder)

    async def all(self) -> list[Ladder]:
        return await self._db.read(catalogue.all_ladders, self._config, wall_ms())

    async def get(self, ladder: str) -> Ladder:
        return await self._db.read(catalogue.ladder, self._config, ladder, wall_ms())

    async def leaderboard(self, ladder: str) -> Leaderboard:
        self.settings(ladder)
        return await self._db.read(standings.leaderboard, ladder)

    async def bot(self, ladder: str, bot: str) -> BotStanding:
        self.settings(ladder)
        return await self._db.read(standings.bot_standing, ladder, await self._as_stored(bot))

    async def head_to_head(self, ladder: str, bot: str, version: str) -> list[HeadToHead]:
        self.settings(ladder)
        bot = await self._as_stored(bot)
        return await self._db.read(standings.head_to_head, ladder, bot, version)

    async def rating_history(self, ladder: str, bot: str) -> list[RatingPoint]:
        self.settings(ladder)
        return await self._db.read(standings.rating_history, ladder, await self._as_stored(bot))

    async def connect(self, caller: Caller, hello: Hello) -> Link:
        """Record the bot's version, and open its stream on the ladder that it names."""
        ladder = self._ownership.ladder(hello.ladder)
        if not (caller.is_house or caller.is_visitor or caller.assignment):
            await self._record_version(caller.bot, hello.version)
        return await ladder.connect(caller, hello)

    async def challenge(
        self, caller: Caller, challenge: Challenge
    ) -> AsyncGenerator[MatchSummary, None]:
        """Yield each match as it starts and as it ends, for as long as the caller's token works."""
        roles.OWNER_OR_BOT.require(caller)
        ladder = self._ownership.ladder(challenge.ladder)
        revoked: asyncio.Future[Refused] = asyncio.get_running_loop().create_future()
        with self._auth.watch(caller, revoked.set_result):
            async with aclosing(ladder.challenge(caller, challenge)) as matches:
                while match := await _unless(revoked, anext(matches, None)):
                    yield match

    async def _as_stored(self, bot: str) -> str:
        """Return a bot's name as it is stored. It may have been typed in any letter case."""
        return await self._db.read(as_stored, "bot", bot) if bot.isprintable() else bot

    async def _record_version(self, bot: str, version: str) -> None:
        names.check_version(version)
        if not await self._db.read(accounts.has_version, bot, version):
            most = self._config.limits.versions_per_hour
            await self._db.write(accounts.add_version, bot, version, most, wall_ms())


def house_bots(ladder: LadderConfig, exhibition: bool = False) -> dict[str, str]:
    """Map each house bot's name on a ladder to the registered bot that plays under it.

    A bot takes one seat at a table, so numbered copies make up the number that a table needs.
    """
    kinds = ladder.house_bots
    needed = max(len(kinds), ladder.seats if exhibition else ladder.seats - 1)
    return {
        kind if at < len(kinds) else f"{kind}-{at // len(kinds) + 1}": kind
        for at, kind in enumerate(islice(cycle(kinds), needed))
    }


async def _unless(revoked: asyncio.Future[Refused], work: Awaitable[T]) -> T:
    task = asyncio.ensure_future(work)
    try:
        either: list[asyncio.Future[Any]] = [task, revoked]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
    if revoked.done():
        raise revoked.result()
    return task.result()
