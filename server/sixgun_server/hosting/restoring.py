"""Brings a ladder's live matches back from its journal, for a new host."""

import asyncio
from collections.abc import Callable, Iterable
from io import BytesIO
from typing import NamedTuple

import structlog

from sixgun.engine import check_rules, unframe
from sixgun.errors import BadLog, NewerRules
from sixgun.v1.log_pb2 import Header
from sixgun_server.hosting.match_index import MatchIndex
from sixgun_server.hosting.play import recovery
from sixgun_server.hosting.play.live_match import LiveMatch, MatchContext
from sixgun_server.hosting.snapshots import Snapshots
from sixgun_server.logging_setup import where_raised
from sixgun_server.store.db.database import Database
from sixgun_server.store.matches import archive, journal
from sixgun_server.store.matches.archive import Finished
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


class DormantMatch:
    """A live match that has yet to be replayed."""

    def __init__(self, header: Header, entry: JournalEntry) -> None:
        self.id, self.header, self.entry = entry.match_id, header, entry
        self.bots = tuple(player.bot for player in header.players)


HostedMatches = MatchIndex[LiveMatch | DormantMatch]


class Restorer:
    """Replays each match when it is first needed, and the rest in the background."""

    def __init__(
        self,
        context: MatchContext,
        matches: HostedMatches,
        snapshots: Snapshots,
        on_recovered: Callable[[Header], None],
        on_voided: Callable[[DormantMatch, Finished], None],
    ) -> None:
        self._context = context
        self._matches = matches
        self._snapshots = snapshots
        self._on_recovered = on_recovered
        self._on_voided = on_voided
        self._replaying = asyncio.Lock()

    def add(self, entries: list[JournalEntry]) -> list[Finished]:
        """List the matches that we can referee. Return those without a sound header, voided."""
        damaged, checked = [], set()
        for entry in entries:
            try:
                header = next(unframe(BytesIO(entry.log)))[0].header
                if header.match_id != entry.match_id:
                    raise BadLog("altered: the header is of another match")
                if (terms := _terms(header)) not in checked:
                    check_rules(header)
                    checked.add(terms)
            except NewerRules as error:
                # It stays in the journal, for a newer server to resume it from.
                why = str(error)
                log.warning("not hosting a match of newer rules", match=entry.match_id, why=why)
            except Exception as error:
                damaged.append(self._void(entry, error))
            else:
                self._matches.add(entry.match_id, DormantMatch(header, entry))
                self._on_recovered(header)
        return damaged

    def excuse_all(self) -> None:
        """Allow for bots that are stuck on the ladder's last node, whose loss a proxy can hide."""
        for match in self._matches.by_id.values():
            for bot in match.bots:
                self._context.grace.excuse(bot)

    def hold_clocks(self) -> None:
        """Let no clock run until `replay_all` ends, and then bots have time to come back."""
        matches = self._matches.by_id
        self._context.grace.grant_to_all()
        self._context.presence.expect(p for each in matches.values() for p in each.header.players)
        if matches:
            self._context.grace.hold()

    def live(self, match_id: str) -> LiveMatch | None:
        """Return a live match, after replaying it if need be. One that does not replay is void."""
        match = self._matches.by_id.get(match_id)
        if not isinstance(match, DormantMatch):
            return match
        try:
            referee = self._snapshots.resume(match.entry)
        except Exception as error:
            self._matches.remove(match_id)
            self._on_voided(match, self._void(match.entry, error))
            return None
        match.entry.snapshot = b""
        replayed = LiveMatch(self._context, referee, match.entry)
        self._matches.add(match_id, replayed)
        replayed.restart_clocks()
        return replayed

    def snapshot(self, entry: JournalEntry) -> bytes:
        """Return the latest snapshot that can be had of a match in the journal, if any."""
        match = self._matches.by_id.get(entry.match_id)
        if isinstance(match, LiveMatch):
            return self._snapshots.take(match.referee, entry)
        return entry.snapshot

    async def replay(self, match_ids: Iterable[str]) -> None:
        """Replay these matches. Callers take turns, so the loop does one at a time."""
        dormant = [each for each in match_ids if self._is_dormant(each)]
        if dormant:
            async with self._replaying:
                for match_id in filter(self._is_dormant, dormant):
                    self.live(match_id)
                    await asyncio.sleep(0)

    async def replay_all(self) -> None:
        for match_id in list(self._matches.by_id):
            await self.replay([match_id])
        if self._context.grace.is_held:
            self._context.grace.release()
            log.info("all matches are back", ladder=self._context.commits.ladder)

    def _is_dormant(self, match_id: str) -> bool:
        return isinstance(self._matches.by_id.get(match_id), DormantMatch)

    def _void(self, entry: JournalEntry, error: Exception) -> Finished:
        log.error("voiding an unreplayable match", match=entry.match_id, error=where_raised(error))
        commits = self._context.commits
        finished = recovery.voided(entry, commits.ladder, commits.next_number(), wall_ms())
        commits.archive(finished)
        return finished


def _terms(header: Header) -> tuple[object, ...]:
    """Return all that `check_rules` reads, which most of a ladder's matches share."""
    options = header.options.SerializeToString()
    return header.format_version, header.game, header.rules_version, options, len(header.players)
