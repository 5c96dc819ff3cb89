"""A game in progress, played on integer moves."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from random import Random
from typing import Generic, Self, TypeVar

from google.protobuf.message import Message

from sixgun.errors import IllegalAction

__all__ = ["State", "rank_by"]

V = TypeVar("V", bound=Message)


class State(ABC, Generic[V]):
    """All of one match or sampled world, secrets included. A move is an action's integer id."""

    __slots__ = ("actors",)

    actors: tuple[int, ...]
    """The seats that must act, in seat order; empty once the game is over.

    Several may be asked at once. A sealed move takes its seat off this list, and changes nothing
    that any other viewer sees until the last one is in.
    """

    @abstractmethod
    def legal(self, seat: int) -> Sequence[int]:
        """The seat's moves, not to be altered; empty unless it must act."""

    @abstractmethod
    def default(self, seat: int) -> int:
        """The move played for an actor that gives none."""

    @abstractmethod
    def view(self, viewer: int) -> V:
        """Return a new message with what a seat, PUBLIC or EVERYTHING knows."""

    @abstractmethod
    def scores(self) -> Sequence[int]:
        """Each seat's points, dollars or gunslingers as things stand."""

    @abstractmethod
    def copy(self) -> Self:
        """Return an independent copy, which tells no events."""

    @abstractmethod
    def _apply(self, seat: int, move: int) -> None:
        """Play a move that is known to be legal."""

    def _serialised_view(self, viewer: int) -> bytes:
        """Return the view as the server sends it. A game may encode it without a message."""
        return self.view(viewer).SerializeToString()

    def ranks(self) -> Sequence[int]:
        """Each seat's place as things stand: 1 is best, and tied seats share the better place."""
        return rank_by(self.scores())

    def play(self, seat: int, move: int) -> None:
        """Play a seat's move. Raises IllegalAction, and changes nothing, if it is not legal."""
        if move not in self.legal(seat):
            raise illegal_move(seat, move)
        self._apply(seat, move)

    def rollout(self, rng: Random, limit: int = -1) -> int:
        """Play random moves to the end, or until `limit` are played. Returns how many."""
        random, legal, apply = rng.random, self.legal, self._apply
        played = 0
        while (actors := self.actors) and played != limit:
            seat = actors[0]
            moves = legal(seat)
            apply(seat, moves[int(random() * len(moves))])
            played += 1
        return played


def illegal_move(seat: object, move: object) -> IllegalAction:
    if isinstance(move, Message):
        return IllegalAction("play takes a move's id, not an action: use GAME.action_id(action)")
    return IllegalAction(f"move {move} is not legal for seat {seat} now")


def rank_by(merits: Sequence[int] | Sequence[tuple[int, ...]]) -> list[int]:
    """Places for merits where more is better: [30, 0, 30] gives [1, 3, 1]."""
    best_first = sorted(merits, reverse=True)
    return [best_first.index(merit) + 1 for merit in merits]
