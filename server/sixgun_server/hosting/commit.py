"""Nothing is sent to anyone before it is on disk.

A host changes its matches in memory, appends each change to its commit buffer, and queues there
what it has to send. The committer stores all that is ready in one transaction, and only then makes
the queued calls, in order.
"""

import asyncio
import time
from collections.abc import Callable, Iterable
from math import inf
from typing import Any

import structlog

from sixgun_server.errors import DatabaseAway
from sixgun_server.hosting.api import restarting
from sixgun_server.hosting.clock import PlayClock
from sixgun_server.hosting.journal_writer import JournalWriter
from sixgun_server.hosting.lease import Lease
from sixgun_server.logging_setup import where_raised
from sixgun_server.metrics import Metrics
from sixgun_server.store.db.database import Database
from sixgun_server.store.db.leases import LeaseLost
from sixgun_server.store.matches import journal
from sixgun_server.store.matches.archive import Finished
from sixgun_server.store.matches.journal import LadderWrites, Row
from sixgun_server.store.matches.journal_pieces import JournalEntry
from sixgun_server.store.matches.suspensions import Suspension

log = structlog.get_logger()

QUICK_S = 0.001
"""While small commits take less than this, they are made on the event loop."""
_SMALL_BYTES = 2048
_GATHER_S_PER_MATCH = 1e-6
"""A commit costs more than a turn, so where many matches are live it waits for more moves.

A turn takes about a hundred times this, so the wait adds a hundredth to a turn of every match.
"""
_LEAST_GATHER_S = 0.001
"""The event loop's timers are no finer."""
_MOST_GATHER_S = 0.005

_Callback = tuple[Callable[..., object], tuple[Any, ...]]


class CommitBuffer:
    def __init__(
        self,
        committer: "Committer",
        lease: Lease,
        last_row: int,
        last_number: int,
        on_failure: Callable[[], None],
        recovered: Iterable[JournalEntry],
        snapshot: Callable[[JournalEntry], bytes],
    ) -> None:
        self.lease = lease
        self.ladder = lease.ladder
        self.on_failure = on_failure
        self.abandoned = False
        self.journal = JournalWriter(
            self.ladder, last_row, recovered, lambda: committer.wake(self), snapshot
        )
        self._committer = committer
        self._last_number = last_number
        self._entry = LadderWrites(self.ladder, lease.epoch)
        self._callbacks: list[_Callback] = []
        self._waiters: set[asyncio.Future[None]] = set()

    def next_number(self) -> int:
        self._last_number += 1
        return self._last_number

    def archive(self, match: Finished) -> None:
        self._entry.finished.append(match)
        self.journal.end(match.summary.match_id)

    def suspend(self, suspension: Suspension) -> None:
        self._entry.suspensions.append(suspension)
        self._committer.wake(self)

    def after_commit(self, call: Callable[..., object], *args: Any) -> None:
        """Call `call` once all that has happened so far is on disk, or never if that fails."""
        if not self._callbacks:
            self._committer.wake(self)
        self._callbacks.append((call, args))

    async def wait_committed(self) -> None:
        """Wait until all that has happened so far is on disk."""
        waiter = asyncio.get_running_loop().create_future()
        self._waiters.add(waiter)
        self.after_commit(_release, waiter)
        try:
            if not self.abandoned:
                await waiter
        finally:
            self._waiters.discard(waiter)
        if self.abandoned:
            raise restarting(self.ladder)

    def abandon(self) -> None:
        """From now on, store nothing and send nothing."""
        self.abandoned = True
        for waiter in self._waiters:
            _release(waiter)

    def take(self) -> tuple[LadderWrites, list[_Callback]]:
        self.journal.flush(self._entry)
        taken = self._entry, self._callbacks
        self._entry, self._callbacks = LadderWrites(self.ladder, self.lease.epoch), []
        return taken


def _release(waiter: asyncio.Future[None]) -> None:
    if not waiter.done():
        waiter.set_result(None)


def _few_rows(entries: list[LadderWrites]) -> list[Row]:
    """Return a commit's rows if they are small and all that it holds, and otherwise none."""
    rows: list[Row] = []
    for entry in entries:
        if entry.finished or entry.dropped or entry.dropped_notes or entry.suspensions:
            return []
        rows += entry.rows
    is_small = sum(len(row[-1]) for row in rows) <= _SMALL_BYTES
    return rows if is_small and len(rows) <= journal.ROWS_PER_STATEMENT else []


class Committer:
    """Commits the buffers. A node has one, so that all its ladders share each commit."""

    def __init__(self, db: Database, metrics: Metrics, clock: PlayClock) -> None:
        self._db = db
        self._clock = clock
        self._metrics = metrics
        self._ready: set[CommitBuffer] = set()
        self._woken = asyncio.Event()
        self._small_took_s = inf

    def wake(self, buffer: CommitBuffer) -> None:
        if buffer not in self._ready:
            self._ready.add(buffer)
            self._woken.set()

    async def run(self) -> None:
        while True:
            await self._woken.wait()
            live = sum(buffer.journal.live_matches for buffer in self._ready)
            if (gather_s := live * _GATHER_S_PER_MATCH) >= _LEAST_GATHER_S:
                await asyncio.sleep(min(gather_s, _MOST_GATHER_S))
            self._woken.clear()
            ready, self._ready = self._ready, set()
            taken = [(buffer, *buffer.take()) for buffer in ready if not buffer.abandoned]
            entries = [entry for _, entry, _ in taken if not entry.is_empty]
            failed = await self._commit(entries) if entries else set()
            for buffer, _, callbacks in taken:
                # Once its lease is over, another node may have moved on from what this one knows.
                if buffer.ladder in failed or not buffer.lease.holds():
                    buffer.on_failure()
                elif not buffer.abandoned:
                    self._call_back(buffer, callbacks)

    async def _commit(self, entries: list[LadderWrites]) -> set[str]:
        """Return the ladders whose entries may not have been stored."""
        began = time.perf_counter()
        try:
            # Going to the writer's thread and back takes longer than a quick disk does.
            few = _few_rows(entries)
            is_quick = few and self._small_took_s < QUICK_S
            if not (is_quick and self._db.execute_here(*journal.insertion(few))):
                with self._clock.held_if_slow():
                    await self._db.write(journal.write, entries)
        except LeaseLost as lost:
            log.warning("a commit was fenced off", ladders=sorted(lost.ladders))
            rest = [entry for entry in entries if entry.ladder not in lost.ladders]
            return lost.ladders | (await self._commit(rest) if rest else set())
        except Exception as error:
            self._metrics.commit_failures.inc()
            cause = error.cause if isinstance(error, DatabaseAway) else where_raised(error)
            log.error("cannot save moves, so play stops until that is fixed", cause=cause)
            return {entry.ladder for entry in entries}
        took_s = time.perf_counter() - began
        if few:
            self._small_took_s = took_s
        self._metrics.commit.observe(took_s)
        return set()

    def _call_back(self, buffer: CommitBuffer, callbacks: list[_Callback]) -> None:
        try:
            for call, args in callbacks:
                call(*args)
        except Exception as error:
            log.error("ladder failed", ladder=buffer.ladder, error=where_raised(error))
            buffer.on_failure()
