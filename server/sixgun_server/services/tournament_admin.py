"""What an operator does to tournaments. As in `admin`, the gRPC port has checked the token."""

import structlog

from sixgun.v1.tournament_service_pb2 import Tournament
from sixgun_server import names
from sixgun_server.config import Config
from sixgun_server.errors import Invalid
from sixgun_server.ratings.tournament.plan import MOST_BUDGET, MOST_MATCHES_PER_TABLE, Format
from sixgun_server.services.refresh import Refresher
from sixgun_server.store.ladders import catalogue
from sixgun_server.store.tournaments import entries, tournaments
from sixgun_server.times import wall_ms

log = structlog.get_logger()


class TournamentAdminService:
    def __init__(self, config: Config, refresher: Refresher) -> None:
        self._config = config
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
    ) -> Tournament:
        names.check_name("a tournament", name)
        settings, now_ms = catalogue.current(self._config, ladder), wall_ms()
        if final and not settings.takes_submissions:
            raise Invalid(f"a final is among submitted bots, and ladder {ladder} takes none")
        final = final or settings.bots == "submitted"
        form = _format(settings.seats, matches_per_pairing, budget, final)

        if opens_ms is None:
            opens_ms = now_ms if deadline_ms is None else deadline_ms
        if opens_ms < 0:
            raise Invalid("a tournament cannot open before 1970")
        if deadline_ms is None and (final or budget):
            if opens_ms <= now_ms:
                what = "a final" if final else "a tournament with a budget"
                raise Invalid(f"{what} must know its entries before it opens: give it a deadline")
            deadline_ms = opens_ms
        if deadline_ms is not None and not now_ms < deadline_ms <= opens_ms:
            raise Invalid("the deadline must be in the future, and not after the opening")
        if closes_ms is None and not final:
            raise Invalid("a tournament needs a closing time, unless it is a final")
        if closes_ms is not None and closes_ms <= max(opens_ms, now_ms):
            raise Invalid("a tournament's closing time must be in the future, after its opening")

        return await self._write(
            tournaments.create,
            name,
            ladder,
            opens_ms=opens_ms,
            closes_ms=closes_ms or tournaments.NEVER_MS,
            deadline_ms=deadline_ms,
            matches_per_pairing=form.matches_per_table,
            budget=budget,
            final=final,
            now_ms=now_ms,
        )

    async def cancel(self, name: str) -> Tournament:
        return await self._write(tournaments.cancel, name, wall_ms())

    async def extend(self, name: str, deadline_ms: int | None, closes_ms: int | None) -> Tournament:
        if deadline_ms is None and closes_ms is None:
            raise Invalid("give a new deadline, a new closing time, or both")
        extended = await self._write(tournaments.extend, name, deadline_ms, closes_ms, wall_ms())
        log.info("tournament extended", tournament=name)
        return extended

    async def set_disqualified(self, name: str, bot: str, reason: str | None) -> Tournament:
        """Disqualify an entry, or with no reason take that back."""
        names.check_remark("a reason", reason or "")
        changed = await self._write(entries.set_disqualified, name, bot, reason, wall_ms())
        event = "entry reinstated" if reason is None else "entry disqualified"
        log.info(event, tournament=name, bot=bot, reason=reason)
        return changed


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
