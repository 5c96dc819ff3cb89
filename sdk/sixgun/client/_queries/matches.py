"""The calls of MatchService."""

from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from sixgun.client._queries.connection import Connection
from sixgun.client._queries.shards import Shard, ends_with, gaps, held_shards, write_shards
from sixgun.errors import BadLog, BadSetup
from sixgun.match import MatchLog, parse_log
from sixgun.v1 import match_service_pb2 as pb
from sixgun.v1.log_pb2 import Note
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
    ) -> Iterator[MatchSummary]:
        """Finished matches, or else live ones, newest first. A time without a zone is local."""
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
        )
        if since is not None:
            request.since.FromDatetime(since.astimezone())
        if until is not None:
            request.until.FromDatetime(until.astimezone())
        for page in self._pages(self._match_service.ListMatches, request):
            yield from page.matches

    def match(self, match_id: str) -> MatchSummary:
        """It has a `result` once it is over."""
        return self._call(self._match_service.GetMatch, pb.GetMatchRequest(match_id=match_id)).match

    def log(self, match_id: str) -> MatchLog:
        """A finished match's log, with its hash checked."""
        chunks = self._stream(self._match_service.GetLog, pb.GetLogRequest(match_id=match_id))
        try:
            log = parse_log(b"".join(response.chunk for response in chunks))
        except BadLog as error:
            raise BadLog(f"match {match_id}: {error}") from None
        log.source = f"match {match_id}"
        if log.header.match_id != match_id:
            raise BadLog(f"{log.source}: the server sent the log of another match")
        return log

    def notes(self, match_id: str) -> list[Note]:
        """What your own bots noted in a finished match. Without a token there are none."""
        if not self._metadata:
            return []
        request = pb.GetNotesRequest(match_id=match_id)
        return list(self._call(self._match_service.GetNotes, request).notes)

    def events(self, match_id: str, *, skip: int = 0) -> Iterator[Any]:
        """The game's own events so far: as the token's bot saw them, or else as the public did."""
        request = pb.ListEventsRequest(match_id=match_id, skip=skip, page_size=_EVENTS_A_PAGE)
        for page in self._pages(self._match_service.ListEvents, request):
            for event in page.events:
                if game := event.WhichOneof("game"):
                    yield getattr(event, game)

    def watch(self, match_id: str) -> Iterator[LiveUpdate]:
        """The public side of a match: the table as it stands, then each change until it ends."""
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
    ) -> list[Shard]:
        """Save the ladder's logs, numbered above `after`, that the folder lacks.

        Returns the new shards. If it is interrupted, call it again.
        """
        folder = Path(folder)
        held = held_shards(folder, ladder)
        if held:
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
        return written

    def _packed_logs(self, ladder: str, after: int, through: int | None) -> Iterator[pb.PackedLog]:
        request = pb.DownloadLogsRequest(ladder=ladder, after_number=after, through_number=through)
        for response in self._stream(self._match_service.DownloadLogs, request):
            yield from response.logs
