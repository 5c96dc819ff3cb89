"""Entering and following tournaments. `tournament_admin` creates and changes them."""

from sixgun.v1.tournament_service_pb2 import Tournament, TournamentStandings
from sixgun_server.callers import Caller
from sixgun_server.config import Config
from sixgun_server.services import paging
from sixgun_server.services.accounts import AccountService
from sixgun_server.services.refresh import Refresher
from sixgun_server.store.db.database import Database
from sixgun_server.store.ladders import catalogue
from sixgun_server.store.tournaments import entries, tournaments
from sixgun_server.times import wall_ms


class TournamentService:
    def __init__(
        self, config: Config, db: Database, refresher: Refresher, accounts: AccountService
    ) -> None:
        self._config = config
        self._db = db
        self._write = refresher.write
        self._accounts = accounts

    async def enter(self, caller: Caller, tournament: str, bot: str) -> Tournament:
        owner = self._accounts.allow_change(caller)
        return await self._write(entries.enter, tournament, owner, bot, wall_ms())

    async def withdraw(self, caller: Caller, tournament: str) -> Tournament:
        owner = self._accounts.allow_change(caller)
        return await self._write(entries.withdraw, tournament, owner, wall_ms())

    async def page(self, ladder: str, size: int, token: str) -> tuple[list[Tournament], str]:
        """Return tournaments, the last to open first, and the next page's token."""
        if ladder:
            catalogue.configured(self._config, ladder)
        size = paging.page_size(size, self._config.limits)
        after = paging.read_token(token, int, str) if token else None
        found = await self._db.read(
            tournaments.list_tournaments, wall_ms(), ladder, after, size + 1
        )
        if len(found) <= size:
            return found, ""
        last = found[size - 1]
        return found[:size], paging.page_token(last.open_time.ToMilliseconds(), last.name)

    async def standings(self, tournament: str) -> TournamentStandings:
        return await self._db.read(tournaments.standings, tournament, wall_ms())
