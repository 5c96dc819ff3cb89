"""A bot's process, for use on an event loop."""

import asyncio
from collections.abc import Callable
from contextlib import ExitStack

from sixgun.runtime.pipes import PolledPipes
from sixgun.runtime.process import CHECK_EVERY_S, BotProcess
from sixgun.v1.pipe_pb2 import FromBot, Ready

_LOADING_POLL_S = 0.003


class AsyncBotProcess:
    """One task at a time may wait in `wait_ready` or `listen`. Any task may send."""

    def __init__(self, process: BotProcess) -> None:
        self.process = process
        self._closing: asyncio.Future[None] | None = None

    async def wait_ready(self, timeout: float | None = None) -> Ready:
        began = self.process.own_time()
        while (ready := self.process.poll_ready(began, timeout, 0)) is None:
            await asyncio.sleep(_LOADING_POLL_S)
        return ready

    async def listen(self, handle: Callable[[FromBot | None], None]) -> None:
        """Pass on each message as it comes, and None several times a second, until cancelled.

        Raises BotFailed, or whatever `handle` raises.
        """
        process, pipes, loop = self.process, self.process.pipes, asyncio.get_running_loop()
        failed: asyncio.Future[Exception] = loop.create_future()

        def read() -> None:
            try:
                if not failed.done():
                    handle(process.receive(0))
                    while process.checker.inbox or process.checker.failure:
                        handle(process.receive(0))
            except Exception as error:
                failed.set_result(error)

        with ExitStack() as stack:
            if isinstance(pipes, PolledPipes):
                loop.add_reader(pipes.read_fd, read)
                stack.callback(loop.remove_reader, pipes.read_fd)
            while not failed.done():
                read()
                must_poll = pipes.unsent or not isinstance(pipes, PolledPipes)
                await asyncio.wait([failed], timeout=0.001 if must_poll else CHECK_EVERY_S)
        raise failed.result()

    async def close(self, *, busy: bool = False) -> None:
        """End the process. First cancel any task that is listening, and wait for that task."""
        if self._closing is None:
            self._closing = asyncio.ensure_future(asyncio.to_thread(self.process.close, busy=busy))
        await asyncio.shield(self._closing)
