"""Brings a ladder's live matches back from its journal, for a new host."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import structlog

from sixgun.engine import resume
from sixgun.errors import NewerRules
from sixgun.v1.log_pb2 import Header
from sixgun.v1.match_pb2 import MatchSummary
from sixgun_server.callers import Caller
from sixgun_server.hosting.match_index import MatchIndex
from sixgun_server.hosting.play import recovery
from sixgun_server.hosting.play.live_match import LiveMatch, MatchContext, Outcome
from sixgun_server.logging_setup import where_raised
from sixgun_server.store.db.database import Database
from sixgun_server.store.matches import archive, journal
from sixgun_server.store.matches.journal_pieces import JournalEntry
from sixgun_server.times import wall_ms

log = structlog.get_logger()


class Stored(NamedTuple):
    """Where a ladder's last host left off."""

    entries: list[JournalEntry]
    last_row: int
    last_number: int


async def read_stored(db: Database, ladder: str) -> Stored:
    return Stored(
        await db.read(journal.load, ladder),
        await db.read(journal.last_row, ladder),
        await db.read(archive.last_number, ladder),
    )


@dataclass(frozen=True, slots=True)
class Restorer:
    _context: MatchContext
    _matches: MatchIndex[LiveMatch]
    _on_recovered: Callable[[Header], None]
    _on_stored: Callable[[MatchSummary], None]
    _follow: Callable[[LiveMatch, Outcome], object]

    async def restore(self, entries: list[JournalEntry]) -> None:
        """Replay each match. One that does not replay is voided alone."""
        for entry in entries:
            self._restore(entry)
            await asyncio.sleep(0)

    def void_house_matches(self) -> None:
        """Void the matches of a past season that need house bots, which it no longer has."""
        for match in list(self._matches.by_id.values()):
            if any(Caller(player.owner).is_house for player in match.header.players):
                reason = "its ladder was removed, and its house bots with it"
                self._follow(match, match.void(reason))

    def excuse_all(self) -> None:
        """Allow for bots that are stuck on the ladder's last node, whose loss a proxy can hide."""
        for match in self._matches.by_id.values():
            for bot in match.bots:
                self._context.grace.excuse(bot)

    def start_clocks(self) -> None:
        """Start the restored matches' clocks, with time for their bots to come back."""
        matches = self._matches.by_id.values()
        self._context.grace.grant_to_all()
        for match in matches:
            match.restart_clocks()
        self._context.presence.expect(each for match in matches for each in match.header.players)

    def _restore(self, entry: JournalEntry) -> None:
        commits = self._context.commits
        try:
            referee = resume(bytes(entry.log), entry.secret)
        except NewerRules as error:
            # It stays in the journal, for a newer server to resume it from.
            log.warning("not hosting a match of newer rules", match=entry.match_id, why=str(error))
        except Exception as error:
            cause = where_raised(error)
            log.error("voiding an unreplayable match", match=entry.match_id, error=cause)
            finished = recovery.voided(entry, commits.ladder, commits.next_number(), wall_ms())
            commits.archive(finished)
            commits.after_commit(self._on_stored, finished.summary)
        else:
            self._matches.add(entry.match_id, LiveMatch(self._context, referee, entry))
            self._on_recovered(referee.header)
