"""Runs the rounds in which each source proposes tables, and follows each offer to its end."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from math import inf

import structlog

from sixgun.engine import TIMEOUTS_TO_FORFEIT
from sixgun.v1.log_pb2 import Header
from sixgun.v1.match_pb2 import Challenge, MatchSummary
from sixgun.v1.play_service_pb2 import Waiting
from sixgun_server.callers import Caller
from sixgun_server.errors import DatabaseAway, NotNow
from sixgun_server.hosting import messages
from sixgun_server.hosting.commit import CommitBuffer
from sixgun_server.hosting.connections.connection import Connection
from sixgun_server.hosting.connections.lobby import Lobby
from sixgun_server.hosting.connections.presence import Presence
from sixgun_server.hosting.grace import Grace
from sixgun_server.hosting.match_index import MatchIndex
from sixgun_server.hosting.resources import HostResources
from sixgun_server.hosting.scheduling.availability import Availability
from sixgun_server.hosting.scheduling.bookings import Bookings, Fixture
from sixgun_server.hosting.scheduling.free_bots import FreeBots
from sixgun_server.hosting.scheduling.hourly_cap import HourlyCap
from sixgun_server.hosting.scheduling.offers import LAPSE_S, PROMPT_S, OpenOffer
from sixgun_server.hosting.scheduling.sandboxes.lifecycle import Sandboxes
from sixgun_server.hosting.scheduling.seat_time import SeatTime
from sixgun_server.hosting.scheduling.sources.challenges import Challenges
from sixgun_server.hosting.scheduling.sources.connected import ConnectedTables
from sixgun_server.hosting.scheduling.sources.open_challenge import OpenChallenge
from sixgun_server.hosting.scheduling.sources.source import Round, Source
from sixgun_server.hosting.scheduling.sources.submitted import SubmittedTables
from sixgun_server.hosting.scheduling.sources.tournament_tables import TournamentTables
from sixgun_server.hosting.scheduling.strikes import Strikes
from sixgun_server.hosting.scheduling.tournaments import Tournaments
from sixgun_server.logging_setup import where_raised
from sixgun_server.store.ladders import ladders
from sixgun_server.store.matches import suspensions
from sixgun_server.store.matches.suspensions import Suspension
from sixgun_server.times import wall_ms

log = structlog.get_logger()

RETRY_SOURCE_S = 5.0
"""How long a source that has raised sits out. The others go on."""


class Scheduler:
    """Makes offers, and keeps their seats booked until they lapse or their matches end."""

    def __init__(
        self,
        resources: HostResources,
        commits: CommitBuffer,
        lobby: Lobby,
        grace: Grace,
        presence: Presence,
        sandboxes: Sandboxes,
        seat_time: SeatTime,
        estimate: Callable[[str, str], tuple[float, float]],
    ) -> None:
        self.offers = MatchIndex[OpenOffer]()
        self._name = name = commits.ladder
        ladder, limits = resources.config.ladders[name], resources.config.limits
        self._ladder, self._suspension_s = ladder, limits.suspension_minutes * 60
        self._db, clock = resources.db, resources.clock
        self._clock, self._failures = clock, resources.metrics.source_failures
        self._commits = commits
        self._lobby = lobby
        self._grace = grace
        self._presence = presence
        self._sandboxes = sandboxes
        self._state = ladders.LadderState()
        self._bookings = bookings = Bookings(resources.owner_load)
        self._strikes = Strikes(name, self._suspension_s, self._store_suspension)
        self._hourly_cap = HourlyCap(self._db, name, ladder.matches_per_hour)
        self._availability = availability = Availability(
            limits, clock, bookings, self.offers, self._strikes, self._hourly_cap, presence
        )
        self._free = FreeBots(ladder.seats, clock, lobby, availability, bookings)
        self._tournaments = tournaments = Tournaments(self._db, name, ladder.game_options)
        self.challenges = Challenges(resources, commits, lobby, availability, bookings, tournaments)
        self._sources: tuple[Source, Source, Source, Source] = (
            TournamentTables(tournaments, lobby, availability, sandboxes),
            self.challenges,
            SubmittedTables(ladder, clock, lobby, availability, seat_time, sandboxes, estimate),
            ConnectedTables(ladder, clock, lobby, availability, seat_time, estimate),
        )
        """In the order in which they get to choose."""
        self._retry_at: dict[Source, float] = {}

    async def refresh(self) -> None:
        self._state = await self._db.read(ladders.state, self._name, self._ladder)
        with self._isolating(self._sources[0]):
            await self._tournaments.refresh()

    async def store_entry_versions(self) -> None:
        connections = self._lobby.connections.items()
        connected = {bot: each.version for bot, each in connections if not each.caller.assignment}
        with self._isolating(self._sources[0]):
            await self._tournaments.store_versions(connected, wall_ms())

    async def load_suspensions(self) -> None:
        for bot, version, until_ms in await self._db.read(suspensions.load, self._name):
            # The operator may have shortened suspensions since.
            left_s = min((until_ms - wall_ms()) / 1000, self._suspension_s)
            self._strikes.restore(bot, version, self._clock.now() + left_s)

    def close(self) -> None:
        self.offers.clear()
        self._bookings.clear()

    @property
    def house_tables(self) -> int:
        return self._bookings.house_tables

    def is_booked(self, bot: str) -> bool:
        return bool(self._bookings.of(bot))

    def count_without_opponent(self) -> int:
        return self._free.count_without_opponent()

    # Bots and challenges coming and going.

    async def prepare_for(self, caller: Caller, live: Iterable[Header]) -> None:
        await self._hourly_cap.load(caller, live)

    def add_bot(self, connection: Connection) -> None:
        self._free.add(connection.caller.bot)

    def warn_of_frozen_version(self, connection: Connection) -> None:
        bot, version = connection.caller.bot, connection.version
        if frozen := self._tournaments.other_version(bot, version, wall_ms()):
            detail = "{} takes only version {}, which was frozen at its deadline".format(*frozen)
            waiting = Waiting(reason=Waiting.REASON_FROZEN_VERSION, detail=detail)
            connection.send(messages.message(waiting=waiting))

    def remove_bot(self, connection: Connection) -> list[OpenOffer]:
        """Lapse the offers of a bot that has disconnected or asked to leave, and return them."""
        self._free.remove(connection.caller.bot)
        offers = list(self.offers.of(connection.caller.bot).values())
        for offer in offers:
            if connection in offer.unanswered() and offer.made_at + PROMPT_S <= self._clock.now():
                self._strike_for_ignoring(offer, connection)
            self._lapse(offer)
        return offers

    def add_challenge(self, caller: Caller, request: Challenge) -> OpenChallenge:
        if self._state.paused:
            raise NotNow(f"ladder {self._name} is paused")
        if self._ladder.past_season:
            raise NotNow(f"ladder {self._name} is a past season")
        if bot := next(filter(self._sandboxes.is_submitted, request.bots), None):
            raise NotNow(f"{bot} is a submitted bot, and only connected ones can be challenged")
        return self.challenges.add(caller, request)

    # One round of scheduling.

    def is_wanted(self, fixture: Fixture) -> bool:
        """Whether a table that is waiting for its sandboxes should still be played."""
        now_ms = wall_ms()
        if self._is_stopped or (self._state.is_closed(now_ms) and not fixture.tournament):
            return False
        with self._isolating(source := self._source_of(fixture)):
            return source.wants(fixture, now_ms)
        return False

    def schedule(self, house_tables: int) -> None:
        """Make every offer that can be made now, and tell the bots that get none why.

        Up to `house_tables` of the new matches may have only house bots.
        """
        now, now_ms = self._clock.now(), wall_ms()
        self._free.drop_full()
        if not self._is_stopped:
            is_closed = self._state.is_closed(now_ms)
            turn = Round(now, now_ms, is_closed, house_tables, self._free.since, self._offer)
            for fixture in self._sandboxes.ready():
                if self._offer(fixture):
                    self._sandboxes.set_offered(fixture, True)
                else:
                    turn.held.update(fixture.bots)
            for source in self._sources:
                if now >= self._retry_at.get(source, -inf):
                    with self._isolating(source):
                        source.propose(turn)
        self._free.explain_waits(self._state, now_ms)

    @property
    def _is_stopped(self) -> bool:
        return self._state.paused or self._ladder.past_season

    @contextmanager
    def _isolating(self, source: Source) -> Iterator[None]:
        """If a source raises in this block, log that and have it sit out for a moment."""
        try:
            yield
        except DatabaseAway:
            raise
        except Exception as error:
            cause = where_raised(error)
            log.error(
                "a source of tables failed", ladder=self._name, source=source.name, error=cause
            )
            self._failures.labels(self._name, source.name).inc()
            self._retry_at[source] = self._clock.now() + RETRY_SOURCE_S

    def _source_of(self, fixture: Fixture) -> Source:
        tournaments, challenges, submitted, connected = self._sources
        if fixture.tournament:
            return tournaments
        return challenges if fixture.challenger else submitted if fixture.submitted else connected

    def _offer(self, fixture: Fixture) -> OpenOffer | None:
        connections = [self._lobby.connections[bot] for bot in fixture.bots]
        seats, availability = Counter(each.owner for each in fixture.players), self._availability
        if any(map(availability.is_quiet, fixture.bots)):
            return None
        if any(availability.room(each) < 1 for each in connections) or any(
            availability.owner_room(each) < seats[each.owner] for each in fixture.players
        ):
            return None
        offer = OpenOffer(fixture, connections, self._clock.now())
        self.offers.add(offer.match_id, offer)
        self._book(offer.match_id, fixture)
        for bot in fixture.bots:
            self._free.add(bot)
        offer.send()
        return offer

    # What becomes of an offer.

    def lapse_overdue(self, until: float) -> list[OpenOffer]:
        oldest_first = self.offers.by_id.values()
        overdue = list(takewhile(lambda offer: offer.made_at + LAPSE_S <= until, oldest_first))
        for offer in overdue:
            for connection in offer.unanswered():
                self._strike_for_ignoring(offer, connection)
            self._lapse(offer)
        return overdue

    def match_failed_to_start(self, offer: OpenOffer) -> None:
        self._lapse(offer, failed=True)
        self._sandboxes.give_up(offer.fixture)

    def match_started(self, header: Header) -> None:
        offer = self.offers.remove(header.match_id)
        self._hourly_cap.count(header)
        self._sandboxes.match_started(offer.fixture, header.match_id)
        self._source_of(offer.fixture).started(offer, header)

    def match_recovered(self, header: Header) -> None:
        fixture = Fixture.of(header)
        self._book(header.match_id, fixture)
        self._sandboxes.match_recovered(fixture, header.match_id)

    def match_ended(self, summary: MatchSummary, began: float, thinking_s: list[float]) -> None:
        fixture = self._release(summary.match_id)
        self._source_of(fixture).ended(summary, thinking_s)
        self._sandboxes.match_ended(fixture, summary, thinking_s)
        if fixture.challenger:
            return
        seats = zip(fixture.players, summary.players, summary.result.seats, strict=False)
        for caller, player, result in seats:
            if result.timeouts < TIMEOUTS_TO_FORFEIT:
                self._strikes.clear(caller.bot)
            elif summary.rated or summary.tournament:
                self._strikes.add(caller, player.version, began, self._clock.now())

    def match_stored(self, summary: MatchSummary) -> None:
        for source in self._sources:
            source.stored(summary)

    def _strike_for_ignoring(self, offer: OpenOffer, connection: Connection) -> None:
        caller, now = connection.caller, self._clock.now()
        if self._grace.until(caller.bot) < offer.made_at and not caller.assignment:
            quiet_since = self._presence.quiet_since(caller.bot)
            self._strikes.add_ignored_offer(
                caller, connection.version, offer.made_at, quiet_since, now
            )

    def _store_suspension(self, bot: str, version: str, seconds: float) -> None:
        self._commits.suspend(Suspension(bot, version, wall_ms() + round(seconds * 1000)))

    def _lapse(self, offer: OpenOffer, *, failed: bool = False) -> None:
        self.offers.remove(offer.match_id)
        offer.send_lapse()
        self._sandboxes.set_offered(offer.fixture, False)
        self._release(offer.match_id)
        self._source_of(offer.fixture).lapsed(offer, failed=failed)

    def _book(self, match_id: str, fixture: Fixture) -> None:
        self._bookings.add(match_id, fixture)
        self._source_of(fixture).booked(match_id, fixture)

    def _release(self, match_id: str) -> Fixture:
        fixture = self._bookings.remove(match_id)
        for bot in fixture.bots:
            if bot not in self._free.since and bot in self._lobby.connections:
                self._free.add(bot)
        return fixture
