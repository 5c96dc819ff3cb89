"""The pages: each gathers its messages here, and a worker renders them."""

from contextlib import suppress
from math import ceil
from typing import Any

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from sixgun.errors import BadSetup
from sixgun.v1.match_pb2 import MatchSummary
from sixgun.v1.match_service_pb2 import ListMatchesRequest, ListMatchesResponse
from sixgun.v1.tournament_service_pb2 import ListTournamentsResponse
from sixgun_server.config import Config
from sixgun_server.errors import Invalid, NotFound, Unavailable
from sixgun_server.services.ladders import LadderService
from sixgun_server.services.matches import MatchService
from sixgun_server.services.tournaments import TournamentService
from sixgun_server.web import charts, visitors
from sixgun_server.web.http import Responder, parse_query

LEADERS = 5
ROWS = 100
MATCHES = 50
RECENT = 10
LIVE = 9
_RESULTS = ("won", "lost", "ahead", "level", "behind", "forfeited", "timed_out")


class Pages:
    def __init__(
        self,
        config: Config,
        ladders: LadderService,
        matches: MatchService,
        tournaments: TournamentService,
        responder: Responder,
    ) -> None:
        self._config = config
        self._ladders = ladders
        self._matches = matches
        self._tournaments = tournaments
        self._games = responder.games
        self._page = responder.page

    def routes(self) -> list[Route]:
        return [
            Route("/", self.home),
            Route("/ladders", lambda _: RedirectResponse("/")),
            Route("/ladders/{ladder:lower}", self.ladder),
            Route("/ladders/{ladder:lower}/bots/{bot}", self.bot),
            Route("/matches", self.matches),
            Route("/matches/{match_id}", self.match),
            Route("/tournaments", self.tournaments),
            Route("/tournaments/{tournament}", self.tournament),
            Route("/rules", lambda _: RedirectResponse(f"/rules/{self._games[0]}")),
            Route("/rules/{game:lower}", self.rules),
            Route("/play", self.tables),
            Route("/play/{ladder:lower}", self.seat),
        ]

    async def home(self, request: Request) -> Response:
        boards = []
        for ladder in await self._ladders.all():
            board = await self._ladders.leaderboard(ladder.name)
            boards.append((ladder, board, len(board.rows)))
            del board.rows[LEADERS:]
        return await self._page(
            request,
            "home.html",
            boards=boards,
            finals=await self._tournaments.coming_finals(),
            live=await self._live(*self._config.ladders),
            recent=await self._recent(),
        )

    async def ladder(self, request: Request) -> Response:
        name, page = request.path_params["ladder"], request.query_params.get("page", "1")
        ladder = await self._ladders.get(name)
        board = await self._ladders.leaderboard(name)
        pages = max(1, ceil(len(board.rows) / ROWS))
        if page not in map(str, range(1, pages + 1)):
            raise NotFound(f"this leaderboard has no page {page[:20]!r}")
        lead = charts.lead(board.rows)
        unrated = sorted(ladder.active_versions.keys() - {row.bot for row in board.rows})
        del board.rows[int(page) * ROWS :]
        del board.rows[: (int(page) - 1) * ROWS]
        return await self._page(
            request,
            "ladder.html",
            ladder=ladder,
            board=board,
            page=int(page),
            pages=pages,
            lead=lead,
            unrated=unrated[:ROWS],
            finals=await self._tournaments.coming_finals(name),
            live=await self._live(name),
            recent=await self._recent(ladder=name),
        )

    async def bot(self, request: Request) -> Response:
        ladder, version = request.path_params["ladder"], request.query_params.get("version", "")
        bot = await self._ladders.bot(ladder, request.path_params["bot"])
        name = bot.bot
        return await self._page(
            request,
            "bot.html",
            bot=bot,
            ladder=await self._ladders.get(ladder),
            version=version,
            records=(await self._ladders.head_to_head(ladder, name, version))[:ROWS],
            points=await self._ladders.rating_history(ladder, name),
            live=await self._live(ladder, bot=name),
            recent=await self._recent(ladder=ladder, bot=name, version=version),
            most_rows=ROWS,
        )

    async def matches(self, request: Request) -> Response:
        """Show the form with its matches, or with what is wrong with it."""
        known = {*ListMatchesRequest.DESCRIPTOR.fields_by_name, "result"}
        filters = {name: text for name, text in request.query_params.items() if name in known}
        page_token = filters.pop("page_token", "")
        # The form has one menu for what the API has as switches.
        query = {name: text for name, text in filters.items() if name != "result"}
        result = filters.get("result", "").strip().lower()
        found, problem = ListMatchesResponse(), ""
        try:
            if result not in ("", *_RESULTS):
                raise Invalid(f"result is one of {', '.join(_RESULTS)}")
            query |= {result: "true"} if result else {}
            paging = {"page_size": str(MATCHES), "page_token": page_token}
            found = await self._matches.search(parse_query(ListMatchesRequest, paging | query))
        except (Invalid, BadSetup) as error:
            problem = str(error)
        response = await self._page(
            request,
            "matches.html",
            filters=filters,
            query=query,
            page_token=page_token,
            found=found,
            problem=problem,
        )
        response.status_code = 400 if problem else 200
        return response

    async def match(self, request: Request) -> Response:
        match = await self._matches.get(request.path_params["match_id"])
        return await self._page(request, "match.html", match=match)

    async def tournaments(self, request: Request) -> Response:
        listed, more = await self._tournaments.page(
            "", ROWS, request.query_params.get("page_token", "")
        )
        found = ListTournamentsResponse(tournaments=listed, next_page_token=more)
        return await self._page(request, "tournaments.html", found=found)

    async def tournament(self, request: Request) -> Response:
        table = await self._tournaments.standings(request.path_params["tournament"])
        recent = await self._recent(tournament=table.tournament.name)
        return await self._page(request, "tournament.html", table=table, recent=recent)

    async def rules(self, request: Request) -> Response:
        game = request.path_params["game"]
        if game not in self._games:
            raise NotFound(f"there is no game {game[:80]!r}")
        return await self._page(request, "rules.html", name=game)

    async def tables(self, request: Request) -> Response:
        tables = {name: self._config.ladders[name].seats for name in visitors.ladders(self._config)}
        return await self._page(request, "play.html", tables=tables)

    async def seat(self, request: Request) -> Response:
        name = request.path_params["ladder"]
        ladder = visitors.ladder(self._config, self._ladders, name)
        return await self._page(
            request,
            "seat.html",
            ladder=name,
            seats=ladder.seats,
            opponents=ladder.house_bots,
            is_race=not ladder.rated,
            clock=visitors.CLOCK,
            away_s=self._config.limits.visitor_away_seconds,
        )

    async def _recent(self, **filters: Any) -> list[MatchSummary]:
        found = await self._matches.search(ListMatchesRequest(page_size=RECENT, **filters))
        return list(found.matches)

    async def _live(self, *ladders: str, bot: str = "") -> list[MatchSummary]:
        """Return a few live matches of each ladder, skipping any that is between hosts."""
        found = []
        for ladder in ladders:
            with suppress(Unavailable):
                found += await self._matches.newest_live(ladder, bot, ceil(LIVE / len(ladders)))
        return found
