"""A ladder that this node hosts, as the rest of the server sees it, from its recovery on."""

import asyncio
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from io import BytesIO
from itertools import islice
from typing import Any, Self

from sixgun.engine import unframe
from sixgun.games import PUBLIC
from sixgun.v1.game_pb2 import GameEvent
from sixgun.v1.match_pb2 import Challenge, LiveUpdate, MatchSummary
from sixgun.v1.play_service_pb2 import Hello
from sixgun_server.callers import Caller
from sixgun_server.errors import NotFound, NotNow, OverLimit, Unavailable
from sixgun_server.hosting.commit import CommitBuffer
from sixgun_server.hosting.connections.link import LocalLink
from sixgun_server.hosting.floor import Floor
from sixgun_server.hosting.lease import Lease
from sixgun_server.hosting.play.live_match import LiveMatch
from sixgun_server.hosting.resources import HostResources
from sixgun_server.hosting.scheduling.challenges import OpenChallenge
from sixgun_server.hosting.standings import Rater
from sixgun_server.queues import ClosableQueue
from sixgun_server.store.ladders import ladders
from sixgun_server.store.matches import archive, journal
from sixgun_server.store.matches.archive import live_summary


class LadderHost:
    """A `LadderApi`. After a failed commit it closes, and a new one starts from the journal."""

    def __init__(
        self, lease: Lease, services: HostResources, last_row: int, last_number: int
    ) -> None:
        self.lease = lease
        self.name = name = lease.ladder
        self.began_after = last_number
        """The number of the last match that was stored before this host began."""
        self.closed = asyncio.Event()
        self.rater = Rater(services.db, name, services.config.ladders[name], lease.epoch)
        self._services = services
        self._ledger = CommitBuffer(services.committer, lease, last_row, last_number, self.close)
        self._floor = Floor(services, self._ledger, self.rater)
        self._listeners: set[ClosableQueue[Any]] = set()
        self._rating: asyncio.Task[None] | None = None

    @classmethod
    async def recover(cls, lease: Lease, services: HostResources) -> Self:
        name = lease.ladder
        journalled = await services.db.read(journal.load, name)
        last_row = max((kept.rows[-1] for kept in journalled), default=0)
        host = cls(lease, services, last_row, await services.db.read(archive.last_number, name))
        try:
            for kept in journalled:
                host._floor.restore(kept)
                await asyncio.sleep(0)
            await host.refresh()
            await host._ledger.wait_committed()
        except BaseException:
            host.close()
            raise
        host._floor.open()
        host._rating = asyncio.create_task(host.rater.run())
        return host

    @property
    def live_count(self) -> int:
        return len(self._floor.tables.live)

    def excuse(self, bot: str) -> None:
        """Its stream was lost by the node that relayed it."""
        self._floor.lobby.excuse(bot)

    async def refresh(self) -> None:
        """Take up what an operator or an author has changed in the database."""
        ladder = self._services.config.ladders[self.name]
        self._floor.seating.state = await self._services.db.read(ladders.state, self.name, ladder)
        await self._floor.seating.tournaments.refresh()
        self.rater.notify()

    async def hand_over(self) -> None:
        """Close, once the moves that have been read are stored."""
        try:
            await self._ledger.wait_committed()
        except Unavailable:
            pass
        finally:
            self.close()

    def close(self) -> None:
        if self.closed.is_set():
            return
        self.closed.set()
        self._ledger.abandon()
        self._floor.close()
        if self._rating is not None:
            self._rating.cancel()
        for listener in self._listeners:
            listener.close(Unavailable(f"ladder {self.name} is restarting; try again shortly"))

    async def connect(self, caller: Caller, hello: Hello) -> LocalLink:
        return await self._floor.lobby.connect(caller, hello)

    async def live_matches(self, bot: str, limit: int) -> list[MatchSummary]:
        matches: Iterator[LiveMatch] = reversed(self._floor.tables.live.values())
        if bot:
            seats = (
                self._floor.lobby.entrants[bot].seats if bot in self._floor.lobby.entrants else {}
            )
            matches = (seat.match for seat in reversed(seats.values()))
        found = [live_summary(match.header) for match in islice(matches, limit)]
        await self._ledger.wait_committed()
        return found

    async def live_match(self, match_id: str) -> MatchSummary | None:
        match = self._floor.tables.live.get(match_id)
        await self._ledger.wait_committed()
        return live_summary(match.header) if match else None

    async def events(
        self, caller: Caller, match_id: str, start: int, limit: int
    ) -> list[GameEvent]:
        match = await self._live(match_id)
        seats = (seat.number for seat in match.seats if seat.entrant.name == caller.bot)
        events = _events(bytes(match.kept.log), next(seats, PUBLIC))
        await self._ledger.wait_committed()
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
        await self._ledger.wait_committed()
        config, challenges = self._services.config, self._floor.seating.challenges
        most = config.limits.challenges_per_owner
        if sum(each.owner == caller.owner for each in challenges) >= most:
            raise OverLimit(f"you have reached the limit of {most} open challenges on one ladder")
        if self._floor.seating.state.paused:
            raise NotNow(f"ladder {self.name} is paused")
        wanted = OpenChallenge(
            caller, challenge, config.ladders[self.name], self._floor.lobby.entrants
        )
        self._floor.seating.add_challenge(wanted)
        self._floor.seat_soon()
        try:
            with self._listening(wanted.updates) as updates:
                for _ in range(2 * wanted.matches):
                    yield await updates.get()
        finally:
            challenges.remove(wanted)

    async def void(self, match_id: str, reason: str) -> bool:
        if match := self._floor.tables.live.get(match_id):
            match.void(reason)
        await self._ledger.wait_committed()
        return match is not None

    async def _live(self, match_id: str) -> LiveMatch:
        if match_id not in self._floor.tables.live or self.closed.is_set():
            await self._ledger.wait_committed()
            raise NotFound(f"there is no live match {match_id!r}")
        return self._floor.tables.live[match_id]

    @contextmanager
    def _listening(self, updates: ClosableQueue[Any]) -> Iterator[ClosableQueue[Any]]:
        self._listeners.add(updates)
        try:
            yield updates
        finally:
            self._listeners.remove(updates)
            updates.close()


def _events(log: bytes, viewer: int) -> Iterator[GameEvent]:
    for record, _ in unframe(BytesIO(log)):
        for event in (*record.opening.events, *record.decision.events):
            own = (form.event for form in event.private_forms if form.seat == viewer)
            yield next(own, event.public_form)
