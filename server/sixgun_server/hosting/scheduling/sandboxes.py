"""Gets a sandbox for each submitted seat, and keeps one there until the match has ended.

A bot has at most one seat on a ladder, so its name finds its sandbox's stream in the lobby.
"""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, replace
from math import inf
from typing import NamedTuple

import structlog

from sixgun.v1.log_pb2 import Header
from sixgun.v1.play_service_pb2 import Hello
from sixgun.v1.worker_service_pb2 import Assignment, SandboxOutcome
from sixgun_server.callers import Caller
from sixgun_server.errors import BadToken, Forbidden, Refused
from sixgun_server.hosting.api import Link
from sixgun_server.hosting.connections.connection import Connection
from sixgun_server.hosting.connections.lobby import Lobby
from sixgun_server.hosting.connections.presence import Presence
from sixgun_server.hosting.grace import Grace
from sixgun_server.hosting.lease import Lease
from sixgun_server.hosting.resources import HostResources
from sixgun_server.hosting.scheduling.assignments import Assignments
from sixgun_server.hosting.scheduling.bookings import Fixture
from sixgun_server.hosting.scheduling.stand_in import accept_one_match
from sixgun_server.hosting.scheduling.validations import Validations
from sixgun_server.metrics import LadderMetrics
from sixgun_server.store.submissions import submissions
from sixgun_server.store.submissions.assignments import Job, Priority
from sixgun_server.store.submissions.runs import BOT_FAILURES
from sixgun_server.times import wall_ms

log = structlog.get_logger()

WAIT_FOR_SLOT_S = 60.0
"""How long a match whose worker was lost waits for another slot, before it is void."""
MOST_RESUMPTIONS = 3
LOADS_TO_FORFEIT = 2
"""After this many failed loads in a row, a bot's tournament matches go ahead and it resigns."""
_WAIT_FOR_OPPONENT_S = 30.0
_WAIT_FOR_REPORT_S = 15.0
_DOWNLOAD_S = 120.0
_FIRST_REST_S, _LONGEST_REST_S = 5.0, 600.0
_PAUSE_AFTER_FAULT_S = 1.0
"""Keeps a broken worker from being sent tables flat out."""
_REPORT_EVERY_S = 60.0


class Abandoned(NamedTuple):
    """A live seat that nobody will play."""

    match_id: str
    bot: str
    void_reason: str | None
    """None if the bot is to blame, and so resigns."""


@dataclass(eq=False, slots=True)
class _Table:
    """A fixture from its reservation until its match starts."""

    fixture: Fixture
    is_offered: bool = False
    placed_at: float = inf
    ready_at: float = inf


@dataclass(eq=False, slots=True)
class _Seat:
    job: Job
    table: _Table | None = None
    match_id: str = ""
    is_reserved: bool = True
    """Whether `job` is with `Assignments`. It is not for a stand-in, or just after a recovery."""
    stand_in: asyncio.Task[None] | None = None
    resumptions: int = 0
    away_since: float = inf
    ended_at: float = inf


class Sandboxes:
    def __init__(
        self,
        lease: Lease,
        resources: HostResources,
        lobby: Lobby,
        presence: Presence,
        grace: Grace,
        metrics: LadderMetrics,
        connect: Callable[[Caller, Hello], Awaitable[Link]],
    ) -> None:
        self.roster = submissions.Roster({}, [], set())
        self.assignments = Assignments(lease, resources, metrics)
        self._name, self._ladder = lease.ladder, resources.config.ladders[lease.ladder]
        self._db, self._clock = resources.db, resources.clock
        limits = resources.config.sandbox
        self._start_s = _DOWNLOAD_S + limits.build_seconds + limits.load_seconds
        """A worker enforces these limits itself, so a longer wait means that it is at fault."""
        self._lobby, self._presence, self._grace = lobby, presence, grace
        self._metrics = metrics
        self._connect = connect
        self._validations = Validations(self.assignments)
        self._seats: dict[str, _Seat] = {}
        self._tables: list[_Table] = []
        self._failed_loads = Counter[tuple[str, str]]()
        self._rests_until: dict[tuple[str, str], float] = {}
        self._claimed_until: dict[str, float] = {}
        """Bots that a tournament needs in a sandbox, and whose owners had connected them."""
        self._paused_until = self._shortage_at = self._reported_at = -inf
        self._synchronising: asyncio.Task[None] | None = None

    # Starting and stopping.

    def match_recovered(self, header: Header) -> None:
        for player in header.players:
            if player.submitted:
                job = Job(Assignment.KIND_SEAT, player.owner, player.bot, player.version)
                self._seats[player.bot] = _Seat(job, match_id=header.match_id, is_reserved=False)

    async def recover(self) -> None:
        """Take over the last host's validations, and its sandboxes that are in live matches."""
        for job in await self.assignments.load():
            seat = self._seats.get(job.bot)
            if job.kind == Assignment.KIND_VALIDATE:
                self._validations.adopt(job)
            elif seat and not seat.is_reserved and seat.job.version == job.version:
                seat.job, seat.is_reserved = job, True
                self.assignments.keep(job)

    async def refresh(self) -> None:
        if self._ladder.takes_submissions and not self._ladder.past_season:
            self.roster = await self._db.read(submissions.roster, self._name)

    def open(self, on_change: Callable[[], None]) -> None:
        if self._ladder.takes_submissions or self._seats or self.assignments.has_rows:
            self._synchronising = asyncio.create_task(self.assignments.run(on_change))
            self._clock.on_stall.append(self.assignments.forgive_workers)

    def close(self) -> None:
        if self._synchronising is not None:
            self._synchronising.cancel()
            self._clock.on_stall.remove(self.assignments.forgive_workers)
        for seat in self._seats.values():
            if seat.stand_in is not None:
                seat.stand_in.cancel()
        self._metrics.slots_missing.set(0)

    # Who may connect.

    def admit(self, caller: Caller, hello: Hello, *, has_matches: bool) -> None:
        """Raise unless the stream may take its bot's place in the lobby."""
        seat = self._seats.get(caller.bot)
        if caller.assignment:
            if seat is None or seat.job.id != caller.assignment:
                raise _withdrawn()
            if seat.ended_at < inf and not hello.live_match_ids:
                raise _withdrawn()
            hello.version, hello.concurrency, hello.unrated = seat.job.version, 1, False
        elif (seat or not has_matches) and (refusal := self._refusal(caller)):
            raise refusal

    def is_submitted(self, bot: str) -> bool:
        is_claimed = self._clock.now() < self._claimed_until.get(bot, -inf)
        return bot in self.roster.active or bot in self._seats or is_claimed

    def _refusal(self, caller: Caller) -> Refused | None:
        if caller.is_author and self._ladder.bots == "submitted":
            return Forbidden(f"ladder {self._name} takes only submitted bots: use `sixgun submit`")
        if self.is_submitted(caller.bot):
            return Forbidden(
                f"{caller.bot} is submitted to ladder {self._name}: connect as another bot, "
                "or first run `sixgun submissions withdraw`"
            )
        return None

    def unwelcome(self) -> Iterator[tuple[Connection, Refused]]:
        """Yield each author's connection that would no longer be let in."""
        if self._ladder.takes_submissions:
            for connection in self._lobby.connections.values():
                caller = connection.caller
                if not caller.assignment and (refusal := self._refusal(caller)):
                    yield connection, refusal

    # Reserving tables.

    @property
    def waiting(self) -> list[Fixture]:
        """The fixtures that are queued for slots or loading, and are not on offer."""
        return [table.fixture for table in self._tables if not table.is_offered]

    @property
    def is_idle(self) -> bool:
        return not self._seats

    def room(self, bot: str) -> int | None:
        """Count the matches that a submitted bot can take now, or return None if it is banned."""
        return None if bot in self.roster.banned else int(bot not in self._seats)

    def is_resting(self, bot: str, version: str) -> bool:
        """Whether it has just failed to load, and should leave the slots to others."""
        return self._clock.now() < self._rests_until.get((bot, version), -inf)

    def is_queue_full(self, priority: Priority) -> bool:
        """Whether a new table must wait, as it does behind one of its priority or a higher."""
        if self._clock.now() < self._paused_until:
            return True
        queued = (table.fixture for table in self._tables if table.placed_at == inf)
        return any(_priority(fixture) <= priority for fixture in queued)

    def request(self, fixture: Fixture, since_ms: int | None = None) -> bool:
        """Queue for a slot for each submitted seat. Return False if that cannot be done now.

        Only one table of a kind queues at a time, so that each is chosen as late as it can be.
        """
        bots, priority = fixture.submitted, _priority(fixture)
        if len(bots) > self.assignments.slots:
            self.report_shortage(len(bots))
            return False
        if self.is_queue_full(priority) or not all(map(self.room, bots)):
            return False
        if connected := bots.keys() & self._lobby.connections.keys():
            until = self._clock.now() + _WAIT_FOR_OPPONENT_S
            self._claimed_until.update(dict.fromkeys(connected, until))
            return False
        self._tables.append(table := _Table(fixture))
        jobs = [
            Job(Assignment.KIND_SEAT, player.owner, player.bot, bots[player.bot])
            for player in fixture.players
            if player.bot in bots
        ]
        self._seats.update((job.bot, _Seat(job, table)) for job in jobs)
        self.assignments.reserve(jobs, priority, wall_ms() if since_ms is None else since_ms)
        return True

    def report_shortage(self, needed: int) -> None:
        now, slots = self._clock.now(), self.assignments.slots
        self._shortage_at = now
        self._metrics.slots_missing.set(needed - slots)
        if self.assignments.has_heard_workers and now > self._reported_at + _REPORT_EVERY_S:
            self._reported_at = now
            what = "a table has more submitted seats than there are slots: add slots or workers"
            log.warning(what, ladder=self._name, seats=needed, slots=slots)

    def ready(self) -> list[Fixture]:
        """Return the fixtures whose sandboxes have all said hello, and that can be offered."""
        waiting = (table for table in self._tables if not table.is_offered)
        return [table.fixture for table in waiting if self._is_ready(table)]

    def set_offered(self, fixture: Fixture, is_offered: bool) -> None:
        for table in self._tables:
            if table.fixture is fixture:
                table.is_offered = is_offered

    def match_started(self, fixture: Fixture, match_id: str) -> None:
        self._tables = [table for table in self._tables if table.fixture is not fixture]
        for bot, version in fixture.submitted.items():
            seat = self._seats[bot]
            seat.table, seat.match_id = None, match_id
            if seat.stand_in is None:
                self._failed_loads.pop((bot, version), None)

    def match_ended(self, match_id: str, bots: tuple[str, ...]) -> None:
        for bot in bots:
            if (seat := self._seats.get(bot)) and seat.match_id == match_id:
                seat.ended_at = self._clock.now()

    # Following the assignments.

    def advance(self, is_wanted: Callable[[Fixture], bool]) -> list[Abandoned]:
        """Act on what workers have done or failed to do. The caller must see to what it returns."""
        now, abandoned = self._clock.now(), []
        self._validations.advance(self.roster.pending, now)
        for table in self._tables[:]:
            if not self._can_go_on(table, now) or not (
                table.is_offered or is_wanted(table.fixture)
            ):
                self._tables.remove(table)
                for bot in table.fixture.submitted:
                    self._release(self._seats.pop(bot))
        for bot, seat in list(self._seats.items()):
            if seat.ended_at < inf:
                # Until the worker has reported, a stop would cost the owner the match's log.
                is_running = seat.is_reserved and self.assignments.status(seat.job) is None
                is_running &= self.assignments.is_placed(seat.job)
                if not is_running or now > seat.ended_at + _WAIT_FOR_REPORT_S:
                    self._release(self._seats.pop(bot))
            elif seat.match_id and (lost := self._keep_seated(seat, now)):
                abandoned.append(lost)
        if now > self._shortage_at + 1:
            self._metrics.slots_missing.set(0)
        return abandoned

    def _is_ready(self, table: _Table) -> bool:
        fixture, connections = table.fixture, self._lobby.connections
        return all(
            bot in connections
            and bool(connections[bot].caller.assignment) == (bot in fixture.submitted)
            for bot in fixture.bots
        )

    def _can_go_on(self, table: _Table, now: float) -> bool:
        fixture = table.fixture
        seats = [self._seats[bot] for bot in fixture.submitted]
        reserved = [seat for seat in seats if seat.is_reserved]
        if [seat for seat in reserved if not self._survives_loading(seat, fixture, now)]:
            return False
        for bot in fixture.bots:
            is_there = bot in fixture.submitted or bot in self._lobby.connections
            if bot in self.roster.banned or not is_there:
                return False
        if not all(self.assignments.is_placed(seat.job) for seat in seats if seat.is_reserved):
            return len(seats) <= self.assignments.slots
        table.placed_at = min(table.placed_at, now)
        if not self._is_ready(table):
            return now < table.placed_at + self._start_s
        table.ready_at = min(table.ready_at, now)
        return table.is_offered or now < table.ready_at + _WAIT_FOR_OPPONENT_S

    def _survives_loading(self, seat: _Seat, fixture: Fixture, now: float) -> bool:
        job, status = seat.job, self.assignments.status(seat.job)
        if status == SandboxOutcome.STATUS_WORKER_FAILED:
            self._paused_until = now + _PAUSE_AFTER_FAULT_S
        if status not in BOT_FAILURES:
            return status is None
        key = job.bot, job.version
        self._failed_loads[key] += 1
        rest_s = _FIRST_REST_S * 2 ** min(self._failed_loads[key] - 1, 10)
        self._rests_until[key] = now + min(rest_s, _LONGEST_REST_S)
        if not fixture.tournament or self._failed_loads[key] < LOADS_TO_FORFEIT:
            return False
        self._release(seat)
        seat.job = job = replace(job, id=f"stand-in {job.id}")
        caller = Caller(job.owner, job.bot, assignment=job.id)
        seat.stand_in = asyncio.create_task(self._stand_in(caller))
        return True

    async def _stand_in(self, caller: Caller) -> None:
        await accept_one_match(self._connect(caller, Hello(ladder=self._name, match_limit=1)))

    def _keep_seated(self, seat: _Seat, now: float) -> Abandoned | None:
        """Hold a live seat's clock while its worker is away, and replace a lost sandbox."""
        job, assignments = seat.job, self.assignments
        status = assignments.status(job) if seat.is_reserved else SandboxOutcome.STATUS_STOPPED
        if (
            status == SandboxOutcome.STATUS_CRASHED
            or seat.stand_in
            or job.bot in self.roster.banned
        ):
            return Abandoned(seat.match_id, job.bot, None)
        is_connected = job.bot in self._lobby.connections
        if status is None and is_connected and not self._presence.is_silent(job.bot):
            seat.away_since = inf
            return None
        self._grace.grant(job.bot)
        seat.away_since = min(seat.away_since, now)
        if status is not None:
            self._release(seat)
            if seat.resumptions < MOST_RESUMPTIONS:
                seat.job = Job(job.kind, job.owner, job.bot, job.version)
                seat.is_reserved, seat.away_since = True, now
                seat.resumptions += 1
                assignments.reserve([seat.job], Priority.RESUMPTION, wall_ms())
                return None
        elif now < seat.away_since + WAIT_FOR_SLOT_S + self._start_s * assignments.is_placed(job):
            return None
        return Abandoned(seat.match_id, job.bot, f"the worker that ran {job.bot} was lost")

    def _release(self, seat: _Seat) -> None:
        if seat.is_reserved:
            seat.is_reserved = False
            self.assignments.release(seat.job)
        if seat.stand_in is not None:
            seat.stand_in.cancel()
            seat.stand_in = None
        connection = self._lobby.connections.get(seat.job.bot)
        if connection and connection.caller.assignment == seat.job.id:
            connection.link.close(_withdrawn())


def _priority(fixture: Fixture) -> Priority:
    return Priority.TOURNAMENT if fixture.tournament else Priority.LADDER


def _withdrawn() -> BadToken:
    return BadToken("this assignment has ended")
