"""Keeps a ladder's stored standings up to date, away from the event loop."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from math import inf

import structlog
from sqlalchemy import Connection

from sixgun_server.config import LadderConfig
from sixgun_server.errors import DatabaseAway
from sixgun_server.job_process import JobProcess
from sixgun_server.logging_setup import where_raised
from sixgun_server.ratings.board import Board, estimates
from sixgun_server.ratings.fit import PRIOR_SD
from sixgun_server.ratings.totals import ResultTotals
from sixgun_server.store.db import leases
from sixgun_server.store.db.database import Database
from sixgun_server.store.ladders import standings as store
from sixgun_server.times import wall_ms

REST_S = 2.0
"""The least time between refits."""
# A slow refit earns a longer rest, so that ratings take at most a tenth of one core.
_REST_PER_SECOND_FITTING = 9
VERSIONS_FITTED_HERE = 50
"""So few take milliseconds, which is not worth the memory of another process."""
_BOTS_PER_WRITE = 20
_INACTIVITY_CHECK_S = 60.0

log = structlog.get_logger()


class Rater:
    """Refits one ladder's ratings as its matches end, and stores the standings."""

    def __init__(
        self, db: Database, ladder_name: str, ladder_config: LadderConfig, epoch: int = 0
    ) -> None:
        self._epoch = epoch
        self._db, self._ladder, self._config = db, ladder_name, ladder_config
        self._stale = asyncio.Event()
        self._refitting = asyncio.Lock()
        self._counted: tuple[store.Exclusions, ResultTotals] | None = None
        self._estimates: dict[tuple[str, str], tuple[float, float]] = {}
        self._fitter = JobProcess()
        self._fitting_s = 0.0
        # Since when a change has waited for the next refit, and for the one under way.
        self._queued_at = self._pending_at = inf

    async def run(self) -> None:
        try:
            await self._keep_up()
        finally:
            await self._fitter.close()

    async def _keep_up(self) -> None:
        while True:
            self._stale.clear()
            self._fitting_s = 0
            self._pending_at = min(self._pending_at, self._queued_at, time.monotonic())
            self._queued_at = inf
            try:
                await self.refit()
                self._pending_at = inf
            except Exception as error:
                cause = error.cause if isinstance(error, DatabaseAway) else where_raised(error)
                log.error("ratings are behind", ladder=self._ladder, error=cause)
                self._stale.set()
            await asyncio.sleep(max(REST_S, _REST_PER_SECOND_FITTING * self._fitting_s))
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stale.wait(), self._idle_s())

    def _idle_s(self) -> float | None:
        """Return how long to wait for a match before looking for bots that have gone inactive."""
        return min(_INACTIVITY_CHECK_S, self._config.inactive_days * 86_400 / 10) or None

    def notify(self) -> None:
        """Ask for a refit, because a match was stored or an operator changed something."""
        self._queued_at = min(self._queued_at, time.monotonic())
        self._stale.set()

    def lag_s(self) -> float:
        """Return how long the oldest change has waited to reach the stored standings."""
        return max(0.0, time.monotonic() - min(self._queued_at, self._pending_at))

    def estimate(self, bot: str, version: str) -> tuple[float, float]:
        """Return a version's rating and standard error at the last refit."""
        return self._estimates.get((bot, version), (0.0, PRIOR_SD))

    async def refit(self) -> None:
        """Bring the stored standings up to date with every match stored before the call."""
        async with self._refitting:
            db, ladder = self._db, self._ladder
            if not self._estimates:
                self._estimates = await db.read(lambda c: estimates(store.all_bots(c, ladder)))
            stored = await db.read(store.stored_position, ladder)
            goal = await db.read(store.current_position, ladder, self._config)
            if stored != goal and await self._count(stored, goal):
                return
            if ranks := await db.read(store.draft_ranks, ladder, self._config, wall_ms()):
                await db.write(self._fenced, store.save_ranks, *ranks)

    async def _count(self, stored: store.Position | None, goal: store.Position) -> bool:
        """Count the matches up to `goal`. Return whether new standings were stored."""
        # The totals are taken out while in use. After a failure or a cancellation a thread may
        # still be changing them, so the next refit must start afresh.
        counted, self._counted = self._counted, None
        totals = counted[1] if counted and counted[0] == goal.exclusions else None
        totals = totals or ResultTotals(self._config.seats)
        while totals.through < goal.through:
            await self._db.read(store.add_batch, self._ladder, totals, goal)
        since = stored.through if stored and stored.exclusions == goal.exclusions else None
        changed = since is None or any(played.last_number > since for played in totals.versions)
        if changed:
            await self._publish(totals, since or 0, goal)
        self._counted = goal.exclusions, totals
        return changed

    async def _publish(self, totals: ResultTotals, since: int, goal: store.Position) -> None:
        db, ladder = self._db, self._ladder
        active_since = await db.read(store.active_since_ms, ladder, self._config, wall_ms())
        board = await self._fit(totals, active_since)
        changed = board.played_after(since)
        for start in range(0, len(changed), _BOTS_PER_WRITE):
            names = changed[start : start + _BOTS_PER_WRITE]
            rows = await db.read(store.draft_records, board, names)
            await db.write(self._fenced, store.save_records, ladder, rows)
        await db.write(self._fenced, store.save_board, board, goal)

    def _fenced(self, connection: Connection, save: Callable[..., None], *args: object) -> None:
        leases.fence(connection, {self._ladder: self._epoch})
        save(connection, *args)

    async def _fit(self, totals: ResultTotals, active_since_ms: int) -> Board:
        is_small = len(totals.versions) <= VERSIONS_FITTED_HERE
        run = asyncio.to_thread if is_small else self._fitter.run
        board, self._fitting_s = await run(_timed_fit, self._ladder, totals, active_since_ms)
        self._estimates = await asyncio.to_thread(estimates, board.bots)
        return board


def _timed_fit(ladder: str, totals: ResultTotals, active_since_ms: int) -> tuple[Board, float]:
    began = time.thread_time()
    return Board(ladder, totals, active_since_ms), time.thread_time() - began
