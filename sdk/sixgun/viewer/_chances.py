"""Each seat's chance of winning, for a replay. Only a finished match's log ever comes here."""

from collections.abc import Mapping, Sequence
from typing import Any

from sixgun.errors import BadSetup, MissingExtra
from sixgun.games import AnyGame, State
from sixgun.v1.log_pb2 import MatchResult
from sixgun.viewer._data import Json

MOST_POINTS = 400


class Sample:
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

    @property
    def states(self) -> dict[int, State[Any]]:
        return self._states | self._last


class Chances:
    """A chart drawn through a sample of moves, and the figures for any one move."""

    def __init__(self, game: AnyGame, sample: Sample, result: MatchResult) -> None:
        """Raises MissingExtra without NumPy, and BadSetup if these rules have no model."""
        self._game = game
        self._known = self._estimate(sample.states)
        if winners := [seat.rank == 1 for seat in result.seats]:
            self._known[max(self._known)] = [won / sum(winners) for won in winners]

    def chart(self) -> Json:
        by_seat = zip(*self._known.values(), strict=True)
        seats = [[round(chance, 3) for chance in each] for each in by_seat]
        return {"moves": list(self._known), "seats": seats}

    def percents(self, states: Mapping[int, State[Any]]) -> list[list[int]]:
        """Return each seat's chance at each of these moves, in whole percents."""
        unknown = {move: state for move, state in states.items() if move not in self._known}
        chances = self._known | (self._estimate(unknown) if unknown else {})
        return [whole_percents(chances[move]) for move in states]

    def _estimate(self, states: Mapping[int, State[Any]]) -> dict[int, list[float]]:
        from sixgun.analysis import chances_of

        return dict(zip(states, chances_of(self._game, list(states.values())), strict=True))


def why_no_chances(game: AnyGame) -> str | None:
    """Say why a replay of this game has no chart of chances, if it has none."""
    try:
        from sixgun.analysis import prepare

        prepare(game)
    except (MissingExtra, BadSetup) as error:
        return str(error)
    return None


def whole_percents(chances: Sequence[float]) -> list[int]:
    """Round chances so that they add up to 100: the largest remainders are rounded up."""
    exact = [100 * chance / sum(chances) for chance in chances]
    percents = [int(each) for each in exact]
    by_remainder = sorted(range(len(exact)), key=lambda seat: percents[seat] - exact[seat])
    for seat in by_remainder[: 100 - sum(percents)]:
        percents[seat] += 1
    return percents
