"""MatchService. A live match is reached only through its venue, which decides who sees what."""

from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from typing import TYPE_CHECKING

import grpc

from sixgun import games
from sixgun.v1 import match_service_pb2 as pb
from sixgun.v1 import match_service_pb2_grpc
from sixgun.v1.game_pb2 import GameEvent
from sixgun.v1.match_pb2 import LiveUpdate, MatchSummary
from sixgun_server.callers import Caller
from sixgun_server.errors import BadToken, Invalid, NotFound, NotNow, Unavailable
from sixgun_server.interceptors import Context
from sixgun_server.services.paging import page_size, page_token, read_token
from sixgun_server.store.ladders import catalogue
from sixgun_server.store.matches import archive, history
from sixgun_server.times import milliseconds

if TYPE_CHECKING:
    from sixgun_server.app.node import Node

_CHUNK_BYTES = 256 << 10
_NAME_CHARACTERS = 200
_LIVE_MATCHES = 10_000
"""The most that are listed for one ladder."""


def register(node: "Node", server: grpc.aio.Server) -> None:
    match_service_pb2_grpc.add_MatchServiceServicer_to_server(Matches(node), server)


class Matches(match_service_pb2_grpc.MatchServiceServicer):
    def __init__(self, node: "Node") -> None:
        self.node = node

    async def ListMatches(
        self, request: pb.ListMatchesRequest, context: Context
    ) -> pb.ListMatchesResponse:
        wanted = _filter(request)
        size = page_size(request.page_size, self.node.config.limits)
        if wanted.ladder and wanted.ladder not in self.node.config.ladders:
            await self._last_number(wanted.ladder)
        if request.live:
            return await self._list_live(wanted, request.page_token, size)
        token = request.page_token
        after = history.Place(*read_token(token, int, str, int)) if token else None
        found, after = await self.node.db.read(history.list_matches, wanted, after, size)
        return pb.ListMatchesResponse(
            matches=found, next_page_token=page_token(*after) if after else ""
        )

    async def GetMatch(self, request: pb.GetMatchRequest, context: Context) -> pb.GetMatchResponse:
        return pb.GetMatchResponse(match=await self._find(request.match_id))

    async def GetLog(
        self, request: pb.GetLogRequest, context: Context
    ) -> AsyncIterator[pb.GetLogResponse]:
        match = await self._finished(request.match_id, "its log is")
        data = await self.node.db.read(archive.stored_log, match.match_id) or b""
        for start in range(0, len(data), _CHUNK_BYTES):
            yield pb.GetLogResponse(chunk=data[start : start + _CHUNK_BYTES])

    async def ListEvents(
        self, request: pb.ListEventsRequest, context: Context
    ) -> pb.ListEventsResponse:
        caller = await self.node.auth.caller(context)
        size = page_size(request.page_size, self.node.config.limits)
        start = read_token(request.page_token, int)[0] if request.page_token else request.skip
        found = await self._events(caller, request.match_id, min(start, 1 << 31), size + 1)
        return pb.ListEventsResponse(
            events=found[:size],
            next_page_token=page_token(start + size) if len(found) > size else "",
        )

    async def WatchMatch(
        self, request: pb.WatchMatchRequest, context: Context
    ) -> AsyncIterator[pb.WatchMatchResponse]:
        with self.node.spectator():
            match = await self._find(request.match_id)
            if _is_live(match):
                with suppress(NotFound):  # It has just ended.
                    watch = self.node.venue(match.ladder).watch(match.match_id)
                    async with aclosing(watch) as updates:
                        async for update in updates:
                            yield pb.WatchMatchResponse(update=update)
                    return
                match = await self._just_ended(match)
            yield pb.WatchMatchResponse(update=LiveUpdate(match=match))

    async def GetNotes(self, request: pb.GetNotesRequest, context: Context) -> pb.GetNotesResponse:
        caller = await self.node.auth.caller(context)
        if caller == Caller():
            raise BadToken("notes are for a bot's owner alone: send the owner's or the bot's token")
        match = await self._finished(request.match_id, "its notes are")
        return pb.GetNotesResponse(
            notes=await self.node.db.read(history.notes, match, caller.owner)
        )

    async def DownloadLogs(
        self, request: pb.DownloadLogsRequest, context: Context
    ) -> AsyncIterator[pb.DownloadLogsResponse]:
        # A download holds a stream and a batch of logs for as long as its reader likes.
        with self.node.spectator():
            ladder, after = _name("ladder", request.ladder), request.after_number
            last = await self._last_number(ladder)
            if request.HasField("through_number"):
                last = min(last, request.through_number)
            while after < last:
                batch = await self.node.db.read(history.packed_logs, ladder, after, last)
                if not batch:
                    return
                yield pb.DownloadLogsResponse(logs=batch, last_number=last)
                after = batch[-1].number

    async def _last_number(self, ladder: str) -> int:
        """A ladder that is no longer configured keeps its matches."""
        last = await self.node.db.read(archive.last_number, ladder)
        if not last:
            catalogue.configured(self.node.config, ladder)
        return last

    async def _list_live(
        self, wanted: history.Filter, token: str, size: int
    ) -> pb.ListMatchesResponse:
        after = read_token(token, int, str) if token else None
        found: dict[tuple[int, str], MatchSummary] = {}
        for name, ladder in self.node.config.ladders.items():
            if wanted.ladder not in ("", name) or wanted.game not in ("", ladder.game):
                continue
            try:
                live = await self.node.venue(name).live_matches(wanted.bot, _LIVE_MATCHES)
            except Unavailable:
                if wanted.ladder:
                    raise
                continue
            for match in live:
                place = match.start_time.ToMilliseconds(), match.match_id
                if (after is None or place < after) and wanted.admits(match, place[0]):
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
                return await self.node.venue(match.ladder).events(caller, match_id, start, limit)
            match = await self._just_ended(match)
        bots = [player.bot for player in match.players]
        seat = bots.index(caller.bot) if caller.bot and caller.bot in bots else None
        return await self.node.db.read(history.events, match.match_id, seat, start, limit)

    async def _find(self, match_id: str) -> MatchSummary:
        # A match may move to the archive between the first two looks, but never back.
        match = (
            await self.node.db.read(history.summary, _name("match id", match_id))
            or await self.node.live_match(match_id)
            or await self.node.db.read(history.summary, match_id)
        )
        if match is None:
            raise NotFound(f"there is no match {match_id!r}")
        return match

    async def _finished(self, match_id: str, what: str) -> MatchSummary:
        match = await self._find(match_id)
        if _is_live(match):
            raise NotNow(f"match {match_id} is still being played: {what} kept back until it ends")
        return match

    async def _just_ended(self, match: MatchSummary) -> MatchSummary:
        stored = await self.node.db.read(history.summary, match.match_id)
        if stored is None:
            raise Unavailable(f"match {match.match_id} is out of reach; try again shortly")
        return stored


def _is_live(match: MatchSummary) -> bool:
    return not match.HasField("result")


def _filter(request: pb.ListMatchesRequest) -> history.Filter:
    if (request.version or request.opponent) and not request.bot:
        raise Invalid("to filter by version or opponent, name the bot too")
    if request.game:
        games.get(_name("game", request.game))
    return history.Filter(
        ladder=_name("ladder", request.ladder),
        game=request.game,
        tournament=_name("tournament", request.tournament),
        owner=_name("owner", request.owner),
        bot=_name("bot", request.bot),
        version=_name("version", request.version),
        opponent=_name("opponent", request.opponent),
        rated=request.rated if request.HasField("rated") else None,
        voided=request.voided if request.HasField("voided") else None,
        since_ms=milliseconds("since", request.since) if request.HasField("since") else None,
        until_ms=milliseconds("until", request.until) if request.HasField("until") else None,
    )


def _name(what: str, text: str) -> str:
    if len(text) > _NAME_CHARACTERS or not text.isprintable():
        raise Invalid(f"the {what} must be at most {_NAME_CHARACTERS} printable characters")
    return text
