"""MatchService over gRPC."""

from collections.abc import AsyncIterator
from contextlib import aclosing

from sixgun.v1 import match_service_pb2 as pb
from sixgun.v1.match_service_pb2_grpc import MatchServiceServicer
from sixgun_server.interceptors import Context
from sixgun_server.rpc.admission import Admission
from sixgun_server.services.matches import MatchService

_CHUNK_BYTES = 256 << 10


class MatchServicer(MatchServiceServicer):
    def __init__(self, matches: MatchService, admission: Admission) -> None:
        self._matches = matches
        self._admission = admission

    async def ListMatches(
        self, request: pb.ListMatchesRequest, context: Context
    ) -> pb.ListMatchesResponse:
        return await self._matches.search(request)

    async def GetMatch(self, request: pb.GetMatchRequest, context: Context) -> pb.GetMatchResponse:
        return pb.GetMatchResponse(match=await self._matches.get(request.match_id))

    async def GetLog(
        self, request: pb.GetLogRequest, context: Context
    ) -> AsyncIterator[pb.GetLogResponse]:
        data = await self._matches.log(request.match_id)
        for start in range(0, len(data), _CHUNK_BYTES):
            yield pb.GetLogResponse(chunk=data[start : start + _CHUNK_BYTES])

    async def ListEvents(
        self, request: pb.ListEventsRequest, context: Context
    ) -> pb.ListEventsResponse:
        caller = await self._admission.caller(context)
        events, more = await self._matches.events(
            caller, request.match_id, request.skip, request.page_size, request.page_token
        )
        return pb.ListEventsResponse(events=events, next_page_token=more)

    async def WatchMatch(
        self, request: pb.WatchMatchRequest, context: Context
    ) -> AsyncIterator[pb.WatchMatchResponse]:
        with self._matches.spectator():
            match = await self._matches.get(request.match_id)
            async with aclosing(self._matches.follow(match)) as updates:
                async for update in updates:
                    yield pb.WatchMatchResponse(update=update)

    async def GetNotes(self, request: pb.GetNotesRequest, context: Context) -> pb.GetNotesResponse:
        caller = await self._admission.caller(context)
        return pb.GetNotesResponse(notes=await self._matches.notes(caller, request.match_id))

    async def DownloadLogs(
        self, request: pb.DownloadLogsRequest, context: Context
    ) -> AsyncIterator[pb.DownloadLogsResponse]:
        through = request.through_number if request.HasField("through_number") else None
        download = self._matches.download(request.ladder, request.after_number, through)
        async with aclosing(download) as batches:
            async for batch in batches:
                yield batch
