"""The calls of MatchService."""

from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from sixgun import games
from sixgun._saving import notes_path, save_shard_notes
from sixgun.client._queries.connection import Connection
from sixgun.client._queries.shards import Shard, ends_with, gaps, held_shards, write_shards
from sixgun.engine import unwrap
from sixgun.errors import BadLog, BadSetup
from sixgun.match import MatchLog, parse_log, read_logs
from sixgun.v1 import match_service_pb2 as pb
from sixgun.v1.account_service_pb2 import WhoAmIRequest
from sixgun.v1.account_service_pb2_grpc import AccountServiceStub
from sixgun.v1.log_pb2 import Note, Notes
from sixgun.v1.match_pb2 import LiveUpdate, MatchSummary
from sixgun.v1.match_service_pb2_grpc import MatchServiceStub

_EVENTS_A_PAGE = 500


class MatchCalls(Connection):
    @cached_property
    def _match_service(self) -> MatchServiceStub:
        return MatchServiceStub(self._channel)

    def matches(
        self,
        *,
        live: bool = False,
        ladder: str = "",
        game: str = "",
        tournament: str = "",
        owner: str = "",
        bot: str = "",
        version: str = "",
        opponent: str = "",
        rated: bool | None = None,
        voided: bool | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        page_size: int = 0,
        won: bool = False,
        lost: bool = False,
        forfeited: bool = False,
        timed_out: bool = False,
    ) -> Iterator[MatchSummary]:
        """Yield finished matches, or else live ones, newest first.

        `won`, `lost`, `forfeited` and `timed_out` test the seat of `owner` or `bot`. A time without
        a zone is local.
        """
        if (won or lost) and not (owner or bot):
            raise BadSetup("to filter by wins or losses, name the bot or its owner too")
        request = pb.ListMatchesRequest(
            live=live,
            ladder=ladder,
            game=game,
            tournament=tournament,
            owner=owner,
            bot=bot,
            version=version,
            opponent=opponent,
            rated=rated,
            voided=voided,
            page_size=page_size,
            won=won,
            lost=lost,
            forfeited=forfeited,
            timed_out=timed_out,
        )
        if since is not None:
            request.since.FromDatetime(since.astimezone())
        if until is not None:
            request.until.FromDatetime(until.astimezone())
        for page in self._pages(self._match_service.ListMatches, request):
            yield from page.matches

    def match(self, match_id: str) -> MatchSummary:
        """Return a match's summary, which has a `result` once the match is over."""
        return self._call(self._match_service.GetMatch, pb.GetMatchRequest(match_id=match_id)).match

    def log(self, match_id: str) -> MatchLog:
        """Return a finished match's log, with its hash checked."""
        chunks = self._stream(self._match_service.GetLog, pb.GetLogRequest(match_id=match_id))
        try:
            log = parse_log(b"".join(response.chunk for response in chunks))
        except BadLog as error:
            raise BadLog(f"match {match_id}: {error}") from None
        if not log.header.match_id.startswith(match_id):
            raise BadLog(f"match {match_id}: the server sent the log of another match")
        log.source = f"match {log.header.match_id}"
        return log

    def notes(self, match_id: str) -> list[Note]:
        """Return what your own bots noted in a finished match. Without a token there is nothing."""
        if not self._metadata:
            return []
        request = pb.GetNotesRequest(match_id=match_id)
        return list(self._call(self._match_service.GetNotes, request).notes)

    def events(self, match_id: str, *, skip: int = 0) -> Iterator[Any]:
        """Yield the events so far, as the token's bot saw them, or else as the public did."""
        game = games.get(self.match(match_id).game)
        request = pb.ListEventsRequest(match_id=match_id, skip=skip, page_size=_EVENTS_A_PAGE)
        for page in self._pages(self._match_service.ListEvents, request):
            for event in page.events:
                yield unwrap(game, event)

    def watch(self, match_id: str) -> Iterator[LiveUpdate]:
        """Yield a match's public table as it stands, then each change until the match ends."""
        request = pb.WatchMatchRequest(match_id=match_id)
        for response in self._stream(self._match_service.WatchMatch, request):
            yield response.update

    def download(
        self,
        ladder: str,
        folder: str | PathLike[str],
        *,
        after: int = 0,
        shard_size: int = 1000,
        on_shard: Callable[[Shard], object] | None = None,
        notes: bool = False,
    ) -> list[Shard]:
        """Save the ladder's logs, numbered above `after`, that the folder lacks and the server has.

        With `notes`, also save your own bots' notes beside each shard that has none yet. Returns
        the new shards. If it is interrupted, call it again.
        """
        owner = self._own_name() if notes else ""
        folder = Path(folder)
        held = held_shards(folder, ladder)
        if held and held[-1].last > self._pruned_through(ladder):
            newest = held[-1]
            theirs = list(self._packed_logs(ladder, newest.last - 1, newest.last))
            if not (theirs and ends_with(newest, theirs[0])):
                raise BadSetup(
                    f"{newest.path} does not end with match {newest.last} of {ladder} at "
                    f"{self.server}: remove it if it is damaged, or else use another folder"
                )
        written = []
        for before, last in gaps(held, after):
            logs = self._packed_logs(ladder, before, last)
            for shard in write_shards(folder, ladder, logs, shard_size):
                written.append(shard)
                if on_shard is not None:
                    on_shard(shard)
        if notes:
            for shard in (*held, *written):
                self._download_notes(shard, owner)
        return written

    def _own_name(self) -> str:
        whoami = AccountServiceStub(self._channel).WhoAmI
        owner = self._call(whoami, WhoAmIRequest()).owner.name if self._metadata else ""
        if not owner:
            raise BadSetup("notes need an owner's or a bot's token: log in, or set SIXGUN_TOKEN")
        return owner

    def _download_notes(self, shard: Shard, owner: str) -> None:
        if notes_path(shard.path).exists():
            return
        headers = (log.header for log in read_logs(shard.path))
        own = [each.match_id for each in headers if any(p.owner == owner for p in each.players)]
        save_shard_notes(shard.path, (Notes(match_id=id, notes=self.notes(id)) for id in own))

    def _pruned_through(self, ladder: str) -> int:
        request = pb.DownloadLogsRequest(ladder=ladder, through_number=0)
        responses = self._stream(self._match_service.DownloadLogs, request)
        return max((response.pruned_through for response in responses), default=0)

    def _packed_logs(self, ladder: str, after: int, through: int | None) -> Iterator[pb.PackedLog]:
        request = pb.DownloadLogsRequest(ladder=ladder, after_number=after, through_number=through)
        for response in self._stream(self._match_service.DownloadLogs, request):
            yield from response.logs
