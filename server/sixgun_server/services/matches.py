"""Finding, following and downloading matches, live or finished.

A live match is reached only through its ladder's host, which decides who sees what.
"""

import asyncio
import re
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager, suppress

from sixgun import games
from sixgun.v1 import match_service_pb2 as pb
from sixgun.v1.game_pb2 import GameEvent
from sixgun.v1.log_pb2 import Note
from sixgun.v1.match_pb2 import LiveUpdate, MatchSummary
from sixgun_server.access import roles
from sixgun_server.callers import Caller
from sixgun_server.config import Config
from sixgun_server.errors import Invalid, NotFound, NotNow, OverLimit, Unavailable
from sixgun_server.hosting.ownership import Ownership
from sixgun_server.services.match_filter import (
    check_text,
    parse_filter,
    read_unrated,
    with_stored_names,
)
from sixgun_server.services.paging import page_size, page_token, read_token
from sixgun_server.services.refresh import Refresher
from sixgun_server.store.db.database import Database
from sixgun_server.store.ladders import catalogue
from sixgun_server.store.matches import archive, events, history
from sixgun_server.store.matches.unrated import Unrated

_SHORT_ID = re.compile("[0-9a-f]{1,15}")
_LIVE_MATCHES = 10_000
"""The most that are listed for one ladder."""


class MatchService:
    def __init__(
        self, config: Config, db: Database, ownership: Ownership, refresher: Refresher
    ) -> None:
        self._config = config
        self._db = db
        self._ownership = ownership
        self._refresher = refresher
        self._unrated_at: tuple[int, Unrated] | None = None
        self._spectators = 0

    async def search(self, query: pb.ListMatchesRequest) -> pb.ListMatchesResponse:
        """Return a page of the matches that pass the query's filters, newest first."""
        wanted = parse_filter(query, await self._unrated())
        if wanted.bot or wanted.opponent or wanted.owner or wanted.tournament:
            wanted = await self._db.read(with_stored_names, wanted)
        size, token = page_size(query.page_size, self._config.limits), query.page_token
        if wanted.ladder and wanted.ladder not in self._config.ladders:
            await self._last_number(wanted.ladder)
        if query.live:
            return await self._list_live(wanted, token, size)
        after = history.Cursor(*read_token(token, int, str, int)) if token else None
        found, after = await self._db.read(history.list_matches, wanted, after, size)
        return pb.ListMatchesResponse(
            matches=map(wanted.unrated.correct, found),
            next_page_token=page_token(*after) if after else "",
        )

    async def newest_live(self, ladder: str, bot: str, limit: int) -> list[MatchSummary]:
        """Return a ladder's newest live matches, or with `bot` only that bot's."""
        return await self._ownership.ladder(ladder).live_matches(bot, limit)

    async def get(self, match_id: str) -> MatchSummary:
        return (await self._unrated()).correct(await self._find(match_id))

    async def finished(self, match_id: str) -> MatchSummary:
        """Return a match as it is stored. Refuse a live one, whose log is still secret."""
        match = await self._find(match_id)
        if _is_live(match):
            raise NotNow(f"match {match_id} is still being played: ask again when it ends")
        return match

    async def full_id(self, text: str) -> str:
        """Return the id of the one match that starts so, or else the text as it is."""
        if not _SHORT_ID.fullmatch(text):
            return text

        async def live(ladder: str) -> list[MatchSummary]:
            with suppress(Unavailable):
                return await self._ownership.ladder(ladder).live_matches("", 2, id_prefix=text)
            return []

        # Live matches come first, since one may move to the archive meanwhile.
        lists = await asyncio.gather(*map(live, self._ownership.ladders))
        ids = {each.match_id for found in lists for each in found if each.match_id.startswith(text)}
        ids.update(await self._db.read(history.ids_starting, text, 2))
        if len(ids) > 1 and text not in ids:
            examples = " and ".join(sorted(ids)[:2])
            raise Invalid(f"several match ids start with {text}, such as {examples}: give more")
        return ids.pop() if len(ids) == 1 else text

    async def find_live(self, match_id: str) -> MatchSummary | None:
        """Ask every ladder. Raise Unavailable if the match may be on one that does not answer."""

        async def ask(ladder: str) -> MatchSummary | Unavailable | None:
            try:
                return await self._ownership.ladder(ladder).live_match(match_id)
            except Unavailable as error:
                return error

        asking, away = [asyncio.create_task(ask(name)) for name in self._ownership.ladders], None
        try:
            for answer in asyncio.as_completed(asking):
                if isinstance(found := await answer, MatchSummary):
                    return found
                away = away or found
        finally:
            for task in asking:
                task.cancel()
        if away is not None and await self._db.read(history.summary, match_id) is None:
            raise away
        return None

    async def log(self, match_id: str) -> bytes:
        _require_log(match := await self.finished(match_id))
        return await self._db.read(archive.stored_log, match.match_id) or b""

    async def gzipped_log(self, match_id: str) -> bytes:
        _require_log(match := await self.finished(match_id))
        return await self._db.read(archive.packed_log, match.match_id)

    async def notes(self, caller: Caller, match_id: str) -> list[Note]:
        """Return the notes that the bots of the caller's owner wrote in a finished match."""
        roles.ANY_TOKEN.require(caller)
        return await self._db.read(history.notes, await self.finished(match_id), caller.owner)

    async def events(
        self, caller: Caller, match_id: str, skip: int, size: int, token: str
    ) -> tuple[list[GameEvent], str]:
        """Return a page of events as the caller may see them, and the next page's token."""
        size = page_size(size, self._config.limits)
        start = read_token(token, int)[0] if token else skip
        found = await self._events(caller, match_id, min(start, 1 << 31), size + 1)
        return found[:size], page_token(start + size) if len(found) > size else ""

    @contextmanager
    def spectator(self) -> Iterator[None]:
        """Take one of the node's places for spectators while this is held."""
        most = self._config.limits.spectators
        if self._spectators >= most:
            raise OverLimit(f"this server is at its limit of {most} spectators (limits.spectators)")
        self._spectators += 1
        try:
            yield
        finally:
            self._spectators -= 1

    async def follow(self, match: MatchSummary) -> AsyncGenerator[LiveUpdate, None]:
        """Yield a match's public updates up to its result. Hold a `spectator` place meanwhile."""
        if _is_live(match):
            with suppress(NotFound):  # It has just ended.
                watch = self._ownership.ladder(match.ladder).watch(match.match_id)
                async with aclosing(watch) as updates:
                    async for update in updates:
                        yield update
                return
            match = await self._just_ended(match)
        yield LiveUpdate(match=match)

    async def download(
        self, ladder: str, after: int, through: int | None
    ) -> AsyncGenerator[pb.DownloadLogsResponse, None]:
        """Yield a ladder's logs in batches, with no gap between their numbers."""
        # A download holds a stream and a batch of logs for as long as its reader likes.
        with self.spectator():
            last = await self._last_number(check_text("ladder", ladder))
            if through is not None:
                last = min(last, through)
            if (pruned := await self._db.read(archive.pruned_through, ladder)) > after:
                yield pb.DownloadLogsResponse(last_number=last, pruned_through=pruned)
                after = pruned
            while after < last:
                batch = await self._db.read(history.packed_logs, ladder, after, last)
                if await self._db.read(archive.pruned_through, ladder) > after:
                    raise NotNow(f"the operator is pruning {ladder}: download it again shortly")
                if not batch:
                    return
                yield pb.DownloadLogsResponse(logs=batch, last_number=last)
                after = batch[-1].number

    async def _unrated(self) -> Unrated:
        """Return what keeps matches from counting, reading it again only after a change."""
        revision = self._refresher.revision
        if self._unrated_at is None or self._unrated_at[0] != revision:
            self._unrated_at = revision, await self._db.read(read_unrated, self._config)
        return self._unrated_at[1]

    async def _find(self, match_id: str) -> MatchSummary:
        match_id = await self.full_id(match_id)
        # A match may move to the archive between the first two lookups, but never back.
        match = (
            await self._db.read(history.summary, check_text("match id", match_id))
            or await self.find_live(match_id)
            or await self._db.read(history.summary, match_id)
        )
        if match is None:
            raise NotFound(f"there is no match {match_id!r}")
        return match

    async def _last_number(self, ladder: str) -> int:
        """Return the last match's number, even on a ladder that is no longer configured."""
        last = await self._db.read(archive.last_number, ladder)
        if not last:
            catalogue.configured(self._config, ladder)
        return last

    async def _list_live(
        self, wanted: history.Filter, token: str, size: int
    ) -> pb.ListMatchesResponse:
        after = read_token(token, int, str) if token else None
        found: dict[tuple[int, str], MatchSummary] = {}
        for name, ladder in self._config.ladders.items():
            if wanted.ladder not in ("", name) or wanted.game not in ("", ladder.game):
                continue
            try:
                live = await self._ownership.ladder(name).live_matches(wanted.bot, _LIVE_MATCHES)
            except Unavailable:
                if wanted.ladder:
                    raise
                continue
            for match in map(wanted.unrated.correct, live):
                place = match.start_time.ToMilliseconds(), match.match_id
                if (after is None or place < after) and wanted.accepts(match, place[0]):
                    found[place] = match
        places = sorted(found, reverse=True)
        return pb.ListMatchesResponse(
            matches=[found[place] for place in places[:size]],
            next_page_token=page_token(*places[size - 1]) if len(places) > size else "",
        )

    async def _events(
        self, caller: Caller, match_id: str, start: int, limit: int
    ) -> list[GameEvent]:
        match = await self._find(match_id)
        if _is_live(match):
            with suppress(NotFound):  # It has just ended.
                ladder = self._ownership.ladder(match.ladder)
                return await ladder.events(caller, match.match_id, start, limit)
            match = await self._just_ended(match)
        _require_log(match)
        bots = [player.bot for player in match.players]
        viewer = bots.index(caller.bot) if caller.bot and caller.bot in bots else games.PUBLIC
        return await self._db.read(events.stored_page, match.match_id, viewer, start, limit)

    async def _just_ended(self, match: MatchSummary) -> MatchSummary:
        stored = await self._db.read(history.summary, match.match_id)
        if stored is None:
            raise Unavailable(f"match {match.match_id} is out of reach; try again shortly")
        return stored


def _require_log(match: MatchSummary) -> None:
    if match.pruned:
        raise NotFound(f"the operator has pruned the log of match {match.match_id}")


def _is_live(match: MatchSummary) -> bool:
    return not match.HasField("result")
