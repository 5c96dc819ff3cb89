"""What analysis needs to know of a game."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from sixgun.games import EVERYTHING, AnyGame, State
from sixgun.match import MatchLog, Moment

MOST_LUCK = 2.0
"""The sequential test of `compare` holds only for samples with known bounds."""


class Model(ABC):
    """Estimates for one game. A game's package gives one from `load(game)` in its `model`."""

    rules_version = 1
    """The only version of the game's rules that it is used for."""

    def __init__(self, game: AnyGame) -> None:
        self.game = game

    @abstractmethod
    def policy(self, view: Any, legal: Sequence[int]) -> dict[int, float]:
        """The probability with which to play each move, from the seat's view alone."""

    @abstractmethod
    def best(self, view: Any, legal: Sequence[int], played: int) -> tuple[int, float]:
        """A better move, and the chance of winning that was lost, from the seat's view alone."""

    @abstractmethod
    def kind(self, view: Any, move: int) -> str:
        """The sort of decision that a move was, in words that follow "you lose most by"."""

    @abstractmethod
    def chances(self, views: Sequence[Any]) -> list[list[float]]:
        """Each seat's chance of winning unfinished matches, from views that show everything."""

    @abstractmethod
    def swings(self, log: MatchLog, moments: Sequence[Moment]) -> list[list[float]]:
        """For each chance event in turn, each seat's chance after it less what was to be expected.

        Given all that came before it, a swing has a mean of 0, however wrong the chances are.
        """

    def horizon(self, view: Any) -> int | None:
        """How many moves to play on after the seat's own to see whether that one surely loses.

        It is -1 for the rest of the match, and None where no move can be a sure loss.
        """
        return None

    def has_lost(self, state: State[Any], seat: int) -> bool:
        """Whether the seat can no longer win or share the win."""
        return not state.actors and state.ranks()[seat] > 1

    def chances_at(self, states: Sequence[State[Any]]) -> list[list[float]]:
        """Each seat's chance of winning from each state, which may be a finished one."""
        going = iter(self.chances([state.view(EVERYTHING) for state in states if state.actors]))
        return [next(going) if state.actors else win_shares(state.ranks()) for state in states]

    def luck(self, log: MatchLog, moments: Sequence[Moment]) -> list[float]:
        """The sum of the swings, for each seat. It is never beyond MOST_LUCK either way."""
        totals = [0.0] * len(log.header.players)
        for swing in self.swings(log, moments):
            totals = [total + each for total, each in zip(totals, swing, strict=True)]
            # Clipping the sum would bias it. Stopping on what has already happened does not.
            if max(map(abs, totals)) > MOST_LUCK - 1:
                break
        return totals


def win_shares(ranks: Sequence[int]) -> list[float]:
    return [(rank == 1) / ranks.count(1) for rank in ranks]
