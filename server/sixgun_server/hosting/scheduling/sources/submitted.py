"""The ladder's own matches for submitted bots, one table at a time as slots come free."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import inf
from random import Random

from sixgun.v1.log_pb2 import Header
from sixgun.v1.match_pb2 import MatchSummary
from sixgun_server.callers import Caller
from sixgun_server.config import LadderConfig
from sixgun_server.hosting.clock import PlayClock
from sixgun_server.hosting.connections.lobby import Lobby
from sixgun_server.hosting.scheduling.availability import Availability
from sixgun_server.hosting.scheduling.bookings import Fixture
from sixgun_server.hosting.scheduling.matchmaking import PATIENCE_S, Candidate, Matchmaker
from sixgun_server.hosting.scheduling.offers import OpenOffer
from sixgun_server.hosting.scheduling.sandboxes.lifecycle import Sandboxes
from sixgun_server.hosting.scheduling.seat_time import REST_FACTOR, SeatTime
from sixgun_server.hosting.scheduling.sources.source import Round, Source
from sixgun_server.store.submissions.assignments import Priority

NEW_MATCHES = 30
NEW_SHARE = 3
"""A version gets this many matches to a turn until it has played `NEW_MATCHES`."""
FIRST_MATCH_S = 50.0
"""A new version waits at most this long for its owner's seat time to be paid off."""


@dataclass(slots=True)
class _Version:
    """An active version. The roster's count of its matches is not kept current."""

    name: str
    matches: int
    active_since: float


class SubmittedTables(Source):
    name = "submitted"

    def __init__(
        self,
        ladder: LadderConfig,
        clock: PlayClock,
        lobby: Lobby,
        availability: Availability,
        seat_time: SeatTime,
        sandboxes: Sandboxes,
        estimate: Callable[[str, str], tuple[float, float]],
    ) -> None:
        self._ladder = ladder
        self._clock = clock
        self._lobby = lobby
        self._availability = availability
        self._seat_time = seat_time
        self._sandboxes = sandboxes
        self._estimate = estimate
        self._matchmaker = Matchmaker(ladder.seats, Random())
        self._versions: dict[str, _Version] = {}
        self._bot_seated_at: dict[str, float] = {}
        self._first_matches: set[tuple[str, str]] = set()
        """Each match id and bot that is a version's first."""
        self._no_favour_until: dict[str, float] = {}
        """By owner. A slow first match keeps the next version from going ahead of its turn."""
        self._busy_at = 0.0
        """When there was last a table to queue, or no slot for one."""

    def propose(self, turn: Round) -> None:
        """Queue a table for slots, unless one is queued."""
        sandboxes, ladder, now = self._sandboxes, self._ladder, turn.now
        active, slots = sandboxes.roster.active, sandboxes.assignments.slots
        if turn.is_closed or not active or sandboxes.is_queue_full(Priority.LADDER):
            self._busy_at = now
            return
        if slots < ladder.seats:
            needed = min(ladder.seats, len({entry.owner for entry in active.values()}))
            if needed > slots:
                sandboxes.eligibility.report_shortage(needed)
        if not sandboxes.assignments.free_slots:
            self._busy_at = now
        if not slots or not (bots := self._choose(turn, slots)):
            return
        connections = self._lobby.connections
        versions = {bot: active[bot].version for bot in bots if bot not in connections}
        owners = [
            active[it].owner if it in versions else connections[it].caller.owner for it in bots
        ]
        players = tuple(map(Caller, owners, bots))
        terms = ladder.game_options, ladder.time_control, ladder.rated
        # Between ladders, the table whose bots have waited longest goes first.
        waited_s = now - min(self._bot_seated_at.get(bot, -inf) for bot in versions)
        since_ms = round(max(0, turn.now_ms - 1000 * waited_s))
        if sandboxes.request(Fixture(players, *terms, submitted=versions), since_ms):
            self._busy_at = now
            self._bot_seated_at.update(dict.fromkeys(bots, now))

    def wants(self, fixture: Fixture, now_ms: int) -> bool:
        active = self._sandboxes.roster.active
        return all(
            bot in active and active[bot].version == version
            for bot, version in fixture.submitted.items()
        )

    def started(self, offer: OpenOffer, header: Header) -> None:
        for bot in offer.fixture.submitted:
            if not self._versions[bot].matches:
                self._first_matches.add((header.match_id, bot))
            self._versions[bot].matches += 1

    def ended(self, summary: MatchSummary, thinking_s: list[float]) -> None:
        for player, own_s in zip(summary.players, thinking_s, strict=True):
            if (summary.match_id, player.bot) in self._first_matches:
                self._first_matches.remove((summary.match_id, player.bot))
                self._no_favour_until[player.owner] = self._clock.now() + REST_FACTOR * own_s

    def _choose(self, turn: Round, slots: int) -> tuple[str, ...] | None:
        submitted, now = list(self._submitted(turn)), turn.now
        is_new = {each.bot: self._versions[each.bot].matches < NEW_MATCHES for each in submitted}
        shares = {bot: NEW_SHARE if new else 1 for bot, new in is_new.items()}
        free = [*submitted, *self._connected(turn)] if submitted else []
        # Each owner's bots take turns, so that more bots do not bring an owner more time.
        free.sort(key=lambda each: self._bot_seated_at.get(each.bot, -inf))
        paid = [each for each in free if self._seat_time.owes_s(each.owner, now) <= 0]
        for each in submitted:
            # Its opponents play ahead of their hourly pace, and make up for that later.
            if self._is_owed_a_first_match(each, now) and (
                table := self._matchmaker.next_table(paid, shares, slots, True, each)
            ):
                return table
        due = [each for each in paid if self._availability.is_on_pace(each.bot, turn.now_ms)]
        cannot_wait = self._sandboxes.is_idle or now > self._busy_at + PATIENCE_S
        return self._matchmaker.next_table(due, shares, slots, cannot_wait)

    def _is_owed_a_first_match(self, each: Candidate, now: float) -> bool:
        version = self._versions[each.bot]
        if version.matches:
            return False
        latest = max(version.active_since + FIRST_MATCH_S, self._no_favour_until.get(each.owner, 0))
        return now >= latest or self._seat_time.owes_s(each.owner, now) <= 0

    def _submitted(self, turn: Round) -> Iterator[Candidate]:
        sandboxes = self._sandboxes
        for owner, bot, version, matches in sandboxes.roster.active.values():
            if bot not in self._versions or self._versions[bot].name != version:
                self._versions[bot] = _Version(version, matches, turn.now)
            if (
                bot not in turn.held
                and bot not in self._lobby.connections
                and sandboxes.room(bot, version)
                and not sandboxes.eligibility.failed_loads.is_resting((bot, version), turn.now)
                and self._availability.may_play(Caller(owner, bot), version, turn.now_ms)
            ):
                yield Candidate(bot, owner, False, 1, 0, *self._estimate(bot, version))

    def _connected(self, turn: Round) -> Iterator[Candidate]:
        """Busy ones are included, or they would only ever meet each other."""
        awaited = {bot for fixture in self._sandboxes.waiting for bot in fixture.bots}
        for bot, it in self._lobby.connections.items():
            if (
                bot not in turn.held
                and self._lobby.takes_ladder_matches(it)
                and it.concurrency
                and it.matches_wanted
                and (it.concurrency > 1 or bot not in awaited)
                and not self._availability.is_quiet(bot)
                and self._availability.may_play(it.caller, it.version, turn.now_ms)
            ):
                caller, estimate = it.caller, self._estimate(bot, it.version)
                yield Candidate(bot, caller.owner, caller.is_house, 1, 0, *estimate)
