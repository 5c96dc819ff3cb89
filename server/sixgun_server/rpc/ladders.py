"""Ladders, their standings, and challenges."""

import asyncio
from collections.abc import AsyncIterator, Awaitable
from contextlib import aclosing
from typing import TYPE_CHECKING, Any, TypeVar

import grpc

from sixgun.v1 import ladder_service_pb2 as pb
from sixgun.v1 import ladder_service_pb2_grpc as service
from sixgun_server.errors import Forbidden, Refused
from sixgun_server.interceptors import Context
from sixgun_server.store.ladders import catalogue, standings
from sixgun_server.times import wall_ms

if TYPE_CHECKING:
    from sixgun_server.app.node import Node

T = TypeVar("T")


def register(node: "Node", server: grpc.aio.Server) -> None:
    service.add_LadderServiceServicer_to_server(LadderService(node), server)


class LadderService(service.LadderServiceServicer):
    def __init__(self, node: "Node") -> None:
        self._node = node

    async def ListLadders(
        self, request: pb.ListLaddersRequest, context: Context
    ) -> pb.ListLaddersResponse:
        ladders = await self._node.db.read(catalogue.all_ladders, self._node.config, wall_ms())
        return pb.ListLaddersResponse(ladders=ladders)

    async def GetLadder(
        self, request: pb.GetLadderRequest, context: Context
    ) -> pb.GetLadderResponse:
        node = self._node
        ladder = await node.db.read(catalogue.ladder, node.config, request.ladder, wall_ms())
        return pb.GetLadderResponse(ladder=ladder)

    async def GetLeaderboard(
        self, request: pb.GetLeaderboardRequest, context: Context
    ) -> pb.GetLeaderboardResponse:
        catalogue.configured(self._node.config, request.ladder)
        leaderboard = await self._node.db.read(standings.leaderboard, request.ladder)
        return pb.GetLeaderboardResponse(leaderboard=leaderboard)

    async def GetBot(self, request: pb.GetBotRequest, context: Context) -> pb.GetBotResponse:
        catalogue.configured(self._node.config, request.ladder)
        bot = await self._node.db.read(standings.bot_standing, request.ladder, request.bot)
        return pb.GetBotResponse(bot=bot)

    async def GetHeadToHead(
        self, request: pb.GetHeadToHeadRequest, context: Context
    ) -> pb.GetHeadToHeadResponse:
        catalogue.configured(self._node.config, request.ladder)
        records = await self._node.db.read(
            standings.head_to_head, request.ladder, request.bot, request.version
        )
        return pb.GetHeadToHeadResponse(records=records)

    async def GetRatingHistory(
        self, request: pb.GetRatingHistoryRequest, context: Context
    ) -> pb.GetRatingHistoryResponse:
        catalogue.configured(self._node.config, request.ladder)
        points = await self._node.db.read(standings.rating_history, request.ladder, request.bot)
        return pb.GetRatingHistoryResponse(points=points)

    async def PlayChallenge(
        self, request: pb.PlayChallengeRequest, context: Context
    ) -> AsyncIterator[pb.PlayChallengeResponse]:
        caller = await self._node.auth.member(context)
        if not caller.owner:
            raise Forbidden("a challenge needs an owner's token or a bot's, not an admin's")
        venue = self._node.venue(request.challenge.ladder)
        revoked: asyncio.Future[Refused] = asyncio.get_running_loop().create_future()
        with self._node.auth.watch(caller, revoked.set_result):
            async with aclosing(venue.challenge(caller, request.challenge)) as matches:
                while match := await _unless(revoked, anext(matches, None)):
                    yield pb.PlayChallengeResponse(match=match)


async def _unless(revoked: asyncio.Future[Refused], work: Awaitable[T]) -> T:
    task = asyncio.ensure_future(work)
    try:
        either: list[asyncio.Future[Any]] = [task, revoked]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
    if revoked.done():
        raise revoked.result()
    return task.result()
