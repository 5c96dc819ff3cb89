"""Runs a bot's class on the main thread, as local play does, with the connection on another."""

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
from sixgun.runtime import hooks, serial
from sixgun.runtime.channel import Channel
from sixgun.v1.pipe_pb2 import FromBot, ToBot

T = TypeVar("T")


class _Abandoned(KeyboardInterrupt):
    """Unwinds a hook that is no longer waited for."""


class MainThread:
    def __init__(self) -> None:
        self._jobs: SimpleQueue[Callable[[], object] | None] = SimpleQueue()
        self._serving: Channel | None = None
        self._to_abandon: deque[Channel] = deque()

    def run(self, loop: asyncio.AbstractEventLoop, main: Coroutine[Any, Any, T]) -> T:
        """Run `main` on another thread, and do what it asks of this one until it returns."""
        task = loop.create_task(main)

        def run_loop() -> None:
            try:
                loop.run_until_complete(asyncio.wait([task]))
            finally:
                self._jobs.put(None)

        thread = threading.Thread(target=run_loop, name="sixgun-connection", daemon=True)
        thread.start()
        try:
            while (job := self._jobs.get()) is not None:
                job()
        finally:
            loop.call_soon_threadsafe(task.cancel)
            thread.join()
        return task.result()

    async def set_up(self, bot: type[AnyBot]) -> None:
        done: Future[None] = Future()

        def job() -> None:
            try:
                hooks.set_up(bot)
            except Exception as error:
                done.set_exception(error)
            else:
                done.set_result(None)

        done.set_running_or_notify_cancel()
        self._jobs.put(job)
        await asyncio.wrap_future(done)

    def serve(self, bot: type[AnyBot]) -> "_MemoryPipe":
        """Have the main thread play the matches that are sent to the pipe."""
        channel = _MemoryChannel()
        self._jobs.put(partial(self._serve, bot, channel))
        return _MemoryPipe(channel, partial(self._abandon, channel))

    def handle_interrupt(self) -> bool:
        """Call this first on SIGINT. Return True if the signal was ours, and not the user's."""
        if not self._to_abandon:
            return False
        if self._to_abandon.popleft() is self._serving:
            self._serving = None
            raise _Abandoned
        return True

    def _serve(self, bot: type[AnyBot], channel: Channel) -> None:
        with hooks.globals_seeded(0), suppress(_Abandoned):
            try:
                self._serving = channel
                serial.serve(bot, channel)
            finally:
                self._serving = None

    def _abandon(self, channel: Channel) -> None:
        if channel is not self._serving:
            return
        self._to_abandon.append(channel)
        if sys.platform == "win32":
            signal.raise_signal(signal.SIGINT)
        else:
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)


class _MemoryChannel(Channel):
    """The bot's end of a pipe that stays within this process."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self.to_bot: SimpleQueue[ToBot | None] = SimpleQueue()
        self.from_bot: asyncio.Queue[FromBot] = asyncio.Queue()

    def receive(self) -> ToBot | None:
        return self.to_bot.get()

    def send(self, message: FromBot) -> None:
        self._loop.call_soon_threadsafe(self.from_bot.put_nowait, message)


class _MemoryPipe:
    def __init__(self, channel: _MemoryChannel, abandon: Callable[[], None]) -> None:
        self._channel = channel
        self._abandon = abandon

    def send(self, message: ToBot) -> None:
        self._channel.to_bot.put(message)

    async def receive(self) -> FromBot:
        return await self._channel.from_bot.get()

    async def close(self, *, busy: bool = False) -> None:
        self._channel.to_bot.put(None)
        if busy:
            self._abandon()
