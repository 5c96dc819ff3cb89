"""Keeps a ladder's stored standings up to date, away from the event loop."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import CancelledError

import structlog
from sqlalchemy import Connection

from sixgun_server.config import LadderConfig
from sixgun_server.errors import DatabaseAway
from sixgun_server.logging_setup import where_raised
from sixgun_server.ratings.board import Board, estimates
from sixgun_server.ratings.fit import PRIOR_SD
from sixgun_server.ratings.totals import Ledger
from sixgun_server.store.db.database import Database
from sixgun_server.store.ladders import leases
from sixgun_server.store.ladders import standings as store

REST_S = 2.0
"""The least time between refits."""
# A slow refit earns a longer rest, so that ratings take at most a tenth of one core.
_REST_PER_SECOND_FITTING = 9
_BOTS_PER_WRITE = 20

log = structlog.get_logger()


class Rater:
    def __init__(
        self, db: Database, ladder_name: str, ladder_config: LadderConfig, epoch: int = 0
    ) -> None:
        self._epoch = epoch
        self._db, self._ladder, self._config = db, ladder_name, ladder_config
        self._stale = asyncio.Event()
        self._refitting = asyncio.Lock()
        self._counted: tuple[store.Terms, Ledger] | None = None
        self._estimates: dict[tuple[str, str], tuple[float, float]] = {}
        self._fitting_s = 0.0

    async def run(self) -> None:
        while True:
            self._stale.clear()
            self._fitting_s = 0
            try:
                await self.refit()
            except Exception as error:
                cause = error.cause if isinstance(error, DatabaseAway) else where_raised(error)
                log.error("ratings are behind", ladder=self._ladder, error=cause)
                self._stale.set()
            await asyncio.sleep(max(REST_S, _REST_PER_SECOND_FITTING * self._fitting_s))
            await self._stale.wait()

    def notify(self) -> None:
        """A match was stored, or the revision changed."""
        self._stale.set()

    def estimate(self, bot: str, version: str) -> tuple[float, float]:
        """Its rating and standard error at the last refit."""
        return self._estimates.get((bot, version), (0.0, PRIOR_SD))

    async def refit(self) -> None:
        """On return, the stored standings count every match that was stored before the call."""
        async with self._refitting:
            db, ladder = self._db, self._ladder
            if not self._estimates:
                self._estimates = await db.read(lambda c: estimates(store.all_bots(c, ladder)))
            stored = await db.read(store.stored_mark, ladder)
            goal = await db.read(store.present_mark, ladder, self._config)
            if stored == goal:
                return
            # Held only here meanwhile: after a failure or a cancellation, a thread may still
            # be changing it, and the next refit must begin a new one.
            counted, self._counted = self._counted, None
            ledger = counted[1] if counted and counted[0] == goal.terms else None
            ledger = ledger or Ledger(self._config.seats)
            while ledger.through < goal.through:
                await db.read(store.fold_stretch, ladder, ledger, goal)
            await self._publish(ledger, stored, goal)
            self._counted = goal.terms, ledger

    async def _publish(self, ledger: Ledger, stored: store.Mark | None, goal: store.Mark) -> None:
        db, ladder = self._db, self._ladder
        since = stored.through if stored and stored.terms == goal.terms else None
        if since is not None and all(played.last_number <= since for played in ledger.versions):
            return  # None of the new matches counts.
        board = await asyncio.to_thread(self._fit, ledger, asyncio.current_task())
        changed = board.played_after(since or 0)
        for start in range(0, len(changed), _BOTS_PER_WRITE):
            names = changed[start : start + _BOTS_PER_WRITE]
            rows = await db.read(store.draft_records, board, names)
            await db.write(self._fenced, store.save_records, ladder, rows)
        await db.write(self._fenced, store.save_board, board, goal)

    def _fenced(self, connection: Connection, save: Callable[..., None], *args: object) -> None:
        leases.fence(connection, {self._ladder: self._epoch})
        save(connection, *args)

    def _fit(self, ledger: Ledger, waiting: asyncio.Task[object] | None) -> Board:
        def checkpoint() -> None:
            # A stopping server waits for this thread.
            if waiting is not None and waiting.done():
                raise CancelledError

        began = time.thread_time()
        board = Board(self._ladder, ledger, checkpoint)
        self._estimates = estimates(board.bots)
        self._fitting_s = time.thread_time() - began
        return board
