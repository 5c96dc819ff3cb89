"""The round of a ladder's play: bots are seated, offers become matches, and endings free seats."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

import structlog

from sixgun.engine import TIMEOUTS_TO_FORFEIT, Referee
from sixgun.v1.log_pb2 import Header
from sixgun.v1.match_pb2 import MatchSummary
from sixgun.v1.play_service_pb2 import Goodbye
from sixgun_server.callers import Caller
from sixgun_server.hosting.commit import CommitBuffer
from sixgun_server.hosting.connections.entrant import Entrant
from sixgun_server.hosting.connections.lobby import Lobby
from sixgun_server.hosting.play import recovery
from sixgun_server.hosting.play.live_match import LiveMatch
from sixgun_server.hosting.play.tables import Tables
from sixgun_server.hosting.resources import HostResources
from sixgun_server.hosting.scheduling.challenges import OpenChallenge
from sixgun_server.hosting.scheduling.offers import Offers, OpenOffer
from sixgun_server.hosting.scheduling.scheduler import Scheduler
from sixgun_server.hosting.standings import Rater
from sixgun_server.logging_setup import where_raised
from sixgun_server.metrics import LadderMetrics
from sixgun_server.store.matches.archive import live_summary
from sixgun_server.store.matches.journal import Journalled
from sixgun_server.times import wall_ms

log = structlog.get_logger()

_SEATING_EVERY_S = 0.25


class Floor:
    def __init__(self, services: HostResources, ledger: CommitBuffer, rater: Rater) -> None:
        self._name = name = ledger.ladder
        self._services = services
        self._ledger = ledger
        self._rater = rater
        self._metrics = LadderMetrics(services.metrics, name)
        self.tables = Tables(ledger, services.clock, self._metrics, self._ended)
        self._offers = Offers(self.tables, self._accepted, self._lapsed, self._ignored)
        self.seating = Scheduler(name, services, self.tables, self._offers, rater.estimate)
        self.lobby = Lobby(services, self.tables, self._offers, self.seating, self.seat_soon)
        self._challenge_of: dict[str, OpenChallenge] = {}
        self._seat_at = 0.0
        self._seating_due = False

    def restore(self, kept: Journalled) -> None:
        try:
            referee = recovery.replayed(kept.log, kept.secret)
        except Exception as error:
            log.error(
                "voiding an unreplayable match", match=kept.match_id, error=where_raised(error)
            )
            finished = recovery.voided(kept, self._name, self._ledger.next_number(), wall_ms())
            self._ledger.archive(finished, kept.rows)
            self._ledger.after_commit(self._stored, finished.summary)
            return
        players = referee.header.players
        entrants = [self.lobby.entrant(Caller(player.owner, player.bot)) for player in players]
        LiveMatch(self.tables, referee, kept, entrants)
        self.seating.occupy(kept.match_id, entrants, referee.header.tournament)

    def open(self) -> None:
        self.lobby.grant_grace()
        for match in self.tables.live.values():
            match.restart_clocks()
        self._services.clock.on_tick.append(self._tick)
        self._services.clock.on_stall.append(self.lobby.grant_grace)
        self._metrics.hosted.set(1)
        log.info("hosting", ladder=self._name, live_matches=len(self.tables.live))

    def close(self) -> None:
        clock = self._services.clock
        if self._tick in clock.on_tick:
            clock.on_tick.remove(self._tick)
            clock.on_stall.remove(self.lobby.grant_grace)
        for entrant in list(self.seating.present.values()):
            if entrant.link is not None:
                entrant.link.say_goodbye(Goodbye.REASON_RESTARTING)
        for match in self.tables.live.values():
            self.seating.release(match.id, [seat.entrant for seat in match.seats])
        for gauge in (
            self._metrics.hosted,
            self._metrics.live_matches,
            self._metrics.connected_bots,
            self._metrics.waiting_bots,
        ):
            gauge.set(0)

    def _tick(self, until: float) -> None:
        with self._restart_on_fault():
            self.tables.ring_alarms(until)
            for offer in self._offers.overdue(until):
                for entrant in offer.silent():
                    self._ignored(offer, entrant)
                self._offers.lapse(offer)
            self._metrics.live_matches.set(len(self.tables.live))
            self._metrics.connected_bots.set(len(self.seating.present))
            if until > self._seat_at:
                self._seat_at = until + _SEATING_EVERY_S
                self._metrics.waiting_bots.set(self.seating.without_opponent())
                self.seat_soon()

    def seat_soon(self) -> None:
        if not self._seating_due:
            self._seating_due = True
            asyncio.get_running_loop().call_soon(self._seat)

    def _seat(self) -> None:
        self._seating_due = False
        with self._restart_on_fault():
            if not self._ledger.abandoned:
                self.seating.seat_the_waiting()

    @contextmanager
    def _restart_on_fault(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            log.error("ladder failed", ladder=self._name, error=where_raised(error))
            self._ledger.on_failure()

    def _accepted(self, offer: OpenOffer, header: Header) -> None:
        fixture, kept = offer.fixture, Journalled(offer.match_id, offer.secret)
        with self._restart_on_fault():
            LiveMatch(self.tables, Referee(header, offer.secret), kept, offer.entrants).begin()
        for entrant in offer.entrants:
            entrant.matches_wanted -= 1
            # Another author's challenge must not use up a bot's hour.
            its_own = not fixture.challenge or fixture.challenge.owner == entrant.caller.owner
            if entrant.started_ms is not None and its_own and not fixture.tournament:
                entrant.started_ms.append(wall_ms())
        if fixture.challenge:
            self._challenge_of[offer.match_id] = fixture.challenge
            self._ledger.after_commit(fixture.challenge.updates.put, live_summary(header))

    def _ignored(self, offer: OpenOffer, entrant: Entrant) -> None:
        if entrant.grace_until < offer.made_at and not self._ledger.abandoned:
            self._strike(entrant, offer.made_at)

    def _lapsed(self, offer: OpenOffer) -> None:
        if offer.fixture.challenge:
            offer.fixture.challenge.lapsed(offer.fixture)
        self.seating.pairings.pop(offer.match_id, None)
        self._release(offer.match_id, offer.entrants)

    def _ended(self, match: LiveMatch, summary: MatchSummary) -> None:
        entrants = [seat.entrant for seat in match.seats]
        if challenge := self._challenge_of.pop(match.id, None):
            self._ledger.after_commit(challenge.updates.put, summary)
        else:
            for entrant, outcome in zip(entrants, summary.result.seats, strict=False):
                if outcome.timeouts < TIMEOUTS_TO_FORFEIT:
                    entrant.strikes = 0
                elif summary.rated or summary.tournament:
                    self._strike(entrant, match.began)
        quotas = self._services.exhibition.quotas
        if self._name in quotas:
            quotas[self._name] -= 1
        self._ledger.after_commit(self._stored, summary)
        self._release(match.id, entrants)

    def _release(self, match_id: str, entrants: list[Entrant]) -> None:
        self.seating.release(match_id, entrants)
        for entrant in entrants:
            self.lobby.see_off(entrant)
        self.seat_soon()

    def _stored(self, summary: MatchSummary) -> None:
        result = summary.result
        forfeited = any(seat.forfeited for seat in result.seats)
        outcome = "void" if result.voided else "forfeit" if forfeited else "played"
        self._metrics.matches[outcome].inc()
        lasted = summary.end_time.ToMilliseconds() - summary.start_time.ToMilliseconds()
        self._metrics.match_duration.observe(lasted / 1000)
        self._rater.notify()
        self.seating.tournaments.ended(summary)
        self.seating.pairings.pop(summary.match_id, None)
        log.info(
            "match ended",
            ladder=self._name,
            match=summary.match_id,
            bots=[player.bot for player in summary.players],
            ranks=[seat.rank for seat in result.seats],
            outcome=outcome,
        )

    def _strike(self, entrant: Entrant, began: float) -> None:
        suspension_s = self._services.config.limits.suspension_minutes * 60
        if entrant.strike(began, self._services.clock.now(), suspension_s):
            log.warning("bot suspended", ladder=self._name, bot=entrant.name)
