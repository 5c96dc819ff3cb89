"""A bot's process, for use on an event loop."""

import asyncio
import time

from sixgun.runtime.pipes import PolledPipes
from sixgun.runtime.process import CHECK_EVERY_S, BotProcess
from sixgun.v1.pipe_pb2 import FromBot, Ready, ToBot


class AsyncBotProcess:
    """One task at a time may wait in `wait_ready` or `receive`. Any task may send."""

    def __init__(self, process: BotProcess) -> None:
        self.process = process

    def send(self, message: ToBot) -> None:
        self.process.send(message)

    def send_raw(self, message: bytes) -> None:
        self.process.send_raw(message)

    async def wait_ready(self, timeout: float | None = None) -> Ready:
        began = time.monotonic()
        while (ready := self.process.poll_ready(0)) is None:
            if timeout is not None and time.monotonic() - began > timeout:
                raise self.process.not_ready(timeout)
            await self._wait_for_output()
        return ready

    async def receive(self) -> FromBot:
        """Return the next message, or raise BotFailed. Cancelling it loses nothing."""
        # Without a pause before each read, a bot that never stops writing would hold the loop.
        if not self.process.has_messages:
            await asyncio.sleep(0)
        while (message := self.process.receive(0)) is None:
            await self._wait_for_output()
        return message

    async def close(self, *, busy: bool = False) -> None:
        """End the process. First cancel any task that is receiving, and wait for that task."""
        await asyncio.to_thread(self.process.close, busy=busy)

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
