"""One ladder's live play, from its recovery to the moment this node gives it up."""

import asyncio
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from io import BytesIO
from itertools import islice
from typing import Any, Self

import structlog

from sixgun.games import PUBLIC
from sixgun.match._records import unframe
from sixgun.match._referee import TIMEOUTS_TO_FORFEIT, Referee
from sixgun.v1.game_pb2 import GameEvent
from sixgun.v1.log_pb2 import Header
from sixgun.v1.match_pb2 import Challenge, LiveUpdate, MatchSummary
from sixgun.v1.play_service_pb2 import Goodbye, Hello
from sixgun_server.callers import Caller
from sixgun_server.errors import NotFound, NotNow, OverLimit, Unavailable
from sixgun_server.hosting import recovery
from sixgun_server.hosting.challenges import OpenChallenge
from sixgun_server.hosting.entrant import Entrant
from sixgun_server.hosting.lease import Lease
from sixgun_server.hosting.ledger import Ledger
from sixgun_server.hosting.link import LocalLink
from sixgun_server.hosting.live_match import LiveMatch
from sixgun_server.hosting.lobby import Lobby
from sixgun_server.hosting.offers import Offers, OpenOffer
from sixgun_server.hosting.seating import Seating
from sixgun_server.hosting.services import Services
from sixgun_server.hosting.tables import Tables
from sixgun_server.hosting.updates import Updates
from sixgun_server.logs import where_raised
from sixgun_server.metrics import LadderMetrics
from sixgun_server.standings import Rater
from sixgun_server.store import archive, journal, ladders
from sixgun_server.store.archive import live_summary
from sixgun_server.store.journal import Journalled
from sixgun_server.times import wall_ms

log = structlog.get_logger()

_SEATING_EVERY_S = 0.25


class Host:
    """A `Venue`. After a failed commit it closes, and a new one starts from the journal."""

    def __init__(self, lease: Lease, services: Services, last_row: int, last_number: int) -> None:
        self.lease = lease
        self.name = name = lease.ladder
        self.began_after = last_number
        """The number of the last match that was stored before this host began."""
        self.closed = asyncio.Event()
        self.rater = Rater(services.db, name, services.config.ladders[name], lease.epoch)
        self._services = services
        self._ledger = Ledger(services.committer, lease, last_row, last_number, self.close)
        self._metrics = LadderMetrics(services.metrics, name)
        self._tables = Tables(self._ledger, services.clock, self._metrics, self._ended)
        self._offers = Offers(self._tables, self._accepted, self._lapsed, self._ignored)
        self._seating = Seating(name, services, self._tables, self._offers, self.rater.estimate)
        self._lobby = Lobby(services, self._tables, self._offers, self._seating, self._seat_soon)
        self._challenge_of: dict[str, OpenChallenge] = {}
        self._listeners: set[Updates[Any]] = set()
        self._rating: asyncio.Task[None] | None = None
        self._seat_at = 0.0
        self._seating_due = False

    @classmethod
    async def recover(cls, lease: Lease, services: Services) -> Self:
        name = lease.ladder
        journalled = await services.db.read(journal.load, name)
        last_row = max((kept.rows[-1] for kept in journalled), default=0)
        host = cls(lease, services, last_row, await services.db.read(archive.last_number, name))
        try:
            for kept in journalled:
                host._restore(kept)
                await asyncio.sleep(0)
            await host.refresh()
            await host._ledger.settled()
        except BaseException:
            host.close()
            raise
        host._open()
        return host

    @property
    def live_count(self) -> int:
        return len(self._tables.live)

    def excuse(self, bot: str) -> None:
        """Its stream was lost by the node that relayed it."""
        self._lobby.excuse(bot)

    async def refresh(self) -> None:
        """Take up what an operator or an author has changed in the database."""
        ladder = self._services.config.ladders[self.name]
        self._seating.state = await self._services.db.read(ladders.state, self.name, ladder)
        await self._seating.tournaments.refresh()
        self.rater.notify()

    async def hand_over(self) -> None:
        """Close, once the moves that have been read are stored."""
        try:
            await self._ledger.settled()
        except Unavailable:
            pass
        finally:
            self.close()

    def close(self) -> None:
        if self.closed.is_set():
            return
        self.closed.set()
        self._ledger.abandon()
        if self._rating is not None:
            self._rating.cancel()
            self._services.clock.on_tick.remove(self._tick)
            self._services.clock.on_stall.remove(self._lobby.grant_grace)
        for entrant in list(self._seating.present.values()):
            if entrant.link is not None:
                entrant.link.say_goodbye(Goodbye.REASON_RESTARTING)
        for match in self._tables.live.values():
            self._seating.release(match.id, [seat.entrant for seat in match.seats])
        for listener in self._listeners:
            listener.close(Unavailable(f"ladder {self.name} is restarting; try again shortly"))
        for gauge in (
            self._metrics.hosted,
            self._metrics.live_matches,
            self._metrics.connected_bots,
            self._metrics.waiting_bots,
        ):
            gauge.set(0)

    async def connect(self, caller: Caller, hello: Hello) -> LocalLink:
        return await self._lobby.connect(caller, hello)

    async def live_matches(self, bot: str, limit: int) -> list[MatchSummary]:
        matches: Iterator[LiveMatch] = reversed(self._tables.live.values())
        if bot:
            seats = self._lobby.entrants[bot].seats if bot in self._lobby.entrants else {}
            matches = (seat.match for seat in reversed(seats.values()))
        found = [live_summary(match.header) for match in islice(matches, limit)]
        await self._ledger.settled()
        return found

    async def live_match(self, match_id: str) -> MatchSummary | None:
        match = self._tables.live.get(match_id)
        await self._ledger.settled()
        return live_summary(match.header) if match else None

    async def events(
        self, caller: Caller, match_id: str, start: int, limit: int
    ) -> list[GameEvent]:
        match = await self._live(match_id)
        seats = (seat.number for seat in match.seats if seat.entrant.name == caller.bot)
        events = _events(bytes(match.kept.log), next(seats, PUBLIC))
        await self._ledger.settled()
        return await asyncio.to_thread(lambda: list(islice(events, start, start + limit)))

    async def watch(self, match_id: str) -> AsyncGenerator[LiveUpdate, None]:
        with self._listening((await self._live(match_id)).watch()) as updates:
            while True:
                update = await updates.get()
                yield update
                if update.match.HasField("result"):
                    return

    async def challenge(
        self, caller: Caller, challenge: Challenge
    ) -> AsyncGenerator[MatchSummary, None]:
        await self._ledger.settled()
        config, challenges = self._services.config, self._seating.challenges
        most = config.limits.challenges_per_owner
        if sum(each.owner == caller.owner for each in challenges) >= most:
            raise OverLimit(f"you have reached the limit of {most} open challenges on one ladder")
        if self._seating.state.paused:
            raise NotNow(f"ladder {self.name} is paused")
        wanted = OpenChallenge(caller, challenge, config.ladders[self.name], self._lobby.entrants)
        self._seating.add_challenge(wanted)
        self._seat_soon()
        try:
            with self._listening(wanted.updates) as updates:
                for _ in range(2 * wanted.matches):
                    yield await updates.get()
        finally:
            challenges.remove(wanted)

    async def void(self, match_id: str, reason: str) -> bool:
        if match := self._tables.live.get(match_id):
            match.void(reason)
        await self._ledger.settled()
        return match is not None

    async def _live(self, match_id: str) -> LiveMatch:
        if match_id not in self._tables.live or self.closed.is_set():
            await self._ledger.settled()
            raise NotFound(f"there is no live match {match_id!r}")
        return self._tables.live[match_id]

    @contextmanager
    def _listening(self, updates: Updates[Any]) -> Iterator[Updates[Any]]:
        self._listeners.add(updates)
        try:
            yield updates
        finally:
            self._listeners.remove(updates)
            updates.close()

    def _restore(self, kept: Journalled) -> None:
        try:
            referee = recovery.replayed(kept.log, kept.secret)
        except Exception as error:
            log.error(
                "voiding an unreplayable match", match=kept.match_id, error=where_raised(error)
            )
            finished = recovery.voided(kept, self.name, self._ledger.next_number(), wall_ms())
            self._ledger.archive(finished, kept.rows)
            self._ledger.then(self._stored, finished.summary)
            return
        players = referee.header.players
        entrants = [self._lobby.entrant(Caller(player.owner, player.bot)) for player in players]
        LiveMatch(self._tables, referee, kept, entrants)
        self._seating.occupy(kept.match_id, entrants, referee.header.tournament)

    def _open(self) -> None:
        self._lobby.grant_grace()
        for match in self._tables.live.values():
            match.restart_clocks()
        self._services.clock.on_tick.append(self._tick)
        self._services.clock.on_stall.append(self._lobby.grant_grace)
        self._rating = asyncio.create_task(self.rater.run())
        self._metrics.hosted.set(1)
        log.info("hosting", ladder=self.name, live_matches=len(self._tables.live))

    def _tick(self, until: float) -> None:
        with self._restart_on_fault():
            self._tables.ring_alarms(until)
            for offer in self._offers.overdue(until):
                for entrant in offer.silent():
                    self._ignored(offer, entrant)
                self._offers.lapse(offer)
            self._metrics.live_matches.set(len(self._tables.live))
            self._metrics.connected_bots.set(len(self._seating.present))
            if until > self._seat_at:
                self._seat_at = until + _SEATING_EVERY_S
                self._metrics.waiting_bots.set(self._seating.without_opponent())
                self._seat_soon()

    def _seat_soon(self) -> None:
        if not self._seating_due:
            self._seating_due = True
            asyncio.get_running_loop().call_soon(self._seat)

    def _seat(self) -> None:
        self._seating_due = False
        with self._restart_on_fault():
            if not self.closed.is_set():
                self._seating.seat_the_waiting()

    @contextmanager
    def _restart_on_fault(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            log.error("ladder failed", ladder=self.name, error=where_raised(error))
            self.close()

    def _accepted(self, offer: OpenOffer, header: Header) -> None:
        fixture, kept = offer.fixture, Journalled(offer.match_id, offer.secret)
        with self._restart_on_fault():
            LiveMatch(self._tables, Referee(header, offer.secret), kept, offer.entrants).begin()
        for entrant in offer.entrants:
            entrant.matches_wanted -= 1
            # Another author's challenge must not use up a bot's hour.
            its_own = not fixture.challenge or fixture.challenge.owner == entrant.caller.owner
            if entrant.started_ms is not None and its_own and not fixture.tournament:
                entrant.started_ms.append(wall_ms())
        if fixture.challenge:
            self._challenge_of[offer.match_id] = fixture.challenge
            self._ledger.then(fixture.challenge.updates.put, live_summary(header))

    def _ignored(self, offer: OpenOffer, entrant: Entrant) -> None:
        if entrant.grace_until < offer.made_at and not self.closed.is_set():
            self._strike(entrant, offer.made_at)

    def _lapsed(self, offer: OpenOffer) -> None:
        if offer.fixture.challenge:
            offer.fixture.challenge.lapsed(offer.fixture)
        self._seating.pairings.pop(offer.match_id, None)
        self._release(offer.match_id, offer.entrants)

    def _ended(self, match: LiveMatch, summary: MatchSummary) -> None:
        entrants = [seat.entrant for seat in match.seats]
        if challenge := self._challenge_of.pop(match.id, None):
            self._ledger.then(challenge.updates.put, summary)
        else:
            for entrant, outcome in zip(entrants, summary.result.seats, strict=False):
                if outcome.timeouts < TIMEOUTS_TO_FORFEIT:
                    entrant.strikes = 0
                elif summary.rated or summary.tournament:
                    self._strike(entrant, match.began)
        quotas = self._services.exhibition.quotas
        if self.name in quotas:
            quotas[self.name] -= 1
        self._ledger.then(self._stored, summary)
        self._release(match.id, entrants)

    def _release(self, match_id: str, entrants: list[Entrant]) -> None:
        self._seating.release(match_id, entrants)
        for entrant in entrants:
            self._lobby.see_off(entrant)
        self._seat_soon()

    def _stored(self, summary: MatchSummary) -> None:
        result = summary.result
        forfeited = any(seat.forfeited for seat in result.seats)
        outcome = "void" if result.voided else "forfeit" if forfeited else "played"
        self._metrics.matches[outcome].inc()
        lasted = summary.end_time.ToMilliseconds() - summary.start_time.ToMilliseconds()
        self._metrics.match_duration.observe(lasted / 1000)
        self.rater.notify()
        self._seating.tournaments.ended(summary)
        self._seating.pairings.pop(summary.match_id, None)
        log.info(
            "match ended",
            ladder=self.name,
            match=summary.match_id,
            bots=[player.bot for player in summary.players],
            ranks=[seat.rank for seat in result.seats],
            outcome=outcome,
        )

    def _strike(self, entrant: Entrant, began: float) -> None:
        suspension_s = self._services.config.limits.suspension_minutes * 60
        if entrant.strike(began, self._services.clock.now(), suspension_s):
            log.warning("bot suspended", ladder=self.name, bot=entrant.name)


def _events(log: bytes, viewer: int) -> Iterator[GameEvent]:
    for record, _ in unframe(BytesIO(log)):
        for event in (*record.opening.events, *record.decision.events):
            own = (form.event for form in event.private_forms if form.seat == viewer)
            yield next(own, event.public_form)
