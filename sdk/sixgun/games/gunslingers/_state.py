"""A match that can be played: the course of turns, answers and rounds."""

from collections.abc import Sequence
from random import Random
from typing import Any

from sixgun.games.gunslingers._data import (
    OVER,
    REVEAL,
    STREET,
    SURRENDER,
    TURN,
    TURN_LIMIT,
    View,
    bits,
)
from sixgun.games.gunslingers._legal import answers, turn_moves
from sixgun.games.gunslingers._match import MatchState
from sixgun.games.gunslingers._moves import MOVES, NONE
from sixgun.games.gunslingers._narrator import Narrator
from sixgun.games.gunslingers._rules import RULES
from sixgun.games.gunslingers._showdown import Showdown
from sixgun.games.gunslingers._table import Table
from sixgun.games.gunslingers._view import encode_view
from sixgun.support.native import i64, mypyc_attr


@mypyc_attr(serializable=True)
class GunslingersState(MatchState):
    __slots__ = ()

    def legal(self, seat: i64) -> Sequence[int]:
        if seat not in self.actors:
            return ()
        if not self._legal:
            self._legal = self._find_moves(seat)
        return self._legal

    def default(self, seat: i64) -> int:
        moves = self.legal(seat)
        if self.phase in (REVEAL, SURRENDER):
            holster = self.table.holsters[seat]
            return min([(holster[MOVES[move].own], move) for move in moves])[1]
        # In order of id, the first is the leftmost flip, the lowest discard, or to keep.
        return moves[0]

    def view(self, viewer: i64) -> View:
        return View.FromString(encode_view(self, viewer))

    def _serialised_view(self, viewer: i64) -> bytes:
        return encode_view(self, viewer)

    def scores(self) -> Sequence[int]:
        return self.points[:]

    def copy(self) -> "GunslingersState":
        twin = GunslingersState(self.rounds, self.seats, self.chance)
        twin.table = self.table.copy()
        twin.points = self.points[:]
        twin.waiting = self.waiting[:]
        twin.actors = self.actors
        twin.showdown = self.showdown
        twin.round = self.round
        twin.turn_seat = self.turn_seat
        twin.turns_taken = self.turns_taken
        twin.extra_turns = self.extra_turns
        twin.phase = self.phase
        twin.in_play = self.in_play
        twin.resolving = self.resolving
        twin.resolving_position = self.resolving_position
        return twin

    def start_round(self, tell: Narrator | None) -> None:
        self.turn_seat = self.round % self.seats
        self.round += 1
        self.turns_taken = 0
        self.actors = (self.turn_seat,)
        if tell is not None:
            tell.round_started(self.round, self.turn_seat)
        self.table = Table.deal(self.seats, self.chance.stream(f"round {self.round}"), tell)

    def rollout(self, rng: Random, limit: Any = -1) -> int:
        """As `State.rollout`, but it is compiled: see benchmarks/fast_paths.py."""
        random = rng.random
        played: i64 = 0
        while (actors := self.actors) and played != limit:
            seat = actors[0]
            moves = self._find_moves(seat)
            self._apply(seat, moves[int(random() * len(moves))])
            played += 1
        return played

    def _find_moves(self, seat: i64) -> list[int]:
        if self.phase == TURN:
            return turn_moves(self.table, seat, self.extra_turns > 0)
        return answers(self.table, seat, self.phase)

    def _apply(self, seat: i64, move: i64) -> None:
        self._legal = ()
        RULES[move](self, seat, MOVES[move])
        if self.waiting:
            self.actors = (self.waiting.pop(0),)
        else:
            self._end_turn()

    def _end_turn(self) -> None:
        table = self.table
        if self.in_play:
            table.pile.append(self.in_play)
            self.in_play = 0
        if self.resolving:
            self.phase, self.resolving, self.resolving_position = TURN, 0, NONE
        self.turns_taken += 1
        if not table.hidden & STREET or self.turns_taken == TURN_LIMIT:
            self._end_round()
            return
        if self.extra_turns:
            self.extra_turns -= 1
        if not self.extra_turns:
            self.turn_seat = (self.turn_seat + 1) % self.seats
        self.actors = (self.turn_seat,)

    def _end_round(self) -> None:
        table, tell = self.table, self.table.tell
        if table.hidden & STREET:
            if tell is not None:
                tell.turn_limit_reached()
            for position in bits(table.hidden & STREET):
                table.flip(None, position)
        table.show_holsters()
        self.showdown = Showdown(self.round, table.street, table.holsters)
        for seat, points in enumerate(self.showdown.points):
            self.points[seat] += points
        if tell is not None:
            tell.showdown(self.showdown)
        self.extra_turns = 0
        if self.round < self.rounds:
            self.start_round(tell)
        else:
            self.phase = OVER
            self.actors = ()
