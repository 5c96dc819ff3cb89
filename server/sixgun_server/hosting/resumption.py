"""Bringing a bot's new stream up to date with its live matches and the endings that it missed."""

import asyncio
from collections.abc import Callable, Iterable

import structlog

from sixgun.v1.match_pb2 import MatchSummary
from sixgun.v1.play_service_pb2 import Lapse
from sixgun_server.access.rate_limit import RateLimit
from sixgun_server.errors import Refused
from sixgun_server.hosting import messages
from sixgun_server.hosting.clock import PlayClock
from sixgun_server.hosting.commit import CommitBuffer
from sixgun_server.hosting.connections.connection import Connection
from sixgun_server.hosting.play import recovery
from sixgun_server.hosting.restoring import HostedMatches, Restorer
from sixgun_server.logging_setup import where_raised
from sixgun_server.store.db.database import Database
from sixgun_server.store.matches import history

log = structlog.get_logger()

_RESUMED_AT_ONCE = 64

# A few times what it costs to resume a live match, and to replay a finished one.
MS_PER_MATCH = 0.5
MS_PER_DECISION = 0.2


class Resumer:
    def __init__(
        self,
        matches: HostedMatches,
        restorer: Restorer,
        commits: CommitBuffer,
        db: Database,
        clock: PlayClock,
    ) -> None:
        self._matches = matches
        self._restorer = restorer
        self._commits = commits
        self._db = db
        self._clock = clock
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._missed: dict[str, list[str]] = {}
        """The ended matches that each resuming bot has yet to hear of."""
        self._work_ms = RateLimit(per_second=1000, burst=4000, clock=clock.now)

    def start(
        self, connection: Connection, claimed: Iterable[str], done: Callable[[], None]
    ) -> None:
        """`claimed` has the ids of the matches that the bot believes to be live."""
        live = self._matches.of(connection.caller.bot)
        missed = [match_id for match_id in dict.fromkeys(claimed) if match_id not in live]
        self._missed[connection.caller.bot] = missed
        resuming = self._resume(connection, list(live), missed, done)
        self._tasks[connection.caller.bot] = asyncio.create_task(resuming)

    def add_missed(self, bot: str, match_id: str) -> None:
        """Tell a resuming bot of a match that has ended before it could be resumed."""
        if bot in self._missed:
            self._missed[bot].append(match_id)

    def is_resuming(self, bot: str) -> bool:
        return bot in self._tasks

    def cancel(self, bot: str) -> None:
        if task := self._tasks.pop(bot, None):
            del self._missed[bot]
            task.cancel()

    async def _resume(
        self, connection: Connection, live: list[str], missed: list[str], done: Callable[[], None]
    ) -> None:
        """Send a little at a time, so that a bot with many matches does not overflow its outbox."""
        bot, link = connection.caller.bot, connection.link
        try:
            if live:
                await self._throttle(bot, len(live) * MS_PER_MATCH)
            for at in range(0, len(live), _RESUMED_AT_ONCE):
                await self._restorer.replay(some := live[at : at + _RESUMED_AT_ONCE])
                for match_id in some:
                    if match := self._restorer.live(match_id):
                        match.resume(connection)
                await self._commits.wait_committed()
                await link.wait_until_drained()
            for match_id in missed:
                link.put(await self._missed_ending(bot, match_id))
                await link.wait_until_drained()
        except Refused as error:
            link.close(error)
        except Exception as error:
            log.error("resuming failed", bot=bot, error=where_raised(error))
            link.close(Refused("the server failed; its log says where"))
        if not link.closed:
            del self._tasks[bot], self._missed[bot]
            done()

    async def _missed_ending(self, bot: str, match_id: str) -> bytes:
        await self._commits.wait_committed()
        ended = await self._db.read(history.summary, match_id) or MatchSummary()
        if not any(player.bot == bot for player in ended.players):
            return messages.message(lapse=Lapse(match_id=match_id))
        await self._throttle(bot, ended.decisions * MS_PER_DECISION)
        return await self._db.read(recovery.missed_ending, match_id, bot)

    async def _throttle(self, bot: str, cost_ms: float) -> None:
        """Make a bot that reconnects again and again wait, rather than keep the server busy."""
        if wait_s := self._work_ms.wait_s(bot):
            await self._clock.sleep(wait_s)
        self._work_ms.spend(bot, cost_ms)
