"""Runs a function in a child process that never outlives its parent.

House bots, the test server and the benchmark all start their processes here. Unlike
multiprocessing, this does not import the parent's main script again.
"""

import asyncio
import os
import pickle
import pkgutil
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, Self

from sixgun.errors import SixgunError
from sixgun.support.lifetime import end_with_parent

_POLL_S = 0.5
_RESTART_S = 2.0


class ChildEnded(SixgunError):
    """A child process ended without sending the report that was awaited."""


class Child:
    """The parent's handle on a process that runs `function(parent, *args)`.

    `function` is written "module:name". The arguments go through a pipe, so they may hold tokens.
    """

    def __init__(self, function: str, *args: object, stderr: IO[Any] | None = None) -> None:
        self._function = function
        # -P keeps the working folder off the import path, and a new session keeps Ctrl-C away.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, function, str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            start_new_session=True,
        )
        self._send(pickle.dumps(args))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def report(self) -> Any:
        """Wait for the next value that the child passes to `Parent.report`."""
        assert self.process.stdout
        try:
            return pickle.load(self.process.stdout)
        except (EOFError, pickle.UnpicklingError):
            raise ChildEnded(f"the process of {self._function} ended too soon") from None

    def last_report(self) -> Any:
        """End the child's wait in `Parent.dismissed`, and return what it then reports."""
        self._send(b".")
        return self.report()

    def kill(self) -> None:
        self.process.kill()
        with suppress(BrokenPipeError), self.process:
            pass  # Leaving the block closes the pipes and waits.

    def _send(self, data: bytes) -> None:
        assert self.process.stdin
        with suppress(BrokenPipeError):
            self.process.stdin.write(data)
            self.process.stdin.flush()


async def keep_running(function: str, *args: object, on_exit: Callable[[int], object]) -> None:
    """Run a `Child` until cancelled. Each time that it exits, pass on its status and restart it."""
    while True:
        with Child(function, *args) as child:
            while (status := child.process.poll()) is None:
                await asyncio.sleep(_POLL_S)
        on_exit(status)
        await asyncio.sleep(_RESTART_S)


class Parent:
    """The child's handle on its parent."""

    def __init__(self, reports: IO[bytes], orders: IO[bytes]) -> None:
        self._reports = reports
        self._dismissed = False
        threading.Thread(target=self._listen, args=[orders], daemon=True).start()

    def report(self, value: object) -> None:
        pickle.dump(value, self._reports)
        self._reports.flush()

    async def dismissed(self) -> None:
        """Wait until the parent asks for the last report."""
        while not self._dismissed:
            await asyncio.sleep(0.1)

    def _listen(self, orders: IO[bytes]) -> None:
        self._dismissed = bool(orders.read(1))


def _main() -> None:
    end_with_parent(int(sys.argv[2]))
    reports, orders = os.fdopen(os.dup(1), "wb"), os.fdopen(os.dup(0), "rb")
    os.dup2(2, 1)  # What the function prints must not be taken for a report.
    args = pickle.load(orders)
    parent = Parent(reports, orders)
    pkgutil.resolve_name(sys.argv[1])(parent, *args)


if __name__ == "__main__":
    _main()
