"""A ladder that this node hosts: it puts the parts together, and starts and ends matches."""

import asyncio
from collections.abc import AsyncGenerator, Iterable, Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from itertools import islice
from typing import Any, NamedTuple, Self

import structlog

from sixgun.engine import Referee
from sixgun.games import PUBLIC
from sixgun.v1.game_pb2 import GameEvent
from sixgun.v1.match_pb2 import Challenge, LiveUpdate, MatchSummary
from sixgun.v1.play_service_pb2 import Hello
from sixgun_server.callers import Caller
from sixgun_server.errors import NotFound, Unavailable
from sixgun_server.hosting.api import restarting
from sixgun_server.hosting.commit import CommitBuffer
from sixgun_server.hosting.connections.connection import Connection
from sixgun_server.hosting.connections.link import LocalLink
from sixgun_server.hosting.connections.lobby import Lobby
from sixgun_server.hosting.connections.presence import Presence
from sixgun_server.hosting.grace import Grace
from sixgun_server.hosting.lease import Lease
from sixgun_server.hosting.play.alarms import Alarms
from sixgun_server.hosting.play.live_match import LiveMatch, MatchContext, Outcome
from sixgun_server.hosting.resources import HostResources
from sixgun_server.hosting.restoring import (
    DormantMatch,
    HostedMatches,
    Restorer,
    Stored,
    read_stored,
)
from sixgun_server.hosting.resumption import Resumer
from sixgun_server.hosting.routing import Router
from sixgun_server.hosting.scheduling.offers import OpenOffer
from sixgun_server.hosting.scheduling.sandboxes.admission import Admission
from sixgun_server.hosting.scheduling.sandboxes.lifecycle import Sandboxes
from sixgun_server.hosting.scheduling.scheduler import Scheduler
from sixgun_server.hosting.scheduling.seat_time import SeatTime
from sixgun_server.hosting.standings import Rater
from sixgun_server.logging_setup import where_raised
from sixgun_server.metrics import LadderMetrics
from sixgun_server.queues import ClosableQueue
from sixgun_server.store.ladders import ladders
from sixgun_server.store.matches.archive import Finished, live_summary
from sixgun_server.store.matches.events import RECENT_EVENTS
from sixgun_server.store.matches.journal_pieces import JournalEntry

log = structlog.get_logger()

_SCHEDULE_EVERY_S = 0.25


class Activity(NamedTuple):
    matches: int
    offers: int
    challenges: int
    bots: int


class LadderHost:
    """A `LadderApi`. After a failed commit it closes, and a new one starts from the journal."""

    def __init__(self, lease: Lease, resources: HostResources, stored: Stored) -> None:
        config, db, clock = resources.config, resources.db, resources.clock
        self.lease = lease
        self.name = name = lease.ladder
        self.began_after = stored.last_number
        """The number of the last match that was stored before this host began."""
        self.closed = False
        self.rater = Rater(db, name, config.ladders[name], lease.epoch)
        self.grace = grace = Grace(clock)
        self._presence = presence = Presence(name, clock, grace, resources.outages)
        self._clock = clock
        self._game = config.ladders[name].rules
        self._exhibition = resources.exhibition
        self._metrics = metrics = LadderMetrics(resources.metrics, name)
        self._commits = CommitBuffer(
            resources.committer,
            lease,
            stored.last_row,
            stored.last_number,
            self.close,
            stored.entries,
            lambda entry: self._restorer.snapshot(entry),
        )
        self._lobby = Lobby(config, self._commits, metrics, self._disconnected)
        seat_time = SeatTime(config.ladders[name].seats, self._lobby.author_seats)
        self._sandboxes = sandboxes = Sandboxes(
            lease, resources, self._lobby, presence, grace, seat_time, metrics, self.connect
        )
        self._admission = Admission(name, config.ladders[name], self._lobby, sandboxes)
        self._scheduler = Scheduler(
            resources,
            self._commits,
            self._lobby,
            grace,
            presence,
            sandboxes,
            seat_time,
            self.rater.estimate,
        )
        self._matches = HostedMatches()
        self._context = MatchContext(
            self._commits,
            clock,
            grace,
            presence,
            Alarms(),
            metrics,
            config.limits,
            resources.quota,
            config.site.house_pause_seconds,
        )
        self._restorer = Restorer(
            self._context,
            self._matches,
            resources.snapshots,
            self._scheduler.match_recovered,
            self._end_unreplayable,
        )
        self._resumer = Resumer(self._matches, self._restorer, self._commits, db, clock)
        self._router = Router(
            clock,
            self._lobby,
            presence,
            self._scheduler,
            self._matches,
            self._restorer,
            self._start,
            self._end,
            self._leave,
        )
        self._listeners: set[ClosableQueue[Any]] = set()
        self._tasks: list[asyncio.Task[None]] = []
        self._next_round_at = 0.0
        self._round_due = False

    # Starting and stopping.

    @classmethod
    async def recover(cls, lease: Lease, resources: HostResources) -> Self:
        """Read the ladder's journal, and start hosting. Its matches are replayed meanwhile."""
        past = resources.config.ladders[lease.ladder].past_season
        await resources.db.write(ladders.set_retired, lease.ladder, past)
        stored = await read_stored(resources.db, lease.ladder)
        host = cls(lease, resources, stored)
        try:
            for damaged in host._restorer.add(stored.entries):
                host._commits.after_commit(host._stored, damaged.summary)
            if past:
                host._void_house_matches()
            if resources.db.shared:
                host._restorer.excuse_all()
            await host._scheduler.load_suspensions()
            await host._sandboxes.recover()
            await host.refresh()
            await host._commits.wait_committed()
        except BaseException:
            host.close()
            raise
        host._open()
        return host

    def _void_house_matches(self) -> None:
        """Void the matches of a past season that need house bots, which it no longer has."""
        for each in list(self._matches.by_id.values()):
            needs_house = any(Caller(player.owner).is_house for player in each.header.players)
            if needs_house and (match := self._restorer.live(each.id)):
                reason = "its ladder was removed, and its house bots with it"
                self._follow(match, match.void(reason))

    async def _replay(self) -> None:
        with self._restarting_on_error():
            await self._restorer.replay_all()

    def _open(self) -> None:
        self._restorer.hold_clocks()
        self._clock.on_tick.append(self._tick)
        self._clock.on_stall.append(self.grace.grant_to_all)
        self._sandboxes.open(self._schedule_soon)
        self._tasks = [asyncio.create_task(each) for each in (self._replay(), self.rater.run())]
        self._metrics.hosted.set(1)
        log.info("hosting", ladder=self.name, live_matches=len(self._matches))

    async def refresh(self) -> None:
        """Act on what an operator or an author has changed in the database."""
        await self._sandboxes.refresh()
        await self._scheduler.refresh()
        if self._tasks:
            self._schedule_soon()
        self.rater.notify()

    async def store_entry_versions(self) -> None:
        """Store tournament entries' versions as their deadlines come. Call it regularly."""
        await self._scheduler.store_entry_versions()

    async def hand_over(self) -> None:
        """Close, once the moves that have been read are stored."""
        try:
            with suppress(Unavailable):
                await self._commits.wait_committed()
        finally:
            self.close()

    def close(self) -> None:
        """Drop all that is in memory, and tell bots and listeners to connect again."""
        if self.closed:
            return
        self.closed = True
        self._commits.abandon()
        for task in self._tasks:
            task.cancel()
        if self._tasks:
            self._clock.on_tick.remove(self._tick)
            self._clock.on_stall.remove(self.grace.grant_to_all)
        self._matches.clear()
        self._sandboxes.close()
        self._scheduler.close()
        self._lobby.close()
        for listener in self._listeners:
            listener.close(restarting(self.name))
        metrics = self._metrics
        for gauge in (
            metrics.hosted,
            metrics.live_matches,
            metrics.connected_bots,
            metrics.waiting_bots,
        ):
            gauge.set(0)

    @contextmanager
    def _restarting_on_error(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            log.error("ladder failed", ladder=self.name, error=where_raised(error))
            self.close()

    # What the rest of the server asks for.

    @property
    def activity(self) -> Activity:
        offers, challenges = len(self._scheduler.offers), len(self._scheduler.challenges.open)
        return Activity(len(self._matches), offers, challenges, len(self._lobby.connections))

    async def connect(self, caller: Caller, hello: Hello) -> LocalLink:
        bot = caller.bot
        self._lobby.check(hello)
        await self._scheduler.prepare_for(
            caller, (m.header for m in self._matches.of(bot).values())
        )
        await self._commits.wait_committed()
        self._admission.admit(caller, hello, has_matches=bool(self._matches.of(bot)))
        connection = self._lobby.add(caller, hello, self._router.handle)
        self._presence.connected(caller)
        self._scheduler.add_bot(connection)
        self._resumer.start(connection, hello.live_match_ids, lambda: self._dismiss_finished([bot]))
        has_matches = bool(hello.live_match_ids or self._matches.of(bot))
        self._lobby.welcome(connection, has_matches=has_matches)
        self._scheduler.warn_of_frozen_version(connection)
        self._schedule_soon()
        return connection.link

    async def live_matches(self, bot: str, limit: int, id_prefix: str = "") -> list[MatchSummary]:
        matches = self._matches.of(bot) if bot else self._matches.by_id
        newest = (match for match in reversed(matches.values()) if match.id.startswith(id_prefix))
        found = [live_summary(match.header) for match in islice(newest, limit)]
        await self._commits.wait_committed()
        return found

    async def live_match(self, match_id: str) -> MatchSummary | None:
        match = self._matches.by_id.get(match_id)
        await self._commits.wait_committed()
        return live_summary(match.header) if match else None

    async def events(
        self, caller: Caller, match_id: str, start: int, limit: int
    ) -> list[GameEvent]:
        match = await self._live(match_id)
        viewer = match.bots.index(caller.bot) if caller.bot in match.bots else PUBLIC
        # A copy, so that it holds nothing later than what the wait puts on disk.
        so_far = BytesIO(match.recorder.log)
        await self._commits.wait_committed()
        return await asyncio.to_thread(match.event_index.page, so_far, viewer, start, limit)

    async def watch(self, match_id: str) -> AsyncGenerator[LiveUpdate, None]:
        match = await self._live(match_id)
        # A copy, so that it ends where the updates begin.
        so_far: BytesIO | None = BytesIO(match.recorder.log)
        with self._listening(match.watch()) as updates:
            async for update in updates:
                if so_far is not None:
                    last = match.event_index.last
                    recent = await asyncio.to_thread(last, so_far, PUBLIC, RECENT_EVENTS)
                    update.recent_events.extend(recent)
                    so_far = None
                yield update
                if update.match.HasField("result"):
                    return

    async def challenge(
        self, caller: Caller, challenge: Challenge
    ) -> AsyncGenerator[MatchSummary, None]:
        await self._commits.wait_committed()
        opened = self._scheduler.add_challenge(caller, challenge)
        self._schedule_soon()
        try:
            with self._listening(opened.updates) as updates:
                for _ in range(2 * opened.matches):
                    yield await updates.get()
        finally:
            self._scheduler.challenges.remove(opened)

    async def void(self, match_id: str, reason: str) -> bool:
        if match := self._restorer.live(match_id):
            self._follow(match, match.void(reason))
        await self._commits.wait_committed()
        return match is not None

    async def _live(self, match_id: str) -> LiveMatch:
        if match := self._restorer.live(match_id):
            return match
        await self._commits.wait_committed()
        raise NotFound(f"there is no live match {match_id!r}")

    @contextmanager
    def _listening(self, updates: ClosableQueue[Any]) -> Iterator[ClosableQueue[Any]]:
        self._listeners.add(updates)
        try:
            yield updates
        finally:
            self._listeners.remove(updates)
            updates.close()

    # Bots leaving.

    def _leave(self, connection: Connection) -> None:
        self._lobby.leave(connection.caller.bot)
        self._lapsed(self._scheduler.remove_bot(connection))
        self._dismiss_finished([connection.caller.bot])

    def _disconnected(self, connection: Connection) -> None:
        """Stop serving a stream that has closed. Its bot's live matches go on."""
        bot = connection.caller.bot
        self._resumer.cancel(bot)
        self._lapsed(self._scheduler.remove_bot(connection))
        if connection.caller.assignment:
            self.grace.grant(bot)
        was_needed = bool(connection.matches_wanted or self._matches.of(bot))
        self._presence.disconnected(bot, is_lost=was_needed and not connection.link.ended_by_server)

    # A match from its start to its end.

    def _start(self, offer: OpenOffer) -> None:
        header = offer.header(self.name, self._game)
        try:
            referee = Referee(header, offer.secret)
            opening = referee.begin()
        except Exception as error:
            log.error("a match failed to start", match=offer.match_id, error=where_raised(error))
            # Its bots wait for the next regular round, so that a broken game does not spin.
            self._scheduler.match_failed_to_start(offer)
            return
        match = LiveMatch(self._context, referee, JournalEntry(offer.match_id, offer.secret))
        self._matches.add(match.id, match)
        self._lobby.count_match(match.bots)
        self._scheduler.match_started(header)
        self._follow(match, match.begin(opening, self._lobby.connections))

    def _follow(self, match: LiveMatch, outcome: Outcome) -> None:
        if outcome is Outcome.ENDED:
            self._end(match)

    def _end(self, match: LiveMatch) -> None:
        with self._restarting_on_error():
            self._matches.remove(match.id)
            summary = match.finish(self._lobby.connections)
            self._scheduler.match_ended(summary, match.began, match.thinking_s)
            self._exhibition.count_match(self.name)
            self._commits.after_commit(self._stored, summary)
            self._dismiss_finished(match.bots)
            self._schedule_soon()

    def _end_unreplayable(self, match: DormantMatch, voided: Finished) -> None:
        self._scheduler.match_ended(voided.summary, self._clock.now(), [0.0] * len(match.bots))
        self._commits.after_commit(self._stored, voided.summary)
        for bot in match.bots:
            self._resumer.add_missed(bot, match.id)

    def _stored(self, summary: MatchSummary) -> None:
        self._scheduler.match_stored(summary)
        self.rater.notify()
        result = summary.result
        forfeited = any(seat.forfeited for seat in result.seats)
        outcome = "void" if result.voided else "forfeit" if forfeited else "played"
        self._metrics.matches[outcome].inc()
        lasted_ms = summary.end_time.ToMilliseconds() - summary.start_time.ToMilliseconds()
        self._metrics.match_duration.observe(lasted_ms / 1000)
        log.info(
            "match ended",
            ladder=self.name,
            match=summary.match_id,
            bots=[player.bot for player in summary.players],
            ranks=[seat.rank for seat in result.seats],
            outcome=outcome,
        )

    def _lapsed(self, offers: list[OpenOffer]) -> None:
        for offer in offers:
            self._dismiss_finished(offer.bots)
            self._schedule_soon()

    def _dismiss_finished(self, bots: Iterable[str]) -> None:
        """Say goodbye to the bots that have finished, or explain why they get no matches."""
        for bot in bots:
            connection = self._lobby.connections.get(bot)
            if connection is None or (connection.matches_wanted and connection.concurrency):
                continue
            if self._scheduler.is_booked(bot) or self._resumer.is_resuming(bot):
                continue
            if connection.matches_wanted:
                self._lobby.explain_no_concurrency(connection)
            else:
                self._lobby.send_away(bot)

    # Timers.

    def _tick(self, until: float) -> None:
        with self._restarting_on_error():
            round_is_due = until > self._next_round_at
            if round_is_due:
                self._presence.check()
            for match_id, bot in self._context.alarms.take_due(until):
                if match := self._restorer.live(match_id):
                    self._follow(match, match.check_clock(bot, until))
            self._lapsed(self._scheduler.lapse_overdue(until))
            self._metrics.live_matches.set(len(self._matches))
            self._metrics.connected_bots.set(len(self._lobby.connections))
            if round_is_due:
                self._next_round_at = until + _SCHEDULE_EVERY_S
                self._metrics.waiting_bots.set(self._scheduler.count_without_opponent())
                self._schedule_soon()

    def _schedule_soon(self) -> None:
        if not self._round_due:
            self._round_due = True
            asyncio.get_running_loop().call_soon(self._schedule)

    def _schedule(self) -> None:
        self._round_due = False
        if not self.closed:
            with self._restarting_on_error():
                self._follow_sandboxes()
        underway = len(self._matches) + len(self._scheduler.offers)
        unstarted = self._exhibition.matches_left(self.name) - underway
        if unstarted > 0 and not self.closed:
            house_tables = min(self._exhibition.tables - self._scheduler.house_tables, unstarted)
            with self._restarting_on_error():
                self._scheduler.schedule(max(0, int(house_tables)))

    def _follow_sandboxes(self) -> None:
        for match_id, bot, void_reason in self._sandboxes.advance(self._scheduler.is_wanted):
            if match := self._restorer.live(match_id):
                self._follow(match, match.abandon(bot, void_reason))
        for connection, refusal in self._admission.unwelcome():
            bot = connection.caller.bot
            self._lobby.leave(bot)
            if not self._scheduler.is_booked(bot):
                self._commits.after_commit(connection.link.close, refusal)
