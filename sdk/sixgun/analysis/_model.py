"""What analysis needs to know of a game."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from sixgun.match import MatchLog, Moment


class Model(ABC):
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
    def luck(self, log: MatchLog, moments: Sequence[Moment]) -> list[float]:
        """For each seat, the sum over a match's chance events of the change in its chance of
        winning, less the change that was to be expected. Its mean is 0 whatever the chances are.
        """


def win_shares(ranks: Sequence[int]) -> list[float]:
    return [(rank == 1) / ranks.count(1) for rank in ranks]
