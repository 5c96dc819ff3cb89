"""Creating, entering and following tournaments."""

from typing import TYPE_CHECKING

import grpc

from sixgun.v1 import tournament_service_pb2 as pb
from sixgun.v1 import tournament_service_pb2_grpc as service
from sixgun_server import names
from sixgun_server.errors import Invalid
from sixgun_server.interceptors import Context
from sixgun_server.services import paging
from sixgun_server.store.ladders import catalogue, tournaments
from sixgun_server.times import milliseconds, wall_ms

if TYPE_CHECKING:
    from sixgun_server.app.node import Node

MOST_MATCHES_PER_PAIRING = 1_000


def register(node: "Node", server: grpc.aio.Server) -> None:
    service.add_TournamentServiceServicer_to_server(TournamentService(node), server)


class TournamentService(service.TournamentServiceServicer):
    def __init__(self, node: "Node") -> None:
        self._node = node

    async def CreateTournament(
        self, request: pb.CreateTournamentRequest, context: Context
    ) -> pb.CreateTournamentResponse:
        await self._node.auth.admin(context)
        names.check_name("a tournament", request.name)
        if (seats := catalogue.configured(self._node.config, request.ladder).seats) != 2:
            raise Invalid(f"a tournament needs a two-seat ladder, and {request.ladder} has {seats}")
        if not 1 <= request.matches_per_pairing <= MOST_MATCHES_PER_PAIRING:
            raise Invalid(f"a pairing plays from 1 to {MOST_MATCHES_PER_PAIRING} matches")
        opens_ms = now_ms = wall_ms()
        if request.HasField("open_time"):
            opens_ms = milliseconds("the opening time", request.open_time)
        closes_ms = milliseconds("the closing time", request.close_time)
        if opens_ms < 0:
            raise Invalid("a tournament cannot open before 1970")
        if closes_ms <= max(opens_ms, now_ms):
            raise Invalid("a tournament's closing time must be in the future, after its opening")
        tournament = await self._node.db.write(
            tournaments.create,
            request.name,
            request.ladder,
            opens_ms=opens_ms,
            closes_ms=closes_ms,
            matches_per_pairing=request.matches_per_pairing,
            now_ms=now_ms,
        )
        await self._node.refresh()
        return pb.CreateTournamentResponse(tournament=tournament)

    async def CancelTournament(
        self, request: pb.CancelTournamentRequest, context: Context
    ) -> pb.CancelTournamentResponse:
        await self._node.auth.admin(context)
        tournament = await self._node.db.write(tournaments.cancel, request.tournament, wall_ms())
        await self._node.refresh()
        return pb.CancelTournamentResponse(tournament=tournament)

    async def EnterTournament(
        self, request: pb.EnterTournamentRequest, context: Context
    ) -> pb.EnterTournamentResponse:
        owner = await self._node.auth.changing_owner(context)
        tournament = await self._node.db.write(
            tournaments.enter, request.tournament, owner, request.bot, wall_ms()
        )
        await self._node.refresh()
        return pb.EnterTournamentResponse(tournament=tournament)

    async def WithdrawFromTournament(
        self, request: pb.WithdrawFromTournamentRequest, context: Context
    ) -> pb.WithdrawFromTournamentResponse:
        owner = await self._node.auth.changing_owner(context)
        tournament = await self._node.db.write(
            tournaments.withdraw, request.tournament, owner, wall_ms()
        )
        await self._node.refresh()
        return pb.WithdrawFromTournamentResponse(tournament=tournament)

    async def ListTournaments(
        self, request: pb.ListTournamentsRequest, context: Context
    ) -> pb.ListTournamentsResponse:
        if request.ladder:
            catalogue.configured(self._node.config, request.ladder)
        size = paging.page_size(request.page_size, self._node.config.limits)
        after = paging.read_token(request.page_token, int, str) if request.page_token else None
        found = await self._node.db.read(
            tournaments.list_tournaments, wall_ms(), request.ladder, after, size + 1
        )
        page = pb.ListTournamentsResponse(tournaments=found[:size])
        if len(found) > size:
            last = found[size - 1]
            page.next_page_token = paging.page_token(last.open_time.ToMilliseconds(), last.name)
        return page

    async def GetTournamentStandings(
        self, request: pb.GetTournamentStandingsRequest, context: Context
    ) -> pb.GetTournamentStandingsResponse:
        standings = await self._node.db.read(tournaments.standings, request.tournament, wall_ms())
        return pb.GetTournamentStandingsResponse(standings=standings)
