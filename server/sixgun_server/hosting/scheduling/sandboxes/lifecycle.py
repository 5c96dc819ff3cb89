"""Gets a sandbox for each submitted seat, and keeps one there until its last match has ended.

A bot has at most one seat on a ladder, so its name finds its sandbox's stream in the lobby. Whose
fault a failure was is the worker's to say (`worker/faults.py`): this acts on what it reports.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from math import inf
from typing import NamedTuple

from sixgun.v1.match_pb2 import MatchSummary
from sixgun.v1.play_service_pb2 import Hello
from sixgun.v1.worker_service_pb2 import Assignment, SandboxOutcome
from sixgun_server.callers import Caller
from sixgun_server.errors import BadToken
from sixgun_server.hosting.api import Link
from sixgun_server.hosting.connections.lobby import Lobby
from sixgun_server.hosting.connections.presence import Presence
from sixgun_server.hosting.grace import Grace
from sixgun_server.hosting.lease import Lease
from sixgun_server.hosting.resources import HostResources
from sixgun_server.hosting.scheduling.bookings import Fixture
from sixgun_server.hosting.scheduling.sandboxes.assignments import Assignments
from sixgun_server.hosting.scheduling.sandboxes.eligibility import PAUSE_AFTER_FAULT_S, Eligibility
from sixgun_server.hosting.scheduling.sandboxes.stand_in import accept_one_match
from sixgun_server.hosting.scheduling.sandboxes.tables import Seat, SeatState, Table, priority_of
from sixgun_server.hosting.scheduling.sandboxes.validations import Validations
from sixgun_server.hosting.scheduling.seat_time import SeatTime
from sixgun_server.metrics import LadderMetrics
from sixgun_server.store.submissions import submissions
from sixgun_server.store.submissions.assignments import Job, Priority
from sixgun_server.store.submissions.runs import BOT_FAILURES
from sixgun_server.times import wall_ms

WAIT_FOR_SLOT_S = 60.0
"""How long a match whose worker was lost waits for another slot, before it is void."""
MOST_RESUMPTIONS = 3
LOADS_TO_FORFEIT = 2
"""After this many failed loads in a row, a bot's tournament matches go ahead and it resigns."""
LONGEST_LEG_S = 30.0
SHORTEST_LEG_S = 2.0
"""A leg keeps its slots for this long even if something more urgent wants them."""
_WAIT_FOR_OPPONENT_S = 30.0
_WAIT_FOR_REPORT_S = 15.0
_DOWNLOAD_S = 120.0


class Abandoned(NamedTuple):
    """A live seat that nobody will play."""

    match_id: str
    bot: str
    void_reason: str | None
    """None if the bot is to blame, and so resigns."""


class Sandboxes:
    def __init__(
        self,
        lease: Lease,
        resources: HostResources,
        lobby: Lobby,
        presence: Presence,
        grace: Grace,
        seat_time: SeatTime,
        metrics: LadderMetrics,
        connect: Callable[[Caller, Hello], Awaitable[Link]],
    ) -> None:
        self.assignments = Assignments(lease, resources, metrics)
        self.eligibility = Eligibility(lease.ladder, resources.clock, self.assignments, metrics)
        self.seats: dict[str, Seat] = {}
        """By bot."""
        self._name, self._ladder = lease.ladder, resources.config.ladders[lease.ladder]
        self._db, self._clock = resources.db, resources.clock
        limits = resources.config.sandbox
        self._start_s = _DOWNLOAD_S + limits.build_seconds + limits.load_seconds
        """A worker enforces these limits itself, so a longer wait means that it is at fault."""
        self._lobby, self._presence, self._grace = lobby, presence, grace
        self._seat_time = seat_time
        self._metrics = metrics
        self._connect = connect
        self._validations = Validations(self.assignments, seat_time)
        self._tables: list[Table] = []
        self._plays_once: set[tuple[str, str]] = set()
        """The versions that exit after a match, and so cannot play a leg."""
        self._claimed_until: dict[str, float] = {}
        """Bots that a tournament needs in a sandbox, and whose owners had connected them."""
        self._had_tables_at = -inf
        self._synchronising: asyncio.Task[None] | None = None

    # Starting and stopping.

    def match_recovered(self, fixture: Fixture, match_id: str) -> None:
        if fixture.submitted:
            self._add_table(fixture, SeatState.AWAY).match_id = match_id

    async def recover(self) -> None:
        """Take over the last host's validations, and its sandboxes that are in live matches."""
        for job in await self.assignments.load():
            seat = self.seats.get(job.bot)
            if job.kind == Assignment.KIND_VALIDATE:
                self._validations.adopt(job)
            elif seat and seat.job.version == job.version and not self.assignments.holds(seat.job):
                seat.job = job
                self.assignments.keep(job)

    async def refresh(self) -> None:
        if self._ladder.takes_submissions and not self._ladder.past_season:
            self.eligibility.roster = await self._db.read(submissions.roster, self._name)

    def open(self, on_change: Callable[[], None]) -> None:
        if self._ladder.takes_submissions or self.seats or self.assignments.has_rows:
            self._synchronising = asyncio.create_task(self.assignments.run(on_change))
            self._clock.on_stall.append(self.assignments.forgive_workers)

    def close(self) -> None:
        if self._synchronising is not None:
            self._synchronising.cancel()
            self._clock.on_stall.remove(self.assignments.forgive_workers)
        for seat in self.seats.values():
            if seat.stand_in is not None:
                seat.stand_in.cancel()
        self._metrics.slots_missing.set(0)

    # What the sources ask.

    @property
    def roster(self) -> submissions.Roster:
        return self.eligibility.roster

    @property
    def waiting(self) -> list[Fixture]:
        """The fixtures that are queued for slots, loading or next in a leg, and not on offer."""
        return [table.fixture for table in self._tables if table.is_waiting]

    @property
    def is_idle(self) -> bool:
        return not self.seats

    def is_submitted(self, bot: str) -> bool:
        is_claimed = self._clock.now() < self._claimed_until.get(bot, -inf)
        return bot in self.roster.active or bot in self.seats or is_claimed

    def room(self, bot: str, version: str) -> int | None:
        """Count the matches that a version can take now. None means that nobody should wait."""
        return int(bot not in self.seats) if self.eligibility.can_run((bot, version)) else None

    def is_queue_full(self, priority: Priority) -> bool:
        """Whether a new table must wait, as it does behind one of its priority or a higher."""
        if self.eligibility.is_paused:
            return True
        queued = (it.fixture for it in self._tables if it.placed_at == inf and not it.match_id)
        return any(priority_of(fixture) <= priority for fixture in queued)

    def request(self, fixture: Fixture, since_ms: int | None = None) -> bool:
        """Queue for a slot for each submitted seat. Return False if that cannot be done now.

        Only one table of a kind queues at a time, so that each is chosen as late as it can be.
        """
        bots, priority = fixture.submitted, priority_of(fixture)
        if self.is_queue_full(priority) or not self.eligibility.fits(fixture):
            return False
        if not all(self.room(bot, version) for bot, version in bots.items()):
            return False
        if connected := bots.keys() & self._lobby.connections.keys():
            until = self._clock.now() + _WAIT_FOR_OPPONENT_S
            self._claimed_until.update(dict.fromkeys(connected, until))
            return False
        jobs = [seat.job for seat in self._add_table(fixture, SeatState.QUEUED).seats]
        self.assignments.reserve(jobs, priority, wall_ms() if since_ms is None else since_ms)
        return True

    def _add_table(self, fixture: Fixture, state: SeatState) -> Table:
        self._tables.append(table := Table(fixture))
        for player in fixture.players:
            if (version := fixture.submitted.get(player.bot)) is not None:
                job = Job(Assignment.KIND_SEAT, player.owner, player.bot, version)
                self.seats[player.bot] = Seat(job, state, self._clock.now())
                table.seats.append(self.seats[player.bot])
        return table

    # What the scheduler tells.

    def ready(self) -> list[Fixture]:
        """Return the fixtures whose sandboxes have all said hello, and that can be offered."""
        return [it.fixture for it in self._tables if it.is_waiting and self._is_ready(it)]

    def set_offered(self, fixture: Fixture, is_offered: bool) -> None:
        if table := self._table_of(fixture):
            table.is_offered = is_offered

    def give_up(self, fixture: Fixture) -> None:
        """Free the slots of a table whose match failed to start, and rest its bots."""
        if table := self._table_of(fixture):
            for seat in table.seats:
                self.eligibility.note_our_fault(seat.key)
            self._drop(table)

    def match_started(self, fixture: Fixture, match_id: str) -> None:
        if table := self._table_of(fixture):
            table.is_offered, table.match_id = False, match_id
            for seat in table.seats:
                if seat.state is not SeatState.STANDING_IN:
                    seat.enter(SeatState.PLAYING, self._clock.now())
                    self.eligibility.failed_loads.clear(seat.key)

    def match_ended(self, fixture: Fixture, summary: MatchSummary, thinking_s: list[float]) -> None:
        if (table := self._table_of(fixture)) is None:
            return
        now, goes_on = self._clock.now(), self._leg_goes_on(table, summary)
        for seat in table.seats:
            seat.matches += 1
            if not summary.result.voided:
                self.eligibility.our_faults.clear(seat.key)
        if goes_on:
            deal, *later = fixture.later_deals
            table.fixture, table.match_id = (
                replace(fixture, deal=deal, later_deals=tuple(later)),
                "",
            )
            for seat in table.seats:
                seat.enter(SeatState.READY, now)
        else:
            self._drop(table, thinking_s)

    def _table_of(self, fixture: Fixture) -> Table | None:
        if not fixture.submitted:
            return None
        return next((table for table in self._tables if table.fixture is fixture), None)

    def _leg_goes_on(self, table: Table, summary: MatchSummary) -> bool:
        """After a missed move or a forfeit a process may be stuck, and would lose the next too."""
        result, connections = summary.result, self._lobby.connections
        if not table.fixture.later_deals or result.voided:
            return False
        if any(seat.timeouts or seat.forfeited for seat in result.seats):
            return False
        must_yield = self.assignments.is_outranked(priority_of(table.fixture))
        if self._clock.now() > table.placed_at + (SHORTEST_LEG_S if must_yield else LONGEST_LEG_S):
            return False
        return all(
            seat.key not in self._plays_once
            and not self.assignments.is_draining(seat.job)
            and self._has_stream(seat)
            and connections[seat.job.bot].matches_wanted
            for seat in table.seats
        )

    # Following the assignments.

    def advance(self, is_wanted: Callable[[Fixture], bool]) -> list[Abandoned]:
        """Act on what workers have done or failed to do. The caller must see to what it returns."""
        now, abandoned = self._clock.now(), list[Abandoned]()
        if self._tables:
            self._had_tables_at = now
        are_slots_wanted = now < self._had_tables_at + 2 * PAUSE_AFTER_FAULT_S
        self._validations.advance(self.roster, now, are_slots_wanted=are_slots_wanted)
        for table in self._tables[:]:
            if table.match_id:
                lost = (self._keep_seated(table, seat, now) for seat in table.seats)
                abandoned += filter(None, lost)
            elif not (
                self._can_go_on(table, now) and (table.is_offered or is_wanted(table.fixture))
            ):
                self._drop(table)
        for seat in list(self.seats.values()):
            if seat.state is SeatState.REPORTING:
                is_running = self.assignments.is_running(seat.job)
                if not is_running or now > seat.since + _WAIT_FOR_REPORT_S:
                    self._release(self.seats.pop(seat.job.bot))
        self.eligibility.forget_old_shortage()
        return abandoned

    def _has_stream(self, seat: Seat) -> bool:
        connection = self._lobby.connections.get(seat.job.bot)
        return connection is not None and connection.caller.assignment == seat.job.id

    def _is_ready(self, table: Table) -> bool:
        connections, fixture = self._lobby.connections, table.fixture
        return all(map(self._has_stream, table.seats)) and all(
            bot in connections and not connections[bot].caller.assignment
            for bot in fixture.bots
            if bot not in fixture.submitted
        )

    def _can_go_on(self, table: Table, now: float) -> bool:
        """Follow the seats of a table whose match has yet to start."""
        fixture = table.fixture
        if [seat for seat in table.seats if not self._follow_loading(table, seat, now)]:
            return False
        for bot in fixture.bots:
            is_there = bot in fixture.submitted or bot in self._lobby.connections
            if bot in self.roster.banned or not is_there:
                return False
        if any(seat.state is SeatState.QUEUED for seat in table.seats):
            return self.eligibility.fits(fixture)
        table.placed_at = min(table.placed_at, now)
        if any(seat.state is SeatState.LOADING for seat in table.seats):
            return now < table.placed_at + self._start_s
        ready_at = max(seat.since for seat in table.seats)
        return table.is_offered or now < ready_at + _WAIT_FOR_OPPONENT_S

    def _follow_loading(self, table: Table, seat: Seat, now: float) -> bool:
        """Bring a seat's state up to date. Return False if its table must be given up."""
        if seat.state is SeatState.STANDING_IN:
            return True
        status = self.assignments.status(seat.job)
        if status is None:
            if self._has_stream(seat):
                seat.enter(SeatState.READY, now)
            elif seat.state is SeatState.QUEUED and self.assignments.is_placed(seat.job):
                seat.enter(SeatState.LOADING, now)
            return True
        if status == SandboxOutcome.STATUS_WORKER_FAILED:
            self.eligibility.note_our_fault(seat.key)
        if status not in BOT_FAILURES or seat.matches:
            return False
        failed_loads = self.eligibility.failed_loads.fail(seat.key, now)
        if not table.fixture.tournament or failed_loads < LOADS_TO_FORFEIT:
            return False
        self._release(seat)
        seat.enter(SeatState.STANDING_IN, now)
        seat.job = job = replace(seat.job, id=f"stand-in {seat.job.id}")
        seat.stand_in = asyncio.create_task(self._stand_in(job))
        return True

    async def _stand_in(self, job: Job) -> None:
        caller = Caller(job.owner, job.bot, assignment=job.id)
        await accept_one_match(self._connect(caller, Hello(ladder=self._name, match_limit=1)))

    def _keep_seated(self, table: Table, seat: Seat, now: float) -> Abandoned | None:
        """Hold a live seat's clock while its worker is away, and replace a lost sandbox."""
        job, assignments = seat.job, self.assignments
        if seat.state is SeatState.ABANDONED:
            return None
        status = assignments.status(job)
        is_to_blame = seat.state is SeatState.STANDING_IN or status == SandboxOutcome.STATUS_CRASHED
        if is_to_blame or job.bot in self.roster.banned:
            seat.enter(SeatState.ABANDONED, now)
            return Abandoned(table.match_id, job.bot, None)
        if status is None and self._has_stream(seat) and not self._presence.is_silent(job.bot):
            seat.enter(SeatState.PLAYING, now)
            return None
        self._grace.grant(job.bot)
        seat.enter(SeatState.AWAY, now)
        reason = f"the worker that ran {job.bot} was lost"
        if status is None:
            if not assignments.is_placed(job) and self.eligibility.has_no_runtime(seat.key):
                reason = f"no worker has the runtime that {job.bot} was validated on"
            elif now < seat.since + WAIT_FOR_SLOT_S + self._start_s * assignments.is_placed(job):
                return None
        elif status == SandboxOutcome.STATUS_OK and seat.matches:
            self._plays_once.add(seat.key)
            reason = f"{job.bot} exited after its last match, and is started again"
        elif not table.fixture.deal and seat.resumptions < MOST_RESUMPTIONS:
            # A new process has forgotten the match so far, so a final plays its deal again instead.
            self._release(seat)
            seat.job, seat.since = Job(job.kind, job.owner, job.bot, job.version), now
            seat.resumptions += 1
            assignments.reserve([seat.job], Priority.RESUMPTION, wall_ms())
            return None
        else:
            self.eligibility.note_our_fault(seat.key)
        seat.enter(SeatState.ABANDONED, now)
        return Abandoned(table.match_id, job.bot, reason)

    def _drop(self, table: Table, thinking_s: Sequence[float] = ()) -> None:
        """End a table. A sandbox that has played is sent away, and any other is stopped."""
        now = self._clock.now()
        self._tables.remove(table)
        for seat in table.seats:
            seat.enter(SeatState.REPORTING, now)
            if not seat.matches or table.is_offered or seat.stand_in:
                self._release(self.seats.pop(seat.job.bot))
            elif self._has_stream(seat):
                self._lobby.send_away(seat.job.bot)
        if not table.fixture.tournament and table.placed_at < inf:
            self._charge(table, thinking_s or [0.0] * len(table.fixture.bots))

    def _charge(self, table: Table, thinking_s: Sequence[float]) -> None:
        loaded_s = {seat.job.bot: seat.loaded_s for seat in table.seats}
        delays_s = {
            player.owner: own_s + loaded_s.get(player.bot, 0)
            for player, own_s in zip(table.fixture.players, thinking_s, strict=True)
        }
        owners = {entry.owner for entry in self.roster.active.values()}
        rivals = owners | {it.caller.owner for it in self._lobby.connections.values()}
        share = min(self.assignments.slots, len(owners)) / (len(owners) + 1)
        self._seat_time.charge_table(delays_s, len(table.seats), table.placed_at, share, rivals)

    def _release(self, seat: Seat) -> None:
        self.assignments.release(seat.job)
        if seat.stand_in is not None:
            seat.stand_in.cancel()
            seat.stand_in = None
        if self._has_stream(seat):
            self._lobby.connections[seat.job.bot].link.close(withdrawn())


def withdrawn() -> BadToken:
    return BadToken("this assignment has ended")
