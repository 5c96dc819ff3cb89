"""The ladder's own matches for submitted bots, one table at a time as slots come free."""

from collections.abc import Callable, Container
from random import Random

from sixgun_server.callers import Caller
from sixgun_server.config import LadderConfig
from sixgun_server.hosting.connections.lobby import Lobby
from sixgun_server.hosting.scheduling.availability import Availability
from sixgun_server.hosting.scheduling.bookings import Fixture
from sixgun_server.hosting.scheduling.matchmaking import PATIENCE_S, Candidate
from sixgun_server.hosting.scheduling.sandboxes import Sandboxes
from sixgun_server.hosting.scheduling.shares import Shares, stride
from sixgun_server.store.submissions.assignments import Priority


class SubmittedTables:
    def __init__(
        self,
        ladder: LadderConfig,
        sandboxes: Sandboxes,
        lobby: Lobby,
        availability: Availability,
        estimate: Callable[[str, str], tuple[float, float]],
    ) -> None:
        self._ladder = ladder
        self._sandboxes = sandboxes
        self._lobby = lobby
        self._availability = availability
        self._estimate = estimate
        self._shares = Shares(ladder.seats, Random())
        self._matches: dict[tuple[str, str], int] = {}
        """For each version that has had a table here. The roster's counts are not kept current."""
        self._seated_ms: dict[str, int] = {}
        self._busy_at = 0.0
        """When there was last a table to queue, or no slot for one."""

    def reserve_next(self, held: Container[str], now: float, now_ms: int) -> None:
        """Queue a table for slots, unless one is queued. A tournament needs the `held` bots."""
        sandboxes, ladder = self._sandboxes, self._ladder
        active, slots = sandboxes.roster.active, sandboxes.assignments.slots
        if not active or sandboxes.is_queue_full(Priority.LADDER):
            self._busy_at = now
            return
        if slots < ladder.seats:
            needed = min(ladder.seats, len({entry.owner for entry in active.values()}))
            if needed > slots:
                sandboxes.report_shortage(needed)
        if not sandboxes.assignments.free_slots:
            self._busy_at = now
        free = [each for each in self._submitted(now_ms) if each.bot not in held]
        if not (slots and free):
            return
        strides = {each.bot: stride(self._matches_of(each.bot)) for each in free}
        free += (each for each in self._connected(now_ms) if each.bot not in held)
        cannot_wait = sandboxes.is_idle or now > self._busy_at + PATIENCE_S
        if (bots := self._shares.choose(free, strides, slots, cannot_wait)) is None:
            return
        owners = {each.bot: each.owner for each in free}
        players = tuple(Caller(owners[bot], bot) for bot in bots)
        versions = {bot: active[bot].version for bot in bots if bot in strides}
        terms = ladder.game_options, ladder.time_control, ladder.rated
        # Between ladders, the table whose bots have waited longest goes first.
        since_ms = min(self._seated_ms.get(bot, 0) for bot in versions)
        if sandboxes.request(Fixture(players, *terms, submitted=versions), since_ms):
            self._busy_at = now
            for bot, version in versions.items():
                self._matches[bot, version] = self._matches_of(bot) + 1
                self._seated_ms[bot] = now_ms

    def _matches_of(self, bot: str) -> int:
        entry = self._sandboxes.roster.active[bot]
        return self._matches.get((bot, entry.version), entry.matches)

    def _submitted(self, now_ms: int) -> list[Candidate]:
        sandboxes = self._sandboxes
        return [
            Candidate(bot, owner, False, 1, 0, *self._estimate(bot, version))
            for owner, bot, version, _ in sandboxes.roster.active.values()
            if sandboxes.room(bot)
            and bot not in self._lobby.connections
            and not sandboxes.is_resting(bot, version)
            and self._availability.may_play(Caller(owner, bot), version, now_ms)
        ]

    def _connected(self, now_ms: int) -> list[Candidate]:
        """Busy ones are included, or they would only ever meet each other."""
        awaited = {bot for fixture in self._sandboxes.waiting for bot in fixture.bots}
        return [
            Candidate(
                bot, it.caller.owner, it.caller.is_house, 1, 0, *self._estimate(bot, it.version)
            )
            for bot, it in self._lobby.connections.items()
            if self._lobby.takes_ladder_matches(it)
            and it.concurrency
            and it.matches_wanted
            and (it.concurrency > 1 or bot not in awaited)
            and not self._availability.is_quiet(bot)
            and self._availability.may_play(it.caller, it.version, now_ms)
        ]
