"""Work in another process, which never outlives this one."""

import asyncio
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing import get_context
from multiprocessing.connection import Connection
from typing import Any

from sixgun.errors import SixgunError


class Child:
    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe

    def report(self) -> Any:
        """The next thing that it sends."""
        try:
            return self._pipe.recv()
        except (EOFError, ConnectionError):
            raise SixgunError("one of the benchmark's processes ended too soon") from None

    def last_report(self) -> Any:
        """End its wait in `dismissed`, and take what it then sends."""
        with suppress(ConnectionError):
            self._pipe.send(None)
        return self.report()


@contextmanager
def child(work: Callable[..., None], *args: object) -> Iterator[Child]:
    """Run `work(pipe, *args)`."""
    context = get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_run, args=(work, theirs, *args), daemon=True)
    # Ctrl-C reaches every process of the terminal. A child is born deaf to it, and ended from here.
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        process.start()
    finally:
        signal.signal(signal.SIGINT, handler)
    theirs.close()
    try:
        yield Child(ours)
    finally:
        process.kill()
        process.join()
        ours.close()


async def dismissed(pipe: Connection) -> None:
    """In a child: wait until the parent wants its last report, or has gone."""
    while not pipe.poll():
        await asyncio.sleep(0.1)


def _run(work: Callable[..., None], *args: object) -> None:
    with suppress(BrokenPipeError):
        work(*args)
