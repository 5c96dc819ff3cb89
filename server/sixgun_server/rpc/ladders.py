"""LadderService over gRPC."""

from collections.abc import AsyncIterator
from contextlib import aclosing

from sixgun.v1 import ladder_service_pb2 as pb
from sixgun.v1.ladder_service_pb2_grpc import LadderServiceServicer
from sixgun_server.interceptors import Context
from sixgun_server.rpc.admission import Admission
from sixgun_server.services.ladders import LadderService


class LadderServicer(LadderServiceServicer):
    def __init__(self, ladders: LadderService, admission: Admission) -> None:
        self._ladders = ladders
        self._admission = admission

    async def ListLadders(
        self, request: pb.ListLaddersRequest, context: Context
    ) -> pb.ListLaddersResponse:
        return pb.ListLaddersResponse(ladders=await self._ladders.all())

    async def GetLadder(
        self, request: pb.GetLadderRequest, context: Context
    ) -> pb.GetLadderResponse:
        return pb.GetLadderResponse(ladder=await self._ladders.get(request.ladder))

    async def GetLeaderboard(
        self, request: pb.GetLeaderboardRequest, context: Context
    ) -> pb.GetLeaderboardResponse:
        return pb.GetLeaderboardResponse(
            leaderboard=await self._ladders.leaderboard(request.ladder)
        )

    async def GetBot(self, request: pb.GetBotRequest, context: Context) -> pb.GetBotResponse:
        return pb.GetBotResponse(bot=await self._ladders.bot(request.ladder, request.bot))

    async def GetHeadToHead(
        self, request: pb.GetHeadToHeadRequest, context: Context
    ) -> pb.GetHeadToHeadResponse:
        records = await self._ladders.head_to_head(request.ladder, request.bot, request.version)
        return pb.GetHeadToHeadResponse(records=records)

    async def GetRatingHistory(
        self, request: pb.GetRatingHistoryRequest, context: Context
    ) -> pb.GetRatingHistoryResponse:
        points = await self._ladders.rating_history(request.ladder, request.bot)
        return pb.GetRatingHistoryResponse(points=points)

    async def PlayChallenge(
        self, request: pb.PlayChallengeRequest, context: Context
    ) -> AsyncIterator[pb.PlayChallengeResponse]:
        caller = await self._admission.caller(context)
        async with aclosing(self._ladders.challenge(caller, request.challenge)) as matches:
            async for match in matches:
                yield pb.PlayChallengeResponse(match=match)
