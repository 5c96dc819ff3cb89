"""The main thread during `connect`: it takes the signals, and may run a class's hooks."""

import asyncio
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

from sixgun.games import AnyBot
from sixgun.runtime import hooks, inline, seeding
from sixgun.runtime.hooks import Call, Listener
from sixgun.runtime.threads import ConcurrentCaller

T = TypeVar("T")


class _Abandoned(KeyboardInterrupt):
    """Unwinds a hook that is no longer waited for."""


class MainThread:
    """With `runs_hooks`, the connection goes to another thread, so that hooks run as locally.

    Once the bot `is_playing`, the first Ctrl-C calls `leave` on the loop. Any other, and SIGTERM,
    raise KeyboardInterrupt, so that the bot ends in good order. This process then dies of SIGTERM.
    """

    def __init__(self, leave: Callable[[], object], runs_hooks: bool) -> None:
        self.runs_hooks = runs_hooks
        self.is_playing = self._terminated = False
        self.jobs: SimpleQueue[Callable[[], object] | None] = SimpleQueue()
        self._leave = leave
        self._running: Call | None = None
        self._to_abandon: deque[Call] = deque()

    def run(self, main: Callable[[], Coroutine[Any, Any, T]]) -> T:
        earlier = signal.signal(signal.SIGINT, self._interrupt)
        if signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
            signal.signal(signal.SIGTERM, self._terminate)
        try:
            with asyncio.Runner() as runner:
                self._loop = runner.get_loop()
                self._loop.set_exception_handler(_report_unless_quitting)
                return self._run_jobs(main()) if self.runs_hooks else runner.run(main())
        finally:
            signal.signal(signal.SIGINT, earlier)
            if signal.getsignal(signal.SIGTERM) == self._terminate:
                signal.signal(signal.SIGTERM, signal.SIG_DFL)
            if self._terminated:
                signal.raise_signal(signal.SIGTERM)

    async def set_up(self, bot: type[AnyBot]) -> None:
        done: Future[None] = Future()

        def job() -> None:
            try:
                hooks.set_up(bot)
                done.set_result(None)
            except Exception as error:
                done.set_exception(error)

        done.set_running_or_notify_cancel()
        self.jobs.put(job)
        await asyncio.wrap_future(done)

    def call(self, call: Call) -> None:
        with suppress(_Abandoned):
            self._running = call
            call.run()
            self._running = None

    def abandon(self, call: Call) -> None:
        """From another thread: interrupt a call, if it is still running."""
        self._to_abandon.append(call)
        if sys.platform == "win32":
            signal.raise_signal(signal.SIGINT)
        else:
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)

    def _run_jobs(self, main: Coroutine[Any, Any, T]) -> T:
        task = self._loop.create_task(main)

        def run_loop() -> None:
            try:
                self._loop.run_until_complete(asyncio.wait([task]))
            finally:
                self.jobs.put(None)

        thread = threading.Thread(target=run_loop, name="sixgun-connection", daemon=True)
        thread.start()
        try:
            with seeding.globals_seeded(None):
                while job := inline.wait_between_hooks(self.jobs.get):
                    job()
        finally:
            self._loop.call_soon_threadsafe(task.cancel)
            thread.join()
        return task.result()

    def _interrupt(self, *_: object) -> None:
        if self._to_abandon:
            if self._to_abandon.popleft() is self._running:
                self._running = None
                raise _Abandoned
        elif self.is_playing:
            self.is_playing = False
            self._loop.call_soon_threadsafe(self._leave)
        else:
            raise KeyboardInterrupt

    def _terminate(self, *_: object) -> None:
        self._terminated = True
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        raise KeyboardInterrupt


class MainThreadCaller(ConcurrentCaller):
    """Runs every hook on the main thread, and interrupts one that is stuck."""

    def __init__(self, thread: MainThread, bot: type[AnyBot], listener: Listener) -> None:
        super().__init__(bot, 1, listener)
        self._thread, self._seeds = thread, True

    def _begin(self, call: Call) -> None:
        self._thread.jobs.put(partial(self._run_there, call))

    def _run_there(self, call: Call) -> None:
        self._thread.call(call)
        self._finished.append(call)
        self._on_loop(self._has_finished.set)

    def _abandon(self, call: Call) -> None:
        self._thread.abandon(call)
        super()._abandon(call)


def _report_unless_quitting(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """Keep asyncio from printing Ctrl-C as an error of whichever task it landed in."""
    if not isinstance(context.get("exception"), KeyboardInterrupt):
        loop.default_exception_handler(context)
