"""TournamentService over gRPC."""

from sixgun.v1 import tournament_service_pb2 as pb
from sixgun.v1.tournament_service_pb2_grpc import TournamentServiceServicer
from sixgun_server.interceptors import Context
from sixgun_server.rpc.admission import Admission
from sixgun_server.services.admin import AdminService
from sixgun_server.services.tournaments import TournamentService
from sixgun_server.times import milliseconds


class TournamentServicer(TournamentServiceServicer):
    def __init__(
        self, tournaments: TournamentService, admin: AdminService, admission: Admission
    ) -> None:
        self._tournaments = tournaments
        self._admin = admin
        self._admission = admission

    async def CreateTournament(
        self, request: pb.CreateTournamentRequest, context: Context
    ) -> pb.CreateTournamentResponse:
        opens_ms = None
        if request.HasField("open_time"):
            opens_ms = milliseconds("the opening time", request.open_time)
        closes_ms = milliseconds("the closing time", request.close_time)
        created = await self._admin.create_tournament(
            request.name, request.ladder, opens_ms, closes_ms, request.matches_per_pairing
        )
        return pb.CreateTournamentResponse(tournament=created)

    async def CancelTournament(
        self, request: pb.CancelTournamentRequest, context: Context
    ) -> pb.CancelTournamentResponse:
        cancelled = await self._admin.cancel_tournament(request.tournament)
        return pb.CancelTournamentResponse(tournament=cancelled)

    async def EnterTournament(
        self, request: pb.EnterTournamentRequest, context: Context
    ) -> pb.EnterTournamentResponse:
        caller = await self._admission.caller(context)
        entered = await self._tournaments.enter(caller, request.tournament, request.bot)
        return pb.EnterTournamentResponse(tournament=entered)

    async def WithdrawFromTournament(
        self, request: pb.WithdrawFromTournamentRequest, context: Context
    ) -> pb.WithdrawFromTournamentResponse:
        caller = await self._admission.caller(context)
        left = await self._tournaments.withdraw(caller, request.tournament)
        return pb.WithdrawFromTournamentResponse(tournament=left)

    async def ListTournaments(
        self, request: pb.ListTournamentsRequest, context: Context
    ) -> pb.ListTournamentsResponse:
        found, more = await self._tournaments.page(
            request.ladder, request.page_size, request.page_token
        )
        return pb.ListTournamentsResponse(tournaments=found, next_page_token=more)

    async def GetTournamentStandings(
        self, request: pb.GetTournamentStandingsRequest, context: Context
    ) -> pb.GetTournamentStandingsResponse:
        standings = await self._tournaments.standings(request.tournament)
        return pb.GetTournamentStandingsResponse(standings=standings)
