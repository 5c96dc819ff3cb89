"""An operator's bulk changes. Each can be a dry run, which counts and changes nothing.

They work in short transactions, so play goes on, and one that is interrupted can be run again.
Like `admin`, this is reached only with an admin token.
"""

import asyncio
from collections.abc import AsyncGenerator

import structlog

from sixgun.v1 import admin_service_pb2 as pb
from sixgun_server import names
from sixgun_server.config import Config
from sixgun_server.errors import Invalid
from sixgun_server.hosting.ownership import Ownership
from sixgun_server.services.refresh import POLL_S, Refresher
from sixgun_server.store.accounts import sanctions
from sixgun_server.store.db.database import Database
from sixgun_server.store.ladders import catalogue
from sixgun_server.store.maintenance import erasing, pruning
from sixgun_server.store.matches import history
from sixgun_server.times import wall_ms

_VOIDS_AT_ONCE = 50
_LIVE_MATCHES = 10_000

log = structlog.get_logger()


class HousekeepingService:
    def __init__(
        self, config: Config, db: Database, refresher: Refresher, ownership: Ownership
    ) -> None:
        self._config = config
        self._db = db
        self._refresher = refresher
        self._ownership = ownership

    async def void_range(
        self, ladder: str, since_ms: int, until_ms: int, reason: str, dry_run: bool
    ) -> AsyncGenerator[list[str], None]:
        """Void the matches that ended in a span of time, and yield their ids in batches."""
        reason = names.void_reason(reason)
        if since_ms >= until_ms:
            raise Invalid("the range must end after it begins")
        if ladder:
            catalogue.configured(self._config, ladder)
        # A range that ends in the future must not chase the matches that end meanwhile.
        until_ms = min(until_ms, wall_ms() + 1)
        wanted = history.Filter(ladder=ladder, voided=False, since_ms=since_ms, until_ms=until_ms)
        after = None
        while True:
            found, after = await self._db.read(history.list_matches, wanted, after, _VOIDS_AT_ONCE)
            ids = [match.match_id for match in found]
            if ids and not dry_run:
                ids = await self._db.write(sanctions.void_all, ids, reason)
                log.info("matches voided", matches=ids, reason=reason)
            yield ids
            if after is None:
                break
        await self._refresher.refresh()

    async def prune(
        self, ladder: str, before_ms: int, notes_only: bool, dry_run: bool
    ) -> AsyncGenerator[pb.PruneResponse, None]:
        """Delete the logs and notes of old matches, and yield what each batch held."""
        if before_ms > wall_ms():
            raise Invalid("that time is in the future: prune only what is old")
        if ladder:
            catalogue.configured(self._config, ladder)
        for name in [ladder] if ladder else self._config.ladders:
            after, through = 0, await self._db.read(pruning.last_before, name, before_ms)
            while batch := await self._db.read(pruning.next_batch, name, after, through):
                after = batch[-1].number
                noted = [each.notes_bytes for each in batch if each.notes_bytes]
                found = pb.PruneResponse(ladder=name, notes=len(noted), bytes=sum(noted))
                if not notes_only:
                    found.logs = len(batch)
                    found.bytes += sum(each.log_bytes for each in batch)
                if not dry_run and found.logs:
                    await self._db.write(pruning.delete_logs, name, batch)
                elif not dry_run and found.notes:
                    await self._db.write(pruning.delete_notes, batch)
                yield found
            if after and not dry_run:
                log.info("pruned", ladder=name, through=after, notes_only=notes_only)
        await self._refresher.refresh()

    async def erase_owner(
        self, name: str, dry_run: bool
    ) -> AsyncGenerator[pb.EraseOwnerResponse, None]:
        """Delete an owner's account and notes, and put pseudonyms in its results."""
        found = await self._db.read(erasing.survey, name)
        if not dry_run:
            await self._refresher.write(erasing.begin, found.owner)
            if self._db.shared:
                # The other nodes stop seating its bots once they have polled.
                await asyncio.sleep(3 * POLL_S)
        found.live_matches = await self._stop_live_matches(found, dry_run)
        if not dry_run:
            while await self._db.write(erasing.erase_from_matches, found.owner):
                yield found
            found.pseudonym = await self._refresher.write(erasing.finish, found.owner)
            log.info("owner erased", pseudonym=found.pseudonym)
        yield found

    async def _stop_live_matches(self, found: pb.EraseOwnerResponse, dry_run: bool) -> int:
        """Void the live matches of an owner's bots, and return how many there were."""
        reason, seen = "a player's account was erased", set[str]()
        for ladder in map(self._ownership.ladder, self._ownership.ladders):
            for bot in found.bots:
                for match in await ladder.live_matches(bot, _LIVE_MATCHES):
                    seen.add(match.match_id)
                    if not dry_run and await ladder.void(match.match_id, reason):
                        await self._db.write(sanctions.void, match.match_id, reason, stopped=True)
        return len(seen)
