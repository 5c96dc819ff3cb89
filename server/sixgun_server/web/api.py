"""The read-only JSON, and the files to download."""

import gzip
from collections.abc import Awaitable, Callable
from typing import Any

from sqlalchemy import Connection
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from sixgun.games import EVERYTHING, PUBLIC
from sixgun.support.spreadsheet import leaderboard_csv, tournament_csv
from sixgun.v1 import ladder_service_pb2 as ladder_pb
from sixgun.v1 import match_service_pb2 as match_pb
from sixgun.v1 import tournament_service_pb2 as tournament_pb
from sixgun.v1.match_pb2 import MatchSummary
from sixgun_server.access.authenticator import token_in
from sixgun_server.errors import BadToken, Forbidden, NotFound, NotNow
from sixgun_server.store.matches import history
from sixgun_server.web import replays
from sixgun_server.web.site import (
    JSON,
    A,
    Q,
    Site,
    address,
    answer,
    ask,
    attachment,
    encoding,
    question,
    takes_gzip,
)

_VIEWERS = {"all": EVERYTHING, "public": PUBLIC} | {str(seat): seat for seat in range(64)}


class Api:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._db = site.node.db

    def routes(self) -> list[Route]:
        query, site = self._query, self._site
        ladders, matches, tournaments = site.ladders, site.matches, site.tournaments
        ladder = "/api/ladders/{ladder}"
        bot = ladder + "/bots/{bot}"
        match = "/api/matches/{match_id}"
        return [
            query("/api/ladders", ladders.ListLadders, ladder_pb.ListLaddersRequest),
            query(ladder, ladders.GetLadder, ladder_pb.GetLadderRequest),
            query(f"{ladder}/leaderboard", ladders.GetLeaderboard, ladder_pb.GetLeaderboardRequest),
            query(bot, ladders.GetBot, ladder_pb.GetBotRequest),
            query(f"{bot}/head-to-head", ladders.GetHeadToHead, ladder_pb.GetHeadToHeadRequest),
            query(f"{bot}/history", ladders.GetRatingHistory, ladder_pb.GetRatingHistoryRequest),
            query("/api/matches", matches.ListMatches, match_pb.ListMatchesRequest),
            query(match, matches.GetMatch, match_pb.GetMatchRequest),
            query(
                "/api/tournaments",
                tournaments.ListTournaments,
                tournament_pb.ListTournamentsRequest,
            ),
            query(
                "/api/tournaments/{tournament}",
                tournaments.GetTournamentStandings,
                tournament_pb.GetTournamentStandingsRequest,
            ),
            Route(f"{match}/notes", self.notes),
            Route(f"{match}/replay", self.replay),
            Route(match + "/replay/{viewer}/{page}", self.frames),
            Route("/matches/{match_id}/log", self.log),
            Route("/ladders/{ladder}/leaderboard.csv", self.leaderboard_csv),
            Route("/tournaments/{tournament}/standings.csv", self.standings_csv),
        ]

    async def notes(self, request: Request) -> Response:
        token = token_in(request.headers.items())
        if not token:
            raise BadToken("notes are for a bot's owner alone: send Authorization: Bearer TOKEN")
        caller = await self._site.node.auth.identify(token, address(request))
        if not caller.owner:
            raise Forbidden("notes need an owner's token or a bot's, not an admin's")
        match = await self._site.finished_match(request.path_params["match_id"])
        notes = await self._db.read(history.notes, match, caller.owner)
        response = await self._site.json(request, match_pb.GetNotesResponse(notes=notes))
        response.headers["Cache-Control"] = "no-store"
        return response

    async def replay(self, request: Request) -> Response:
        return await self._replayed(request, replays.summary)

    async def frames(self, request: Request) -> Response:
        viewer, page = request.path_params["viewer"], request.path_params["page"]
        if viewer not in _VIEWERS or not (page.isdecimal() and len(page) < 10):
            raise NotFound("frames are at replay/VIEWER/PAGE, with all, public or a seat's number")
        return await self._replayed(request, replays.frames, _VIEWERS[viewer], int(page))

    async def log(self, request: Request) -> Response:
        match = await self._site.finished_match(request.path_params["match_id"])
        zipped = takes_gzip(request)
        data = await self._db.read(_packed_log if zipped else _plain_log, match)
        headers = encoding(zipped) | {"Content-Disposition": attachment(f"{match.match_id}.sglog")}
        return Response(data, media_type="application/octet-stream", headers=headers)

    async def leaderboard_csv(self, request: Request) -> Response:
        asked = ladder_pb.GetLeaderboardRequest(**request.path_params)
        found = await ask(self._site.ladders.GetLeaderboard, asked)
        return await self._csv(request, asked.ladder, leaderboard_csv, found.leaderboard)

    async def standings_csv(self, request: Request) -> Response:
        asked = tournament_pb.GetTournamentStandingsRequest(**request.path_params)
        found = await ask(self._site.tournaments.GetTournamentStandings, asked)
        return await self._csv(request, asked.tournament, tournament_csv, found.standings)

    def _query(self, path: str, method: Callable[[Q, Any], Awaitable[A]], kind: type[Q]) -> Route:
        async def endpoint(request: Request) -> Response:
            asked = question(kind, {**request.query_params, **request.path_params})
            return await self._site.json(request, await ask(method, asked))

        return Route(path, endpoint)

    async def _replayed(self, request: Request, job: Callable[..., str], *args: int) -> Response:
        match = await self._site.finished_match(request.path_params["match_id"])
        if match.decisions > replays.MOST_DECISIONS:
            raise NotNow(
                f"the site replays matches of up to {replays.MOST_DECISIONS:,} moves: "
                "download the log, and use `sixgun replay`"
            )
        worker, match_id = self._site.replayer, match.match_id
        try:
            return await answer(request, worker, JSON, job, match_id, None, *args)
        except replays.NeedsLog:
            packed = await self._db.read(_packed_log, match)
            return await answer(request, worker, JSON, job, match_id, packed, *args)

    async def _csv(self, request: Request, name: str, job: Callable[[A], str], rows: A) -> Response:
        response = await answer(request, self._site.printer, "text/csv", job, rows)
        response.headers["Content-Disposition"] = attachment(f"{name}.csv")
        return response


def _packed_log(connection: Connection, match: MatchSummary) -> bytes:
    return history.packed_logs(connection, match.ladder, match.number - 1, match.number)[0].gzip


def _plain_log(connection: Connection, match: MatchSummary) -> bytes:
    return gzip.decompress(_packed_log(connection, match))
