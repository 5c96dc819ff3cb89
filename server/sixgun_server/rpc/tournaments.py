"""TournamentService over gRPC."""

from google.protobuf.message import Message

from sixgun.v1 import tournament_service_pb2 as pb
from sixgun.v1.tournament_service_pb2_grpc import TournamentServiceServicer
from sixgun_server.interceptors import Context
from sixgun_server.rpc.admission import Admission
from sixgun_server.services.tournament_admin import TournamentAdminService
from sixgun_server.services.tournaments import TournamentService
from sixgun_server.times import milliseconds


class TournamentServicer(TournamentServiceServicer):
    def __init__(
        self, tournaments: TournamentService, admin: TournamentAdminService, admission: Admission
    ) -> None:
        self._tournaments = tournaments
        self._admin = admin
        self._admission = admission

    async def CreateTournament(
        self, request: pb.CreateTournamentRequest, context: Context
    ) -> pb.CreateTournamentResponse:
        created = await self._admin.create(
            request.name,
            request.ladder,
            opens_ms=_time(request, "open_time", "the opening time"),
            closes_ms=_time(request, "close_time", "the closing time"),
            deadline_ms=_time(request, "deadline", "the deadline"),
            matches_per_pairing=request.matches_per_pairing,
            budget=request.budget,
            final=request.final,
            stages=request.stages,
            replay_of=request.replay_of,
            top=request.top,
        )
        return pb.CreateTournamentResponse(tournament=created)

    async def CancelTournament(
        self, request: pb.CancelTournamentRequest, context: Context
    ) -> pb.CancelTournamentResponse:
        cancelled = await self._admin.cancel(request.tournament)
        return pb.CancelTournamentResponse(tournament=cancelled)

    async def ExtendTournament(
        self, request: pb.ExtendTournamentRequest, context: Context
    ) -> pb.ExtendTournamentResponse:
        extended = await self._admin.extend(
            request.tournament,
            _time(request, "deadline", "the deadline"),
            _time(request, "close_time", "the closing time"),
            request.owner,
        )
        return pb.ExtendTournamentResponse(tournament=extended)

    async def StartTournament(
        self, request: pb.StartTournamentRequest, context: Context
    ) -> pb.StartTournamentResponse:
        return pb.StartTournamentResponse(tournament=await self._admin.start(request.tournament))

    async def DisqualifyEntry(
        self, request: pb.DisqualifyEntryRequest, context: Context
    ) -> pb.DisqualifyEntryResponse:
        reason = None if request.undo else request.reason
        changed = await self._admin.set_disqualified(request.tournament, request.bot, reason)
        return pb.DisqualifyEntryResponse(tournament=changed)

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


def _time(request: Message, field: str, what: str) -> int | None:
    return milliseconds(what, getattr(request, field)) if request.HasField(field) else None
