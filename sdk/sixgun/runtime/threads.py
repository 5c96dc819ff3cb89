"""Drives the hook caller from an event loop, which a bot's code then does not hold up."""

import asyncio
import inspect
import threading
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from time import monotonic

from google.protobuf.message import Message

from sixgun.games import AnyBot
from sixgun.runtime import checker
from sixgun.runtime.hooks import Call, HookCaller, Listener, Seat
from sixgun.runtime.inline import BOT_ERRORS, OutOfTime
from sixgun.v1.pipe_pb2 import BotFault
from sixgun.v1.play_service_pb2 import End

_BLOCKED_S = 0.002
_CHECK_EVERY_S = 0.005


class ConcurrentCaller(HookCaller):
    """Runs async hooks on this loop, and the rest on threads.

    Give it messages, call `dispatch` after the last of each batch, and keep `run` going.

    Handing work to a thread costs more than a simple bot's whole turn. So one thread takes all the
    calls that are ready and reports once, and more threads join only while the others are blocked.
    """

    def __init__(self, bot: type[AnyBot], concurrency: int, listener: Listener) -> None:
        super().__init__(bot, listener, concurrency)
        self.name = bot.__name__
        hooks = "act", "act_batch", "on_end"
        self._async = {hook for hook in hooks if inspect.iscoroutinefunction(getattr(bot, hook))}
        self._loop = asyncio.get_running_loop()
        self._queued: deque[Call] = deque()
        self._finished: deque[Call] = deque()
        self._has_finished, self._idle = asyncio.Event(), asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()
        self._next_check: asyncio.TimerHandle | None = None
        # Under the lock a thread finds the queue empty and falls asleep, so that no call is missed.
        self._lock = threading.Lock()
        self._asleep = 0
        self._awake: dict[object, float] = {}
        """For each thread that is awake, when it took its call."""
        self._wake_ups: SimpleQueue[object | None] = SimpleQueue()

    def end(self, end: End) -> None:
        if (seat := self.live[end.header.match_id]).busy:
            self._loop.call_later(checker.STUCK_S, self._give_up_on, seat)
        super().end(end)

    def dispatch(self) -> None:
        while call := self.next_call():
            self._begin(call)
        if self._queued:
            with self._lock:
                blocked_since = monotonic() - _BLOCKED_S
                if all(began < blocked_since for began in self._awake.values()):
                    # Doubling brings hundreds of slow turns under way in a few checks.
                    for _ in range(min(len(self._queued), len(self._awake) or 1)):
                        self._wake_one()
        if self._next_check is None and self._awake:
            self._next_check = self._loop.call_later(_CHECK_EVERY_S, self._check)
        if not self.running:
            self._idle.set()

    async def run(self) -> None:
        """Handle each hook's result until cancelled. A thread in the bot's code delays no exit."""
        try:
            while True:
                await self._has_finished.wait()
                self._has_finished.clear()
                while self._finished:
                    if (call := self._finished.popleft()) in self.running:
                        self.returned(call)
                self.dispatch()
        finally:
            self.running.clear()
            with self._lock:
                self._concurrency = 0
                self._queued.clear()
                for _ in range(self._asleep + len(self._awake)):
                    self._wake_ups.put(None)
            for task in self._tasks:
                task.cancel()

    async def wait_until_idle(self) -> None:
        """Wait for the hooks of the matches that have ended, and call no more of the others'."""
        self.drop_live()
        self.dispatch()
        while self.running:
            self._idle.clear()
            await self._idle.wait()

    def _begin(self, call: Call) -> None:
        if call.hook in self._async:
            self._spawn(call, None)
        else:
            self._queued.append(call)

    def _abandon(self, call: Call) -> None:
        """Carry on as if a call had failed. Its instance gets no `on_end`."""
        call.error, call.moves = OutOfTime(), ()
        for seat in call.seats:
            seat.bot = None
        self.returned(call)

    def _give_up_on(self, seat: Seat) -> None:
        for call in list(self.running):
            if call.hook != "on_end" and seat in call.seats and all(s.result for s in call.seats):
                text = (
                    f"{self.name}.{call.hook} is still running {checker.STUCK_S:g} s after the "
                    f"end of match {seat.match.id}; playing on without it"
                )
                self._listener.fault(BotFault(kind=checker.HANG, message=text))
                self._abandon(call)
                self.dispatch()

    def _check(self) -> None:
        """Make sure that neither a queued call nor a finished one waits behind a slow one."""
        self._next_check = None
        self._has_finished.set()

    def _wake_one(self) -> None:
        wake_up = object()
        # A thread that has yet to take a call is not blocked.
        self._awake[wake_up] = float("inf")
        self._wake_ups.put(wake_up)
        if self._asleep:
            self._asleep -= 1
        else:
            threading.Thread(target=self._work, name="sixgun-bot", daemon=True).start()

    def _work(self) -> None:
        while (wake_up := self._wake_ups.get()) is not None:
            while call := self._take(wake_up):
                self._run_on_thread(call)
            self._on_loop(self._has_finished.set)

    def _take(self, wake_up: object) -> Call | None:
        with self._lock:
            if self._queued:
                self._awake[wake_up] = monotonic()
                return self._queued.popleft()
            del self._awake[wake_up]
            self._asleep += 1
            return None

    def _run_on_thread(self, call: Call) -> None:
        try:
            returned = call.function(call.argument)
            if not isinstance(returned, Message) and inspect.isawaitable(returned):
                self._on_loop(partial(self._spawn, call, returned))
                return
            call.take(returned)
        except BaseException as error:
            call.error = error
        self._finished.append(call)

    def _on_loop(self, callback: Callable[[], None]) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(callback)

    def _spawn(self, call: Call, begun: Awaitable[object] | None) -> None:
        if self._concurrency:
            task = self._loop.create_task(self._run_on_loop(call, begun))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _run_on_loop(self, call: Call, begun: Awaitable[object] | None) -> None:
        try:
            call.take(await (begun or call.function(call.argument)))
        except (*BOT_ERRORS, asyncio.CancelledError) as error:
            call.error = error
        self._finished.append(call)
        self._has_finished.set()
