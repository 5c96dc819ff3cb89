"""A process that referees matches, and its parent's handle on it."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from typing import NoReturn

from sixgun.errors import SixgunError
from sixgun.lab._arena.cores import OneCorePool
from sixgun.lab._arena.schedule import Batch
from sixgun.lab._local.play import Played
from sixgun.lab._local.processes import ProcessPool
from sixgun.runtime.launch import describe_exit
from sixgun.runtime.process import GRACE_S

# A forked child would inherit gRPC's and a model's threads in whatever state they were.
_SPAWN = multiprocessing.get_context("spawn")


class WorkerLost(Exception):
    """A worker has ended. The message says how."""


class Worker:
    def __init__(self, core: int | None) -> None:
        self.core = core
        self.pipe, self._theirs = _SPAWN.Pipe()
        self._process = _SPAWN.Process(target=_work, args=(self._theirs, core))
        self._started = False

    def start(self) -> None:
        with _deaf_to_ctrl_c():
            self._process.start()
        self._theirs.close()

    def give(self, batch: Batch) -> None:
        with suppress(OSError):  # `receive` notices that it has ended.
            self.pipe.send(batch)

    def receive(self) -> tuple[list[Played], float] | None:
        """Return the matches of its oldest batch and the seconds they took, or None at first."""
        try:
            result: tuple[list[Played], float] | SixgunError | None = self.pipe.recv()
        except (EOFError, OSError):
            self.pipe.close()
            self.join()
            self.kill()
            how = describe_exit(self._process.exitcode or 0)
            if self._started:
                raise WorkerLost(how) from None
            raise SixgunError(
                f"a worker could not start ({how}): a script must be a file that calls "
                "arena, compare or league under `if __name__ == '__main__':`"
            ) from None
        if isinstance(result, SixgunError):
            raise result
        self._started = True
        return result

    def stop(self, busy: bool) -> None:
        """Have it leave its match, end its bots gently, and exit."""
        self.pipe.close()
        if busy and self._process.pid is not None:
            self._process.terminate()

    def join(self) -> None:
        if self._process.pid is not None:
            self._process.join(5 * GRACE_S)

    def kill(self) -> None:
        if self._process.pid is not None:
            self._process.kill()
            self._process.join()


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """Start a worker with SIGINT blocked, so that Ctrl-C cannot catch it while it imports."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # Starting it would undo the mask.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _work(pipe: Connection, core: int | None) -> None:
    def stop(*_: object) -> NoReturn:
        signal.signal(signal.SIGTERM, lambda *_: None)
        raise KeyboardInterrupt

    # A handler, since bots would inherit SIG_IGN, as they would the mask.
    signal.signal(signal.SIGINT, lambda *_: None)
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    pool = ProcessPool() if core is None else OneCorePool(core)
    with pool, suppress(EOFError, ConnectionError, KeyboardInterrupt):
        try:
            signal.signal(signal.SIGTERM, stop)
            pipe.send(None)
            while True:
                batch, began = pipe.recv(), time.monotonic()
                pipe.send((list(batch.play(pool)), time.monotonic() - began))
        except SixgunError as error:
            pipe.send(error)
        finally:
            signal.signal(signal.SIGTERM, lambda *_: None)


def _stop_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)
