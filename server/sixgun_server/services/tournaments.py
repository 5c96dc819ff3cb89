"""Entering and following tournaments. `tournament_admin` creates and changes them."""

from sqlalchemy import Connection

from sixgun.v1.tournament_service_pb2 import Tournament, TournamentStandings
from sixgun_server.callers import Caller
from sixgun_server.config import Config
from sixgun_server.errors import NotNow
from sixgun_server.services import paging
from sixgun_server.services.accounts import AccountService
from sixgun_server.services.refresh import Refresher
from sixgun_server.store.db.database import Database
from sixgun_server.store.ladders import catalogue
from sixgun_server.store.tournaments import entries, tournaments, waiting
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
        owner = None if caller.admin else self._accounts.allow_change(caller)
        name = await self._db.read(playable, self._config, tournament)
        return await self._write(entries.enter, name, owner, bot, wall_ms())

    async def withdraw(self, caller: Caller, tournament: str) -> Tournament:
        owner = self._accounts.allow_change(caller)
        name = await self._db.read(playable, self._config, tournament)
        return await self._write(entries.withdraw, name, owner, wall_ms())

    async def page(self, ladder: str, size: int, token: str) -> tuple[list[Tournament], str]:
        """Return tournaments, the last to open first, and the next page's token."""
        if ladder:
            catalogue.configured(self._config, ladder)
        size = paging.page_size(size, self._config.limits)
        after = paging.read_token(token, int, str) if token else None
        found = await self._db.read(
            tournaments.list_tournaments, wall_ms(), ladder, after, size + 1
        )
        for tournament in found:
            self._cancel_if_stranded(tournament)
        if len(found) <= size:
            return found, ""
        last = found[size - 1]
        return found[:size], paging.page_token(last.open_time.ToMilliseconds(), last.name)

    async def coming_finals(self, ladder: str = "") -> list[Tournament]:
        found = await self._db.read(tournaments.coming_finals, wall_ms(), ladder)
        return [final for final in found if _is_in_file(self._config, final.ladder)]

    async def standings(self, tournament: str) -> TournamentStandings:
        return await self._db.read(self._standings, tournament, wall_ms())

    def _standings(self, connection: Connection, typed: str, now_ms: int) -> TournamentStandings:
        name = tournaments.named(connection, typed).name
        table = tournaments.standings(connection, name, now_ms)
        if self._cancel_if_stranded(table.tournament):
            table.waiting.append(
                "Its ladder has left the server's file. It goes on only if the ladder is put back."
            )
        elif table.tournament.state == Tournament.STATE_OPEN:
            table.waiting.extend(waiting.reasons(connection, name, now_ms))
        return table

    def _cancel_if_stranded(self, tournament: Tournament) -> bool:
        """Show an unfinished tournament as cancelled while its ladder is out of the file."""
        is_over = tournament.state in (Tournament.STATE_CLOSED, Tournament.STATE_CANCELLED)
        if is_over or _is_in_file(self._config, tournament.ladder):
            return False
        tournament.state = Tournament.STATE_CANCELLED
        return True


def playable(connection: Connection, config: Config, typed: str) -> str:
    """Return a tournament's name as it is stored, or refuse one whose ladder has left the file."""
    row = tournaments.named(connection, typed)
    if not _is_in_file(config, row.ladder):
        raise NotNow(f"{row.name} cannot be played: its ladder, {row.ladder}, has left the file")
    return str(row.name)


def _is_in_file(config: Config, ladder: str) -> bool:
    return ladder in config.ladders and not config.ladders[ladder].past_season
