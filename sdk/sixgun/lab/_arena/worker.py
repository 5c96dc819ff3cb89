"""A process that referees matches, and its parent's handle on it."""

import multiprocessing
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import NoReturn

from sixgun.errors import SixgunError
from sixgun.lab._arena.cores import OneCorePool
from sixgun.lab._arena.schedule import Batch, Schedule, Timing
from sixgun.lab._local.play import Played
from sixgun.lab._local.processes import ProcessPool
from sixgun.runtime.launch import describe_exit
from sixgun.runtime.process import GRACE_S
from sixgun.support.lifetime import end_with_parent


class WorkerLost(Exception):
    """A worker has ended. The message says how."""


class Worker:
    """It is forked only for the caller's classes, which cannot reach it in any other way.

    A forked child inherits gRPC's and a model's threads in whatever state they were.
    """

    def __init__(self, schedules: Sequence[Schedule], core: int | None, forked: bool) -> None:
        self.core = core
        self.pipe, self._theirs = multiprocessing.Pipe()
        self._schedules = schedules
        self._known = dict(enumerate(schedules)) if forked else {}
        self._process: BaseProcess
        if forked:
            arguments = self.pipe, self._theirs, core, self._known
            self._process = multiprocessing.get_context("fork").Process(None, _fork, args=arguments)
        else:
            spawn = multiprocessing.get_context("spawn")
            self._process = spawn.Process(target=_work, args=(self._theirs, core, {}))
        self._started = forked

    def start(self) -> None:
        with _deaf_to_ctrl_c(), _allowed_children():
            self._process.start()
        self._theirs.close()

    def give(self, batch: Batch) -> None:
        new = {} if batch.source in self._known else {batch.source: self._schedules[batch.source]}
        self._known.update(new)
        with suppress(OSError):  # `receive` notices that it has ended.
            self.pipe.send((batch, new))

    def receive(self) -> tuple[list[Played], Timing] | None:
        """Return the matches of its oldest batch and their timing, or None at first."""
        try:
            result: tuple[list[Played], Timing] | SixgunError | None = self.pipe.recv()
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
        # Closing is not enough, since a later fork holds this end of the pipe too.
        with suppress(OSError):
            self.pipe.send(None)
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


@contextmanager
def _allowed_children() -> Iterator[None]:
    """Let a daemon, such as a `Pool`'s process, start a worker, which ends with it in any case."""
    caller = multiprocessing.current_process()
    daemon, caller.daemon = caller.daemon, False
    try:
        yield
    finally:
        caller.daemon = daemon


def _fork(
    parents: Connection, pipe: Connection, core: int | None, schedules: dict[int, Schedule]
) -> None:
    parents.close()
    # In a notebook, this would tell the parent's event loop of our signals.
    signal.set_wakeup_fd(-1)
    if torch := sys.modules.get("torch"):
        # Its OpenMP threads were not copied, and it would wait for them for ever.
        torch.set_num_threads(1)
    _work(pipe, core, schedules)


def _work(pipe: Connection, core: int | None, schedules: dict[int, Schedule]) -> None:
    def stop(*_: object) -> NoReturn:
        signal.signal(signal.SIGTERM, lambda *_: None)
        raise KeyboardInterrupt

    # A handler, since bots would inherit SIG_IGN, as they would the mask.
    signal.signal(signal.SIGINT, lambda *_: None)
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
    parent = multiprocessing.parent_process()
    assert parent and parent.pid
    end_with_parent(parent.pid)
    pool = ProcessPool() if core is None else OneCorePool(core)
    with pool, suppress(EOFError, ConnectionError, KeyboardInterrupt):
        try:
            signal.signal(signal.SIGTERM, stop)
            pipe.send(None)
            for batch, new in iter(pipe.recv, None):
                schedules.update(new)
                played = list(batch.play(schedules[batch.source], pool, timing := Timing()))
                pipe.send((played, timing))
        except SixgunError as error:
            pipe.send(error)
        finally:
            signal.signal(signal.SIGTERM, lambda *_: None)
