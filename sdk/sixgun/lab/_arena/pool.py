"""Playing a schedule on several processes, and outliving any of them."""

import heapq
import time
from collections.abc import Generator
from multiprocessing.connection import wait

from sixgun.errors import SixgunError
from sixgun.lab._arena.schedule import Schedule
from sixgun.lab._arena.worker import Worker
from sixgun.lab._local.faults import Fault
from sixgun.lab._local.play import NOBODY, Played

_GLANCE_S = 0.05
_AHEAD = 2000
"""How many finished matches may wait in memory for a slow one before them."""


class Pool:
    def __init__(self, schedule: Schedule, first: int, size: int, hang_after: float) -> None:
        self._schedule = schedule
        self._size = size
        self._hang_after = hang_after
        self._workers: list[Worker] = []
        self._next_out = self._next_new = first
        self._again: list[int] = []
        self._done: dict[int, Played] = {}
        self._lost: dict[int, dict[int, Fault]] = {}
        self._unexplained: set[int] = set()

    def results(self) -> Generator[Played, None, None]:
        """In scheduled order. However this ends, no worker is left."""
        try:
            while self._next_out < self._schedule.matches:
                self._hand_out()
                began = time.monotonic()
                wait([worker.pipe for worker in self._workers], _GLANCE_S)
                # A longer gap means that we were suspended, and the workers probably with us.
                self._look_round(min(time.monotonic() - began, 10 * _GLANCE_S))
                while self._next_out in self._done:
                    self._lost.pop(self._next_out, None)
                    self._next_out += 1
                    yield self._done.pop(self._next_out - 1)
            for worker in self._workers:
                worker.pipe.close()
            for worker in self._workers:
                worker.close(patience=2)
        finally:
            for worker in self._workers:
                worker.close()

    def _waiting(self) -> int:
        last = min(self._schedule.matches, self._next_out + _AHEAD)
        return len(self._again) + last - self._next_new

    def _hand_out(self) -> None:
        while len(self._workers) < self._size and self._waiting():
            self._workers.append(worker := Worker(self._schedule))
            worker.start()
            self._give(worker)
        for worker in self._workers:
            # A second match saves waiting for us, but near the end it could leave others idle.
            while self._waiting() and len(worker.jobs) < 1 + (self._waiting() > self._size):
                self._give(worker)

    def _give(self, worker: Worker) -> None:
        if self._again:
            number = heapq.heappop(self._again)
        else:
            number = self._next_new
            self._next_new += 1
        worker.give(number, self._lost.get(number, {}))

    def _look_round(self, seconds_passed: float) -> None:
        for worker in list(self._workers):
            death = worker.death()
            hung = not death and worker.stuck_for(seconds_passed) > self._hang_after
            if hung:
                worker.kill()
            self._done.update(worker.answers())
            if hung:
                self._replace(worker, "hang", f"it gave no answer in {self._hang_after:g} s")
            elif death and not worker.ready:
                raise worker.failure_to_start(self._schedule)
            elif death:
                self._replace(worker, f"crash with {death}", f"it ended its process ({death})")

    def _replace(self, worker: Worker, kind: str, message: str) -> None:
        """The match is played again, and this time the seat resigns where it failed."""
        worker.close()
        self._workers.remove(worker)
        if not worker.jobs:
            return
        for number in worker.jobs:
            heapq.heappush(self._again, number)
        number = worker.jobs[0]
        seat, turn_id = worker.last_call()
        if seat == NOBODY:
            if number in self._unexplained:
                command = self._schedule.command(number)
                raise SixgunError(f"a worker twice had a {kind} outside any bot, in: {command}")
            self._unexplained.add(number)
            return
        lost = self._lost.setdefault(number, {})
        name = self._schedule.names[self._schedule.fixture(number).seating[seat]]
        # A bot that fails somewhere else on the second try gets no third.
        turn = None if seat in lost else turn_id or None
        lost[seat] = Fault(seat, name, turn, message, kind, forfeited=True)
