"""The points of a replay's chart of chances. Only a finished match's log ever comes here."""

from typing import Any

from sixgun.errors import BadSetup, MissingExtra
from sixgun.games import AnyGame, State
from sixgun.v1.log_pb2 import MatchResult
from sixgun.viewer._data import Json

MOST_POINTS = 400


class ChanceChart:
    """Keeps every state of a short match, and evenly spaced ones of a long match."""

    def __init__(self) -> None:
        self._states: dict[int, State[Any]] = {}
        self._stride = 1
        self._last: dict[int, State[Any]] = {}

    def add(self, move: int, state: State[Any]) -> None:
        self._last = {move: state}
        if move % self._stride == 0:
            self._states[move] = state
        if len(self._states) >= MOST_POINTS:
            self._stride *= 2
            self._states = {at: each for at, each in self._states.items() if at % self._stride == 0}

    def data(self, game: AnyGame, result: MatchResult) -> Json | None:
        """None if NumPy is not installed, or these rules have no model."""
        states = self._states | self._last
        try:
            from sixgun.analysis import chances_of

            chances = chances_of(game, list(states.values()))
        except (MissingExtra, BadSetup):
            return None
        if winners := [seat.rank == 1 for seat in result.seats]:
            chances[-1] = [won / sum(winners) for won in winners]
        by_seat = zip(*chances, strict=True)
        return {"moves": list(states), "seats": [[round(c, 3) for c in each] for each in by_seat]}
