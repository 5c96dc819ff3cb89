"""What an operator does to tournaments. As in `admin`, the gRPC port has checked the token."""

from typing import Any

import structlog
from sqlalchemy import Connection, Row

from sixgun.v1.tournament_service_pb2 import Tournament
from sixgun_server import names
from sixgun_server.config import Config
from sixgun_server.errors import Invalid
from sixgun_server.services.refresh import Refresher
from sixgun_server.services.tournaments import playable
from sixgun_server.store.accounts import roster
from sixgun_server.store.db.database import Database
from sixgun_server.store.ladders import catalogue
from sixgun_server.store.tournaments import entries, opening, replays, tournaments
from sixgun_server.times import wall_ms
from sixgun_server.tournaments.plan import MOST_BUDGET, MOST_MATCHES_PER_TABLE, Format
from sixgun_server.tournaments.stages import MOST_STAGES

log = structlog.get_logger()


class TournamentAdminService:
    def __init__(self, config: Config, db: Database, refresher: Refresher) -> None:
        self._config = config
        self._db = db
        self._write = refresher.write

    async def create(
        self,
        name: str,
        ladder: str,
        *,
        opens_ms: int | None,
        closes_ms: int | None,
        deadline_ms: int | None,
        matches_per_pairing: int,
        budget: int,
        final: bool,
        stages: int = 0,
        replay_of: str = "",
        top: int = 0,
    ) -> Tournament:
        names.check_name("a tournament", name)
        if replay_of:
            source = await self._db.read(tournaments.named, replay_of)
            _check_replay(source, ladder, deadline_ms)
            replay_of, ladder, final = source.name, source.ladder, True
            if not (matches_per_pairing or budget):
                matches_per_pairing, budget = source.matches_per_pairing, source.budget
        elif top:
            raise Invalid("only a replay has a top: name the tournament to take it from")
        settings, now_ms = catalogue.current(self._config, ladder), wall_ms()
        if final and not settings.takes_submissions:
            raise Invalid(f"a final is among submitted bots, and ladder {ladder} takes none")
        final = final or settings.bots == "submitted"
        form = _format(settings.seats, matches_per_pairing, budget, final)

        if stages > MOST_STAGES:
            raise Invalid(f"a final has at most {MOST_STAGES} stages")
        if stages > 1 and not (final and budget):
            raise Invalid("only a final with a budget plays in stages")

        if replay_of:
            opens_ms, deadline_ms = max(opens_ms or 0, now_ms), now_ms
        else:
            opens_ms, deadline_ms = _times(form, opens_ms, deadline_ms, now_ms)
        if closes_ms is None and not final:
            raise Invalid("a tournament needs a closing time, unless it is a final")
        if closes_ms is not None and closes_ms <= max(opens_ms, now_ms):
            raise Invalid("a tournament's closing time must be in the future, after its opening")

        def create(connection: Connection) -> Tournament:
            created = tournaments.create(
                connection,
                name,
                ladder,
                opens_ms=opens_ms,
                closes_ms=closes_ms or tournaments.NEVER_MS,
                deadline_ms=deadline_ms,
                matches_per_pairing=form.matches_per_table,
                budget=budget,
                final=final,
                stages=stages,
                replay_of=replay_of,
                now_ms=now_ms,
            )
            return replays.copy_entries(connection, name, top, now_ms) if replay_of else created

        return await self._write(create)

    async def cancel(self, name: str) -> Tournament:
        name = (await self._db.read(tournaments.named, name)).name
        return await self._write(tournaments.cancel, name, wall_ms())

    async def extend(
        self, name: str, deadline_ms: int | None, closes_ms: int | None, who: str = ""
    ) -> Tournament:
        """Move the times for everyone, or the deadline for the owner that `who` means."""
        if deadline_ms is None and closes_ms is None:
            raise Invalid("give a new deadline, a new closing time, or both")
        name, owner = await self._db.read(playable, self._config, name), None
        if not who:
            extended = await self._write(
                tournaments.extend, name, deadline_ms, closes_ms, wall_ms()
            )
        elif deadline_ms is None or closes_ms is not None:
            raise Invalid("one owner can have a later deadline, but not a later close")
        else:
            owner = await self._db.read(roster.find_owner, who)
            extended = await self._write(entries.extend, name, owner, deadline_ms, wall_ms())
        log.info("tournament extended", tournament=name, owner=owner)
        return extended

    async def start(self, name: str) -> Tournament:
        name = await self._db.read(playable, self._config, name)
        started = await self._write(opening.start, name, wall_ms())
        log.info("tournament started", tournament=name)
        return started

    async def set_disqualified(self, name: str, bot: str, reason: str | None) -> Tournament:
        """Disqualify an entry, or with no reason take that back."""
        names.check_remark("a reason", reason or "")
        name = (await self._db.read(tournaments.named, name)).name
        changed = await self._write(entries.set_disqualified, name, bot, reason, wall_ms())
        event = "entry reinstated" if reason is None else "entry disqualified"
        log.info(event, tournament=name, bot=bot, reason=reason)
        return changed


def _check_replay(source: Row[Any], ladder: str, deadline_ms: int | None) -> None:
    if ladder not in ("", source.ladder):
        raise Invalid(f"{source.name} was played on ladder {source.ladder}, and so is its replay")
    if deadline_ms is not None:
        raise Invalid("a replay has no deadline, since its versions are frozen: give an opening")


def _times(
    form: Format, opens_ms: int | None, deadline_ms: int | None, now_ms: int
) -> tuple[int, int | None]:
    """Return the opening and the deadline, each of which defaults from the other."""
    if opens_ms is None:
        opens_ms = now_ms if deadline_ms is None else deadline_ms
    if opens_ms < 0:
        raise Invalid("a tournament cannot open before 1970")
    if deadline_ms is None and (form.paired or form.budget):
        if opens_ms <= now_ms:
            what = "a final" if form.paired else "a tournament with a budget"
            raise Invalid(f"{what} must know its entries before it opens: give it a deadline")
        deadline_ms = opens_ms
    if deadline_ms is not None and not now_ms < deadline_ms <= opens_ms:
        raise Invalid("the deadline must be in the future, and not after the opening")
    return opens_ms, deadline_ms


def _format(seats: int, matches_per_pairing: int, budget: int, final: bool) -> Format:
    if not budget:
        if not 1 <= matches_per_pairing <= MOST_MATCHES_PER_TABLE:
            raise Invalid(f"a pairing plays from 1 to {MOST_MATCHES_PER_TABLE} matches")
        to_whole_deals = -matches_per_pairing % seats if final else 0
        return Format(seats, matches_per_pairing + to_whole_deals, paired=final)
    if matches_per_pairing:
        raise Invalid("give a budget or the matches for each pairing, not both")
    form = Format(seats, budget=budget, paired=final)
    if not form.matches_per_deal <= budget <= MOST_BUDGET:
        raise Invalid(f"a budget here is from {form.matches_per_deal} to {MOST_BUDGET:,} matches")
    return form
