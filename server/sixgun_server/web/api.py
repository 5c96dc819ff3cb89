"""The read-only JSON, and the files to download."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from google.protobuf.message import Message
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from sixgun.games import EVERYTHING, PUBLIC
from sixgun.support.spreadsheet import leaderboard_csv, tournament_csv
from sixgun.v1 import ladder_service_pb2 as ladder_pb
from sixgun.v1 import match_service_pb2 as match_pb
from sixgun.v1 import tournament_service_pb2 as tournament_pb
from sixgun.v1.match_pb2 import MatchSummary
from sixgun_server.access import roles
from sixgun_server.access.authenticator import Authenticator, token_in
from sixgun_server.errors import NotFound, NotNow
from sixgun_server.services.ladders import LadderService
from sixgun_server.services.matches import MatchService
from sixgun_server.services.tournaments import TournamentService
from sixgun_server.web import replays
from sixgun_server.web.http import (
    JSON,
    Q,
    Responder,
    address,
    attachment,
    encoding,
    parse_query,
    respond,
    takes_gzip,
)

T = TypeVar("T")

_VIEWERS = {"all": EVERYTHING, "public": PUBLIC} | {str(seat): seat for seat in range(64)}


class Api:
    """Each JSON route takes a gRPC request's fields as parameters, and gives its response."""

    def __init__(
        self,
        auth: Authenticator,
        ladders: LadderService,
        matches: MatchService,
        tournaments: TournamentService,
        responder: Responder,
    ) -> None:
        self._auth = auth
        self._ladders = ladders
        self._matches = matches
        self._tournaments = tournaments
        self._responder = responder

    def routes(self) -> list[Route]:
        query = self._query
        ladder = "/api/ladders/{ladder:lower}"
        bot = ladder + "/bots/{bot}"
        match = "/api/matches/{match_id}"
        tournament = "/api/tournaments/{tournament}"
        return [
            query("/api/ladders", ladder_pb.ListLaddersRequest, self._list_ladders),
            query(ladder, ladder_pb.GetLadderRequest, self._ladder),
            query(f"{ladder}/leaderboard", ladder_pb.GetLeaderboardRequest, self._leaderboard),
            query(bot, ladder_pb.GetBotRequest, self._bot),
            query(f"{bot}/head-to-head", ladder_pb.GetHeadToHeadRequest, self._head_to_head),
            query(f"{bot}/history", ladder_pb.GetRatingHistoryRequest, self._rating_history),
            query("/api/matches", match_pb.ListMatchesRequest, self._matches.search),
            query(match, match_pb.GetMatchRequest, self._match),
            query("/api/tournaments", tournament_pb.ListTournamentsRequest, self._list_tournaments),
            query(tournament, tournament_pb.GetTournamentStandingsRequest, self._standings),
            Route(f"{match}/notes", self.notes),
            Route(f"{match}/replay", self.replay),
            Route(match + "/replay/{viewer}/{page}", self.frames),
            Route("/matches/{match_id}/log", self.log),
            Route("/ladders/{ladder:lower}/leaderboard.csv", self.leaderboard_csv),
            Route("/tournaments/{tournament}/standings.csv", self.standings_csv),
        ]

    async def notes(self, request: Request) -> Response:
        caller = await self._auth.identify(token_in(request.headers.items()), address(request))
        roles.OWNER_OR_BOT.require(caller)  # An admin who signs in is told why there are none.
        notes = await self._matches.notes(caller, request.path_params["match_id"])
        response = await self._responder.json(request, match_pb.GetNotesResponse(notes=notes))
        response.headers["Cache-Control"] = "no-store"
        return response

    async def replay(self, request: Request) -> Response:
        match = await self._matches.finished(request.path_params["match_id"])
        void_reason = match.void_reason if match.result.voided else None
        return await self._replayed(request, match, replays.summary, void_reason)

    async def frames(self, request: Request) -> Response:
        viewer, page = request.path_params["viewer"], request.path_params["page"]
        if viewer not in _VIEWERS or not (page.isdecimal() and len(page) < 10):
            raise NotFound("frames are at replay/VIEWER/PAGE, with all, public or a seat's number")
        match = await self._matches.finished(request.path_params["match_id"])
        return await self._replayed(request, match, replays.frames, _VIEWERS[viewer], int(page))

    async def log(self, request: Request) -> Response:
        match_id = await self._matches.full_id(request.path_params["match_id"])
        zipped = takes_gzip(request)
        data = await (self._matches.gzipped_log if zipped else self._matches.log)(match_id)
        headers = encoding(zipped) | {"Content-Disposition": attachment(f"{match_id}.sglog")}
        return Response(data, media_type="application/octet-stream", headers=headers)

    async def leaderboard_csv(self, request: Request) -> Response:
        name = request.path_params["ladder"]
        board = await self._ladders.leaderboard(name)
        return await self._csv(request, name, leaderboard_csv, board)

    async def standings_csv(self, request: Request) -> Response:
        name = request.path_params["tournament"]
        standings = await self._tournaments.standings(name)
        return await self._csv(request, name, tournament_csv, standings)

    async def _list_ladders(self, _: ladder_pb.ListLaddersRequest) -> Message:
        return ladder_pb.ListLaddersResponse(ladders=await self._ladders.all())

    async def _ladder(self, asked: ladder_pb.GetLadderRequest) -> Message:
        return ladder_pb.GetLadderResponse(ladder=await self._ladders.get(asked.ladder))

    async def _leaderboard(self, asked: ladder_pb.GetLeaderboardRequest) -> Message:
        board = await self._ladders.leaderboard(asked.ladder)
        return ladder_pb.GetLeaderboardResponse(leaderboard=board)

    async def _bot(self, asked: ladder_pb.GetBotRequest) -> Message:
        return ladder_pb.GetBotResponse(bot=await self._ladders.bot(asked.ladder, asked.bot))

    async def _head_to_head(self, asked: ladder_pb.GetHeadToHeadRequest) -> Message:
        records = await self._ladders.head_to_head(asked.ladder, asked.bot, asked.version)
        return ladder_pb.GetHeadToHeadResponse(records=records)

    async def _rating_history(self, asked: ladder_pb.GetRatingHistoryRequest) -> Message:
        points = await self._ladders.rating_history(asked.ladder, asked.bot)
        return ladder_pb.GetRatingHistoryResponse(points=points)

    async def _match(self, asked: match_pb.GetMatchRequest) -> Message:
        return match_pb.GetMatchResponse(match=await self._matches.get(asked.match_id))

    async def _list_tournaments(self, asked: tournament_pb.ListTournamentsRequest) -> Message:
        found, more = await self._tournaments.page(asked.ladder, asked.page_size, asked.page_token)
        return tournament_pb.ListTournamentsResponse(tournaments=found, next_page_token=more)

    async def _standings(self, asked: tournament_pb.GetTournamentStandingsRequest) -> Message:
        standings = await self._tournaments.standings(asked.tournament)
        return tournament_pb.GetTournamentStandingsResponse(standings=standings)

    def _query(self, path: str, kind: type[Q], run: Callable[[Q], Awaitable[Message]]) -> Route:
        async def endpoint(request: Request) -> Response:
            asked = parse_query(kind, {**request.query_params, **request.path_params})
            return await self._responder.json(request, await run(asked))

        return Route(path, endpoint)

    async def _replayed(
        self, request: Request, match: MatchSummary, job: Callable[..., str], *args: object
    ) -> Response:
        if match.decisions > replays.MOST_DECISIONS:
            raise NotNow(
                f"the site replays matches of up to {replays.MOST_DECISIONS:,} moves: "
                "download the log, and use `sixgun replay`"
            )
        worker, match_id = self._responder.replay_worker, match.match_id
        try:
            return await respond(request, worker, JSON, job, match_id, None, *args)
        except replays.NeedsLog:
            packed = await self._matches.gzipped_log(match_id)
            return await respond(request, worker, JSON, job, match_id, packed, *args)

    async def _csv(self, request: Request, name: str, job: Callable[[T], str], rows: T) -> Response:
        response = await respond(request, self._responder.page_worker, "text/csv", job, rows)
        response.headers["Content-Disposition"] = attachment(f"{name}.csv")
        return response
