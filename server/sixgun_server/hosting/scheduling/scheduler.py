"""Who plays next: tournaments first, then challenges, then the ladder's own matches."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from random import Random

from sixgun.engine import TIMEOUTS_TO_FORFEIT, same_options
from sixgun.v1.log_pb2 import Header
from sixgun.v1.match_pb2 import Challenge, MatchSummary
from sixgun.v1.play_service_pb2 import Waiting
from sixgun_server.callers import Caller
from sixgun_server.errors import NotNow, OverLimit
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
from sixgun_server.hosting.scheduling.challenges import OpenChallenge
from sixgun_server.hosting.scheduling.hourly_cap import HourlyCap
from sixgun_server.hosting.scheduling.matchmaking import Candidate, Matchmaker
from sixgun_server.hosting.scheduling.offers import LAPSE_S, PROMPT_S, OpenOffer
from sixgun_server.hosting.scheduling.sandboxes import Sandboxes
from sixgun_server.hosting.scheduling.seat_time import SeatTime
from sixgun_server.hosting.scheduling.strikes import Strikes
from sixgun_server.hosting.scheduling.submitted_tables import SubmittedTables
from sixgun_server.hosting.scheduling.tournaments import Tournaments
from sixgun_server.store.accounts import storage
from sixgun_server.store.ladders import ladders
from sixgun_server.store.matches import suspensions
from sixgun_server.store.matches.archive import live_summary
from sixgun_server.store.matches.suspensions import Suspension
from sixgun_server.store.tournaments.field import Entry
from sixgun_server.times import wall_ms

QUIET_S = 2.0
"""A wait for an opponent that is shorter than this is not worth a message."""
HOLD_S = 20.0
"""How long a free seat is kept for a challenge or a tournament whose other bots are busy."""
_SHARES_OF_A_BOT = 4


@dataclass(slots=True)
class _FreeBot:
    connection: Connection
    since: float
    reason_sent: int = Waiting.REASON_UNSPECIFIED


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
        estimate: Callable[[str, str], tuple[float, float]],
    ) -> None:
        self.offers = MatchIndex[OpenOffer]()
        self.challenges: list[OpenChallenge] = []
        self._name = name = commits.ladder
        self._ladder, self._limits = resources.config.ladders[name], resources.config.limits
        self._db, self._clock = resources.db, resources.clock
        self._quota = resources.quota
        self._commits = commits
        self._lobby = lobby
        self._grace = grace
        self._presence = presence
        self._sandboxes = sandboxes
        self._estimate = estimate
        self._state = ladders.LadderState()
        self._bookings = Bookings(resources.owner_load)
        self._strikes = Strikes(name, self._limits.suspension_minutes * 60, self._store_suspension)
        self._hourly_cap = HourlyCap(self._db, name, self._ladder.matches_per_hour)
        self._availability = Availability(
            self._limits,
            self._clock,
            self._bookings,
            self.offers,
            self._strikes,
            self._hourly_cap,
            presence,
        )
        self._tournaments = Tournaments(self._db, name, self._ladder.game_options)
        self._submitted_tables = SubmittedTables(
            self._ladder, sandboxes, lobby, self._availability, estimate
        )
        self._matchmaker = Matchmaker(self._ladder.seats, Random())
        self._seat_time = SeatTime(self._ladder.seats, lobby.author_seats)
        self._free: dict[str, _FreeBot] = {}
        """The connected bots that may have room. The rest need no look until something ends."""
        self._challenge_of: dict[str, OpenChallenge] = {}
        self._pairings: dict[str, Fixture] = {}
        """The tournament matches that are offered, live or not yet stored."""

    async def refresh(self) -> None:
        self._state = await self._db.read(ladders.state, self._name, self._ladder)
        await self._tournaments.refresh()

    async def store_entry_versions(self) -> None:
        connections = self._lobby.connections.items()
        connected = {bot: each.version for bot, each in connections if not each.caller.assignment}
        await self._tournaments.store_versions(connected, wall_ms())

    async def load_suspensions(self) -> None:
        for bot, version, until_ms in await self._db.read(suspensions.load, self._name):
            # The operator may have shortened suspensions since.
            left_s = min((until_ms - wall_ms()) / 1000, self._limits.suspension_minutes * 60)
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
        return sum(free.reason_sent == Waiting.REASON_NO_OPPONENT for free in self._free.values())

    # Bots and challenges coming and going.

    async def prepare_for(self, caller: Caller, live: Iterable[Header]) -> None:
        await self._hourly_cap.load(caller, live)

    def add_bot(self, connection: Connection) -> None:
        self._free[connection.caller.bot] = _FreeBot(connection, self._clock.now())

    def warn_of_frozen_version(self, connection: Connection) -> None:
        bot, version = connection.caller.bot, connection.version
        if frozen := self._tournaments.other_version(bot, version, wall_ms()):
            detail = "{} takes only version {}, which was frozen at its deadline".format(*frozen)
            waiting = Waiting(reason=Waiting.REASON_FROZEN_VERSION, detail=detail)
            connection.send(messages.message(waiting=waiting))

    def remove_bot(self, connection: Connection) -> list[OpenOffer]:
        """Lapse the offers of a bot that has disconnected or asked to leave, and return them."""
        self._free.pop(connection.caller.bot, None)
        offers = list(self.offers.of(connection.caller.bot).values())
        for offer in offers:
            if connection in offer.unanswered() and offer.made_at + PROMPT_S <= self._clock.now():
                self._strike_for_ignoring(offer, connection)
            self._lapse(offer)
        return offers

    def add_challenge(self, caller: Caller, request: Challenge) -> OpenChallenge:
        most, connections = self._limits.challenges_per_owner, self._lobby.connections
        if sum(each.owner == caller.owner for each in self.challenges) >= most:
            raise OverLimit(f"you have reached the limit of {most} open challenges on one ladder")
        if self._state.paused:
            raise NotNow(f"ladder {self._name} is paused")
        if self._ladder.past_season:
            raise NotNow(f"ladder {self._name} is a past season")
        if caller.owner in self._quota.full:
            raise OverLimit(storage.quota_message(caller.owner, self._limits))
        if bot := next(filter(self._sandboxes.is_submitted, request.bots), None):
            raise NotNow(f"{bot} is a submitted bot, and only connected ones can be challenged")
        challenge = OpenChallenge(caller, request, self._ladder, self._limits, connections)
        # One match of a thousand rounds would hold a rival's only seat until the close.
        if challenge.options != self._ladder.game_options:
            for bot in challenge.bots:
                tournament = self._tournaments.entered(bot, wall_ms())
                if tournament and connections[bot].caller.owner != challenge.owner:
                    raise NotNow(
                        f"{bot} has entered {tournament}: until that closes, "
                        "challenge it only with the ladder's options"
                    )
        self.challenges.append(challenge)
        return challenge

    def remove_challenge(self, challenge: OpenChallenge) -> None:
        self.challenges.remove(challenge)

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
        if challenge := self._challenge_of.get(offer.match_id):
            challenge.failed_to_start()
        self._lapse(offer)

    def match_started(self, header: Header) -> None:
        offer = self.offers.remove(header.match_id)
        self._seat_time.add_delays(offer.match_id, offer.delays_s(self._clock.now()))
        self._hourly_cap.count(header)
        self._sandboxes.match_started(offer.fixture, header.match_id)
        if challenge := self._challenge_of.get(header.match_id):
            self._commits.after_commit(challenge.updates.put, live_summary(header))

    def match_recovered(self, header: Header) -> None:
        self._book(header.match_id, Fixture.of(header))
        self._sandboxes.match_recovered(header)

    def match_ended(self, summary: MatchSummary, began: float, thinking_s: list[float]) -> None:
        self._seat_time.add_delays(summary.match_id, thinking_s)
        fixture = self._release(summary.match_id)
        self._sandboxes.match_ended(summary.match_id, fixture.bots)
        if challenge := self._challenge_of.pop(summary.match_id, None):
            self._commits.after_commit(challenge.updates.put, summary)
        if fixture.challenger:
            return
        seats = zip(fixture.players, summary.players, summary.result.seats, strict=False)
        for caller, player, result in seats:
            if result.timeouts < TIMEOUTS_TO_FORFEIT:
                self._strikes.clear(caller.bot)
            elif summary.rated or summary.tournament:
                self._strikes.add(caller, player.version, began, self._clock.now())

    def match_stored(self, summary: MatchSummary) -> None:
        self._tournaments.ended(summary)
        self._pairings.pop(summary.match_id, None)

    def _strike_for_ignoring(self, offer: OpenOffer, connection: Connection) -> None:
        caller, now = connection.caller, self._clock.now()
        if self._grace.until(caller.bot) < offer.made_at and not caller.assignment:
            quiet_since = self._presence.quiet_since(caller.bot)
            self._strikes.add_ignored_offer(
                caller, connection.version, offer.made_at, quiet_since, now
            )

    def _store_suspension(self, bot: str, version: str, seconds: float) -> None:
        self._commits.suspend(Suspension(bot, version, wall_ms() + round(seconds * 1000)))

    def _lapse(self, offer: OpenOffer) -> None:
        self.offers.remove(offer.match_id)
        offer.send_lapse()
        self._sandboxes.set_offered(offer.fixture, False)
        self._seat_time.add_delays(offer.match_id, offer.delays_s(self._clock.now()))
        self._release(offer.match_id)
        self._pairings.pop(offer.match_id, None)
        if challenge := self._challenge_of.pop(offer.match_id, None):
            challenge.lapsed(offer.fixture)

    def _book(self, match_id: str, fixture: Fixture) -> None:
        self._bookings.add(match_id, fixture)
        if fixture.tournament:
            self._pairings[match_id] = fixture

    def _release(self, match_id: str) -> Fixture:
        fixture = self._bookings.remove(match_id)
        self._seat_time.remove(match_id, self._clock.now())
        for bot in fixture.bots:
            if bot not in self._free and (connection := self._lobby.connections.get(bot)):
                self.add_bot(connection)
        return fixture

    # One round of scheduling.

    def is_wanted(self, fixture: Fixture) -> bool:
        """Whether a table that is waiting for its sandboxes should still be played."""
        if self._state.paused or self._ladder.past_season:
            return False
        if fixture.tournament:
            entries = self._tournaments.entries_at(fixture, wall_ms())
            return bool(entries) and all(it.submitted or self._is_connected(it) for it in entries)
        active = self._sandboxes.roster.active
        return not self._state.is_closed(wall_ms()) and all(
            bot in active and active[bot].version == version
            for bot, version in fixture.submitted.items()
        )

    def schedule(self, house_tables: int) -> None:
        """Make every offer that can be made now, and tell the bots that get none why.

        Up to `house_tables` of the new matches may have only house bots.
        """
        room, now, now_ms = self._availability.room, self._clock.now(), wall_ms()
        self._free = {bot: free for bot, free in self._free.items() if room(free.connection) > 0}
        if not (self._state.paused or self._ladder.past_season):
            held = self._offer_ready_tables()
            held |= self._offer_tournament_matches(now_ms)
            # Or challenges could keep a rival from its tournament matches until the close.
            kept = {bot for bot in held if self._keeps_last_seat(bot, now)}
            for challenge in self.challenges:
                if kept.isdisjoint(challenge.bots):
                    held.update(self._offer_challenge_matches(challenge, now, now_ms))
            if not self._state.is_closed(now_ms):
                self._submitted_tables.reserve_next(held, now, now_ms)
                if self._free:
                    self._offer_ladder_matches(held, house_tables, now, now_ms)
        for free in self._free.values():
            if free.connection.caller.is_author and room(free.connection) > 0:
                self._explain_wait(free, now, now_ms)

    def _offer_ready_tables(self) -> set[str]:
        """Offer the tables whose sandboxes are ready. Return the bots that the rest wait for."""
        held: set[str] = set()
        for fixture in self._sandboxes.ready():
            if self.is_wanted(fixture) and self._try_offer(fixture):
                self._sandboxes.set_offered(fixture, True)
            else:
                held.update(fixture.bots)
        return held

    def _offer_tournament_matches(self, now_ms: int) -> set[str]:
        """Return the bots that should keep a seat, or they might never be free together."""
        waiting = [fixture for fixture in self._sandboxes.waiting if fixture.tournament]
        awaited = Counter(bot for fixture in waiting for bot in fixture.bots)
        held, underway = set(awaited), [*self._pairings.values(), *waiting]
        room = partial(self._tournament_room, awaited)
        for fixture in self._tournaments.due(room, underway, now_ms):
            if not self._try_start(fixture) or fixture.submitted:
                held.update(fixture.bots)
        return held

    def _tournament_room(self, awaited: Counter[str], entry: Entry) -> int | None:
        bot, availability = entry.bot, self._availability
        if entry.submitted:
            return self._sandboxes.room(bot)
        if self._why_absent(bot) or availability.is_quiet(bot) or not self._is_connected(entry):
            return None
        connection = self._lobby.connections[bot]
        room = min(availability.room(connection), availability.owner_room(connection.caller))
        return int(room) - awaited[bot]

    def _is_connected(self, entry: Entry) -> bool:
        """Whether the entry's author has connected it, at a version that may play."""
        connection = self._lobby.connections.get(entry.bot)
        if connection is None or connection.caller.assignment:
            return False
        return entry.version in ("", connection.version)

    def _keeps_last_seat(self, bot: str, now: float) -> bool:
        free = self._free.get(bot)
        if free is None or now >= free.since + HOLD_S:
            return False
        return self._availability.room(free.connection) == 1

    def _offer_challenge_matches(
        self, challenge: OpenChallenge, now: float, now_ms: int
    ) -> tuple[str, ...]:
        """Return the bots that should keep a seat for its next match."""
        while fixture := challenge.next_fixture():
            if challenge.owner in self._quota.full:
                challenge.updates.close(
                    OverLimit(storage.quota_message(challenge.owner, self._limits))
                )
                break
            obstacle = self._obstacle(fixture, now_ms)
            challenge.note_obstacle(obstacle, now)
            if obstacle or self._has_its_share(fixture):
                break
            if not (offer := self._try_offer(fixture)):
                return fixture.bots
            self._challenge_of[offer.match_id] = challenge
            challenge.offered()
        return ()

    def _obstacle(self, fixture: Fixture, now_ms: int) -> str | None:
        for player in fixture.players:
            if absent := self._why_absent(player.bot):
                return absent
            its_own = player.owner == fixture.challenger
            if its_own and self._availability.hour_room(player.bot, now_ms) < 1:
                return f"{player.bot} has reached the ladder's limit of matches an hour"
        return None

    def _why_absent(self, bot: str) -> str | None:
        connection = self._lobby.connections.get(bot)
        if connection and connection.caller.assignment:
            return f"{bot} is a submitted bot"
        if connection is None or not (connection.concurrency and connection.matches_wanted):
            return f"{bot} is not connected, or takes no more matches"
        return f"{bot} is suspended" if self._availability.suspension_left_s(connection) else None

    def _has_its_share(self, fixture: Fixture) -> bool:
        """A challenge on its own terms may last for days, so it gets only part of a rival's bot."""
        if self._has_ladder_terms(fixture):
            return False
        for rival in fixture.players:
            if rival.owner != fixture.challenger:
                taken = sum(
                    any(player.owner == fixture.challenger for player in booked.players)
                    for booked in self._bookings.of(rival.bot).values()
                    if booked.challenger and not self._has_ladder_terms(booked)
                )
                if taken >= self._lobby.connections[rival.bot].concurrency / _SHARES_OF_A_BOT:
                    return True
        return False

    def _has_ladder_terms(self, fixture: Fixture) -> bool:
        same_clock = fixture.time_control == self._ladder.time_control
        return same_clock and same_options(fixture.options, self._ladder.game_options)

    def _offer_ladder_matches(
        self, held: set[str], house_tables: int, now: float, now_ms: int
    ) -> None:
        candidates, availability, ladder = [], self._availability, self._ladder
        for bot, free in self._free.items():
            connection, caller = free.connection, free.connection.caller
            if not self._lobby.takes_ladder_matches(connection) or availability.is_quiet(bot):
                continue
            room = min(
                availability.room(connection),
                availability.owner_room(caller),
                availability.hour_room(bot, now_ms),
            )
            room -= bot in held and now < free.since + HOLD_S
            if room > 0 and not availability.suspension_left_s(connection):
                waited_s, estimate = now - free.since, self._estimate(bot, connection.version)
                share = (
                    self._seat_time.weight(caller.owner),
                    self._seat_time.spare(caller.owner, now),
                )
                candidates.append(
                    Candidate(
                        bot, caller.owner, caller.is_house, int(room), waited_s, *estimate, *share
                    )
                )
        authors = len(self._lobby.author_seats)
        for bots in self._matchmaker.propose(candidates, house_tables, authors):
            players = self._players(bots)
            fixture = Fixture(players, ladder.game_options, ladder.time_control, ladder.rated)
            if offer := self._try_offer(fixture):
                self._seat_time.add(offer.match_id, [player.owner for player in players], now)

    def _players(self, bots: tuple[str, ...]) -> tuple[Caller, ...]:
        return tuple(self._lobby.connections[bot].caller for bot in bots)

    def _try_start(self, fixture: Fixture) -> bool:
        """Offer a match, or queue for its sandboxes. Return False if neither can be done now."""
        if fixture.submitted:
            return self._sandboxes.request(fixture)
        return self._try_offer(fixture) is not None

    def _try_offer(self, fixture: Fixture) -> OpenOffer | None:
        """Offer a match, unless one of its bots or their owners has no room."""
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
        for connection in connections:
            self.add_bot(connection)
        offer.send()
        return offer

    def _explain_wait(self, free: _FreeBot, now: float, now_ms: int) -> None:
        connection = free.connection
        why = self._availability.why_held_back(connection, self._state, now_ms)
        idle = now > free.since + QUIET_S and not self.is_booked(connection.caller.bot)
        if not why and idle and self._lobby.takes_ladder_matches(connection):
            detail = f"no opponent is free: a match here needs bots of {self._ladder.seats} owners"
            why = Waiting.REASON_NO_OPPONENT, detail
        if why and why[0] != free.reason_sent:
            free.reason_sent = why[0]
            connection.send(messages.message(waiting=Waiting(reason=why[0], detail=why[1])))
