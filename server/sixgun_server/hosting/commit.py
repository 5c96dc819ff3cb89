"""Nothing is told to anyone before it is on disk.

A host changes its matches in memory, writes each change in its ledger, and hands the ledger what
it has to say. The committer stores all that is ready in one transaction, and only then lets it be
said, in order.
"""

import asyncio
import time
from collections.abc import Callable
from typing import Any

import structlog

from sixgun_server.errors import DatabaseAway, Unavailable
from sixgun_server.hosting.clock import PlayClock
from sixgun_server.hosting.lease import Lease
from sixgun_server.logging_setup import where_raised
from sixgun_server.metrics import Metrics
from sixgun_server.store.db.database import Database
from sixgun_server.store.ladders.leases import LeaseLost
from sixgun_server.store.matches import journal
from sixgun_server.store.matches.archive import Finished
from sixgun_server.store.matches.journal import Entry

log = structlog.get_logger()

_Telling = tuple[Callable[..., object], tuple[Any, ...]]


class CommitBuffer:
    def __init__(
        self,
        committer: "Committer",
        lease: Lease,
        last_row: int,
        last_number: int,
        on_failure: Callable[[], None],
    ) -> None:
        self.lease = lease
        self.ladder = lease.ladder
        self.on_failure = on_failure
        self.abandoned = False
        self._committer = committer
        self._last_row = last_row
        self._last_number = last_number
        self._entry = Entry(self.ladder, lease.epoch)
        self._tellings: list[_Telling] = []
        self._waiters: set[asyncio.Future[None]] = set()

    def append(self, match_id: str, kind: int, data: bytes) -> int:
        self._last_row += 1
        self._entry.rows.append((self.ladder, self._last_row, match_id, kind, data))
        self._committer.wake(self)
        return self._last_row

    def next_number(self) -> int:
        self._last_number += 1
        return self._last_number

    def archive(self, match: Finished, rows: list[int]) -> None:
        self._entry.finished.append(match)
        self._entry.spent_rows += rows
        self._committer.wake(self)

    def after_commit(self, tell: Callable[..., object], *args: Any) -> None:
        """Call `tell` once all that has happened so far is on disk, or never."""
        self._tellings.append((tell, args))
        self._committer.wake(self)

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
            raise Unavailable(f"ladder {self.ladder} is restarting; try again shortly")

    def abandon(self) -> None:
        """From now on, store nothing and say nothing."""
        self.abandoned = True
        for waiter in self._waiters:
            _release(waiter)

    def take(self) -> tuple[Entry, list[_Telling]]:
        taken = self._entry, self._tellings
        self._entry, self._tellings = Entry(self.ladder, self.lease.epoch), []
        return taken


def _release(waiter: asyncio.Future[None]) -> None:
    if not waiter.done():
        waiter.set_result(None)


class Committer:
    """One for each node, so that all its ladders share each commit."""

    def __init__(self, db: Database, metrics: Metrics, clock: PlayClock) -> None:
        self._db = db
        self._clock = clock
        self._metrics = metrics
        self._ready: set[CommitBuffer] = set()
        self._woken = asyncio.Event()

    def wake(self, ledger: CommitBuffer) -> None:
        if ledger not in self._ready:
            self._ready.add(ledger)
            self._woken.set()

    async def run(self) -> None:
        while True:
            await self._woken.wait()
            self._woken.clear()
            ready, self._ready = self._ready, set()
            taken = [(ledger, *ledger.take()) for ledger in ready if not ledger.abandoned]
            entries = [entry for _, entry, _ in taken if entry.rows or entry.finished]
            failed = await self._commit(entries) if entries else set()
            for ledger, _, tellings in taken:
                # Once its lease is over, another node may have moved on from what this one knows.
                if ledger.ladder in failed or not ledger.lease.holds():
                    ledger.on_failure()
                elif not ledger.abandoned:
                    self._tell(ledger, tellings)

    async def _commit(self, entries: list[Entry]) -> set[str]:
        """Returns the ladders whose entries may not have been stored."""
        began = time.perf_counter()
        try:
            with self._clock.held_if_slow():
                await self._db.write(journal.write, entries)
        except LeaseLost as lost:
            log.warning("a commit was fenced off", ladders=sorted(lost.ladders))
            rest = [entry for entry in entries if entry.ladder not in lost.ladders]
            return lost.ladders | (await self._commit(rest) if rest else set())
        except Exception as error:
            self._metrics.commit_failures.inc()
            cause = error.cause if isinstance(error, DatabaseAway) else where_raised(error)
            log.error("cannot save moves, so play stops until that is mended", cause=cause)
            return {entry.ladder for entry in entries}
        self._metrics.commit.observe(time.perf_counter() - began)
        return set()

    def _tell(self, ledger: CommitBuffer, tellings: list[_Telling]) -> None:
        try:
            for tell, args in tellings:
                tell(*args)
        except Exception as error:
            log.error("ladder failed", ladder=ledger.ladder, error=where_raised(error))
            ledger.on_failure()
