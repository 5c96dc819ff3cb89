"""A bot's process, for use on an event loop."""

import asyncio

from sixgun.runtime.pipes import PolledPipes
from sixgun.runtime.process import CHECK_EVERY_S, BotProcess
from sixgun.v1.pipe_pb2 import FromBot, Ready


class AsyncBotProcess:
    """One task at a time may wait in `wait_ready` or `receive`. Any task may send."""

    def __init__(self, process: BotProcess) -> None:
        self.process = process
        self._closing: asyncio.Future[None] | None = None

    async def wait_ready(self, timeout: float | None = None) -> Ready:
        began = self.process.own_time()
        while (ready := self.process.poll_ready(began, timeout, 0)) is None:
            await self._wait_for_output()
        return ready

    async def receive(self) -> FromBot | None:
        """Return the next message, or None after a moment. Cancelling it loses nothing."""
        if not (self.process.checker.inbox or self.process.checker.failure):
            await self._wait_for_output()
        return self.process.receive(0)

    async def close(self, *, busy: bool = False) -> None:
        """End the process. First cancel any task that is receiving, and wait for that task."""
        if self._closing is None:
            self._closing = asyncio.ensure_future(asyncio.to_thread(self.process.close, busy=busy))
        await asyncio.shield(self._closing)

    async def _wait_for_output(self) -> None:
        pipes = self.process.pipes
        if not isinstance(pipes, PolledPipes) or pipes.unsent:
            await asyncio.sleep(0.001)
            return
        loop, woken = asyncio.get_running_loop(), asyncio.Event()
        timer = loop.call_later(CHECK_EVERY_S, woken.set)
        loop.add_reader(pipes.read_fd, woken.set)
        try:
            await woken.wait()
        finally:
            loop.remove_reader(pipes.read_fd)
            timer.cancel()
