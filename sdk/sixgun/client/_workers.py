"""Runs a bot's code without holding up the event loop.

Handing work to a thread costs more than a simple bot's whole turn. So one thread takes all the
jobs that are ready and reports once, and more threads join only while the others are held up.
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

_HELD_UP_S = 0.002
_LOOK_EVERY_S = 0.005


class Job:
    """One call of a hook. `check` runs straight after it, before the bot can change its answer."""

    __slots__ = ("call", "check", "error", "value")

    def __init__(self, call: Callable[[], object], check: Callable[[Any], Any]) -> None:
        self.call = call
        self.check = check
        self.value: Any = None
        self.error: BaseException | None = None


class Workers:
    """All but `_work` and what it calls belongs to the loop's thread."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._queued: deque[Job] = deque()
        self._finished: deque[Job] = deque()
        self._news = asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()
        self._look: asyncio.TimerHandle | None = None
        self._closed = False
        # Under the lock a thread finds the queue empty and falls asleep, so that no job is missed.
        self._lock = threading.Lock()
        self._asleep = 0
        self._shifts: dict[object, float] = {}
        """For each thread that is awake, when it took its job."""
        self._alarm: SimpleQueue[object | None] = SimpleQueue()

    def add(self, job: Job, is_async: bool) -> None:
        """Call `start` after the last of a batch."""
        if is_async:
            self._spawn(job, job.call)
        else:
            self._queued.append(job)

    def start(self) -> None:
        if self._queued:
            with self._lock:
                held_since = monotonic() - _HELD_UP_S
                if all(began < held_since for began in self._shifts.values()):
                    # Doubling brings hundreds of slow turns under way in a few looks.
                    for _ in range(min(len(self._queued), len(self._shifts) or 1)):
                        self._wake_one()
        if self._look is None and self._shifts:
            self._look = self._loop.call_later(_LOOK_EVERY_S, self._look_again)

    async def finished(self) -> list[Job]:
        await self._news.wait()
        self._news.clear()
        return [self._finished.popleft() for _ in range(len(self._finished))]

    def close(self) -> None:
        """A thread that is still in the bot's code is left to it, and cannot delay the exit."""
        with self._lock:
            self._closed = True
            self._queued.clear()
            for _ in range(self._asleep + len(self._shifts)):
                self._alarm.put(None)
        for task in self._tasks:
            task.cancel()

    def _look_again(self) -> None:
        """Neither a queued job nor a finished one may wait behind a slow one."""
        self._look = None
        if self._finished:
            self._news.set()
        self.start()

    def _wake_one(self) -> None:
        shift = object()
        # A thread that has yet to take a job is not held up.
        self._shifts[shift] = float("inf")
        self._alarm.put(shift)
        if self._asleep:
            self._asleep -= 1
        else:
            threading.Thread(target=self._work, name="sixgun-bot", daemon=True).start()

    def _work(self) -> None:
        while (shift := self._alarm.get()) is not None:
            while job := self._take(shift):
                self._run(job)
            self._tell_loop(self._news.set)

    def _take(self, shift: object) -> Job | None:
        with self._lock:
            if self._queued:
                self._shifts[shift] = monotonic()
                return self._queued.popleft()
            del self._shifts[shift]
            self._asleep += 1
            return None

    def _run(self, job: Job) -> None:
        try:
            returned = job.call()
            if not isinstance(returned, Message) and inspect.isawaitable(returned):
                self._tell_loop(lambda: self._spawn(job, lambda: returned))
                return
            job.value = job.check(returned)
        except BaseException as error:
            job.error = error
        self._finished.append(job)

    def _tell_loop(self, callback: Callable[[], None]) -> None:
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
        self._news.set()
