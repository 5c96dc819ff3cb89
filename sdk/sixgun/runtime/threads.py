"""Runs a bot's code without holding up the event loop.

Handing work to a thread costs more than a simple bot's whole turn. So one thread takes all the
jobs that are ready and reports once, and more threads join only while the others are blocked.
"""

import asyncio
import inspect
import threading
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from queue import SimpleQueue
from time import monotonic
from typing import Any

from google.protobuf.message import Message

from sixgun._calling import BOT_ERRORS

_BLOCKED_S = 0.002
_CHECK_EVERY_S = 0.005


class Job:
    """One call of a hook. `check` runs straight after it, before the bot can change its answer."""

    __slots__ = ("call", "check", "error", "value")

    def __init__(self, call: Callable[[], object], check: Callable[[Any], Any]) -> None:
        self.call = call
        self.check = check
        self.value: Any = None
        self.error: BaseException | None = None


class HookThreads:
    """A pool of threads. All but `_work` and what it calls runs on the loop's thread."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._queued: deque[Job] = deque()
        self._finished: deque[Job] = deque()
        self._has_finished = asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()
        self._next_check: asyncio.TimerHandle | None = None
        self._closed = False
        # Under the lock a thread finds the queue empty and falls asleep, so that no job is missed.
        self._lock = threading.Lock()
        self._asleep = 0
        self._awake: dict[object, float] = {}
        """For each thread that is awake, when it took its job."""
        self._wake_ups: SimpleQueue[object | None] = SimpleQueue()

    def add(self, job: Job, is_async: bool) -> None:
        """Queue a job. Call `start` after the last of a batch."""
        if is_async:
            self._spawn(job, job.call)
        else:
            self._queued.append(job)

    def start(self) -> None:
        if self._queued:
            with self._lock:
                blocked_since = monotonic() - _BLOCKED_S
                if all(began < blocked_since for began in self._awake.values()):
                    # Doubling brings hundreds of slow turns under way in a few checks.
                    for _ in range(min(len(self._queued), len(self._awake) or 1)):
                        self._wake_one()
        if self._next_check is None and self._awake:
            self._next_check = self._loop.call_later(_CHECK_EVERY_S, self._check)

    async def finished(self) -> list[Job]:
        await self._has_finished.wait()
        self._has_finished.clear()
        return [self._finished.popleft() for _ in range(len(self._finished))]

    def close(self) -> None:
        """Stop the threads. One that is still in the bot's code is left, and delays no exit."""
        with self._lock:
            self._closed = True
            self._queued.clear()
            for _ in range(self._asleep + len(self._awake)):
                self._wake_ups.put(None)
        for task in self._tasks:
            task.cancel()

    def _check(self) -> None:
        """Make sure that neither a queued job nor a finished one waits behind a slow one."""
        self._next_check = None
        if self._finished:
            self._has_finished.set()
        self.start()

    def _wake_one(self) -> None:
        wake_up = object()
        # A thread that has yet to take a job is not blocked.
        self._awake[wake_up] = float("inf")
        self._wake_ups.put(wake_up)
        if self._asleep:
            self._asleep -= 1
        else:
            threading.Thread(target=self._work, name="sixgun-bot", daemon=True).start()

    def _work(self) -> None:
        while (wake_up := self._wake_ups.get()) is not None:
            while job := self._take(wake_up):
                self._run(job)
            self._call_on_loop(self._has_finished.set)

    def _take(self, wake_up: object) -> Job | None:
        with self._lock:
            if self._queued:
                self._awake[wake_up] = monotonic()
                return self._queued.popleft()
            del self._awake[wake_up]
            self._asleep += 1
            return None

    def _run(self, job: Job) -> None:
        try:
            returned = job.call()
            if not isinstance(returned, Message) and inspect.isawaitable(returned):
                self._call_on_loop(lambda: self._spawn(job, lambda: returned))
                return
            job.value = job.check(returned)
        except BaseException as error:
            job.error = error
        self._finished.append(job)

    def _call_on_loop(self, callback: Callable[[], None]) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(callback)

    def _spawn(self, job: Job, call: Callable[[], Any]) -> None:
        if not self._closed:
            task = self._loop.create_task(self._await(job, call))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _await(self, job: Job, call: Callable[[], Awaitable[object]]) -> None:
        try:
            job.value = job.check(await call())
        except (*BOT_ERRORS, asyncio.CancelledError) as error:
            job.error = error
        self._finished.append(job)
        self._has_finished.set()
