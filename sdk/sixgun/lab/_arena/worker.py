"""A process that plays matches, and the handle by which its parent watches it."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from typing import Any

from sixgun import games
from sixgun.errors import BadBot, SixgunError
from sixgun.lab._arena.schedule import Schedule
from sixgun.lab._hooks import ready
from sixgun.lab._local.faults import Fault
from sixgun.lab._local.play import NO_TURN, NOBODY, Played

# A forked child would inherit gRPC's and a model's threads in whatever state they were.
_SPAWN = multiprocessing.get_context("spawn")

# The slots of the memory in which a worker says what it is doing. LOADING is a bot's place.
_CALLS, _SEAT, _TURN, _LOADING = range(4)


class Worker:
    def __init__(self, schedule: Schedule) -> None:
        self.jobs: deque[int] = deque()
        """The matches that it was given and has not answered, oldest first."""
        self.ready = False
        self._doing = _SPAWN.RawArray("q", [0, NOBODY, NO_TURN, NOBODY])
        self._calls_seen = 0
        self._still_for = 0.0
        self.pipe, theirs = _SPAWN.Pipe()
        self._process = _SPAWN.Process(target=_work, args=(schedule, theirs, self._doing))
        self._theirs = theirs

    def start(self) -> None:
        with _inherited_settings():
            self._process.start()
        self._theirs.close()

    def give(self, number: int, lost: Mapping[int, Fault]) -> None:
        self.jobs.append(number)
        with suppress(OSError):  # Its death is noticed where its answers are read.
            self.pipe.send((number, lost))

    def answers(self) -> Iterator[tuple[int, Played]]:
        with suppress(EOFError, OSError):
            while self.pipe.poll():
                answer = self.pipe.recv()
                if isinstance(answer, SixgunError):
                    raise answer
                if answer is None:
                    self.ready = True
                else:
                    yield self.jobs.popleft(), answer

    def stuck_for(self, seconds_passed: float) -> float:
        """How long it has been in one call of a bot."""
        calls = self._doing[_CALLS]
        if calls == self._calls_seen and self._doing[_SEAT] != NOBODY:
            self._still_for += seconds_passed
        else:
            self._calls_seen, self._still_for = calls, 0.0
        return self._still_for

    def death(self) -> str | None:
        code = self._process.exitcode
        if code is None:
            return None
        return f"exit status {code}" if code >= 0 else f"signal {-code}, {signal.strsignal(-code)}"

    def last_call(self) -> tuple[int, int]:
        """The seat whose bot was running, or NOBODY, and its turn."""
        return self._doing[_SEAT], self._doing[_TURN]

    def failure_to_start(self, schedule: Schedule) -> SixgunError:
        if (place := self._doing[_LOADING]) != NOBODY:
            return BadBot(f"{schedule.bots[place]} ended its process as it loaded ({self.death()})")
        return SixgunError(
            f"a worker could not start ({self.death()}): a script must be a file that calls "
            "arena or compare under `if __name__ == '__main__':`"
        )

    def kill(self) -> None:
        if self._process.pid is not None:
            self._process.kill()
            self._process.join()

    def close(self, patience: float = 0) -> None:
        """With patience an idle worker ends by itself, and its bots' files are flushed."""
        self.pipe.close()
        try:
            if patience and self.ready and not self.jobs:
                self._process.join(patience)
        finally:
            self.kill()


@contextmanager
def _inherited_settings() -> Iterator[None]:
    """A worker must be deaf to Ctrl-C from its birth, and order its sets as the others do."""
    ours = "PYTHONHASHSEED" not in os.environ
    os.environ.setdefault("PYTHONHASHSEED", "0")
    if sys.platform != "win32":
        resource_tracker.ensure_running()  # Starting it would undo the mask.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        if ours:
            del os.environ["PYTHONHASHSEED"]
        if sys.platform != "win32":
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _work(schedule: Schedule, pipe: Connection, doing: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    sys.breakpointhook = lambda *_, **__: None  # There is no terminal to stop at.
    # What a bot printed before it was killed is the best clue to why.
    sys.stdout.reconfigure(line_buffering=True, errors="replace")  # type: ignore[union-attr]

    def entering(seat: int, turn_id: int) -> None:
        doing[_CALLS] += 1
        doing[_TURN] = turn_id
        doing[_SEAT] = seat

    with suppress(EOFError, ConnectionError):
        classes = []
        try:
            for place, bot in enumerate(schedule.bots):
                doing[_LOADING] = place
                classes.append(ready(bot, games.get(schedule.game)))
        except SixgunError as error:
            pipe.send(BadBot(str(error)))
            return
        pipe.send(None)
        while True:
            number, lost = pipe.recv()
            try:
                played = schedule.play(number, classes, lost, entering)
            except BaseException:
                if doing[_SEAT] == NOBODY:
                    raise
                # The parent reports the bot once, where Python would print a traceback each time.
                os._exit(1)
            pipe.send(played)


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
