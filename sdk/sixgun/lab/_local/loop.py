"""The per-move loop of a local match."""

import time
from random import Random

from sixgun.engine import OpenTurn, Referee
from sixgun.lab._local.seats import FAILED, RESIGNED, Seat
from sixgun.v1.log_pb2 import Note


class MatchLoop:
    """Asks each seat for its moves until the match has a result."""

    def __init__(self, referee: Referee, seats: list[Seat], secret: bytes, clocked: bool) -> None:
        self.logged: list[bytes] = []
        self.notes: list[Note] = []
        self.turns = [0] * len(seats)
        self.think_seconds = [0.0] * len(seats)
        self.slowest_seconds = [0.0] * len(seats)
        self._referee = referee
        self._seats = seats
        self._secret = secret
        self._clocked = clocked
        self._began = 0.0
        self._order: Random | None = None
        # By seat: the last turn that was asked, its answer, and the time to charge for it.
        self._asked: list[OpenTurn | None] = [None] * len(seats)
        self._moves = [FAILED] * len(seats)
        self._think_us = [0] * len(seats)

    def run(self) -> None:
        referee = self._referee
        absent = [seat.number for seat in self._seats if not seat.start()]
        self._began = time.perf_counter()
        self.logged.append(referee.begin().logged)
        for number in absent:
            self.logged.append(referee.resign(number).logged)
        while referee.result is None:
            number = self._collect_answers()
            move, think_us = self._moves[number], self._think_us[number]
            at_ms = round((time.perf_counter() - self._began) * 1000) if self._clocked else 0
            if move == RESIGNED:
                step = referee.resign(number, at_ms)
            elif think_us and think_us > referee.allowed_us(number):
                late = f"out of time after {referee.allowed_us(number) / 1e6:g} s"
                self._seats[number].fault(referee.turns[number].id, late, "timeout")
                step = referee.time_out(number, at_ms)
            elif move == FAILED:
                step = referee.time_out(number, at_ms, failed_after_us=think_us)
            else:
                step = referee.play(number, move, at_ms, think_us)
            self.logged.append(step.logged)

    def _collect_answers(self) -> int:
        """Ask each new turn, and return the seat whose answer is played next."""
        turns, number = self._referee.turns, 0
        for number, turn in turns.items():
            if self._asked[number] is not turn and self._ask(number, turn) == RESIGNED:
                return number
        if len(turns) == 1:
            return number
        # Several seats have answered, and a seeded draw stands in for the network.
        if self._order is None:
            self._order = Random(self._secret)
        return sorted(turns)[int(self._order.random() * len(turns))]

    def _ask(self, number: int, turn: OpenTurn) -> int:
        seat, referee = self._seats[number], self._referee
        move = seat.ask(referee, turn, referee.allowed_us(number) if self._clocked else 0)
        seconds = seat.seconds
        self._asked[number], self._moves[number] = turn, move
        if self._clocked:
            self._think_us[number] = round(seconds * 1e6)
        self.turns[number] += 1
        self.think_seconds[number] += seconds
        if seconds > self.slowest_seconds[number]:
            self.slowest_seconds[number] = seconds
        if seat.note:
            self.notes.append(Note(seat=number, turn_id=turn.id, text=seat.note))
        return move
