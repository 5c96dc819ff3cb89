"""A game in progress, played on integer moves."""

from abc import abstractmethod
from collections.abc import Sequence
from copy import deepcopy
from random import Random
from typing import Any, Generic, Self, TypeVar

from google.protobuf.message import Message

from sixgun.errors import IllegalAction
from sixgun.games.chance import Stream
from sixgun.games.story import WITHOUT_STORIES

__all__ = ["State", "rank_by"]

V = TypeVar("V", bound=Message)


class State(Generic[V]):
    """All of one match or sampled world, secrets included. A move is an action's integer id."""

    __slots__ = ()

    actors: tuple[int, ...]
    """The seats that must act, in seat order; empty once the game is over.

    Several may be asked at once. A sealed move takes its seat off this list, and changes nothing
    that any other viewer sees until the last one is in.
    """

    def __init_subclass__(cls) -> None:
        # This does the work of ABCMeta, since a compiled class cannot have a metaclass.
        super().__init_subclass__()
        cls.__abstractmethods__ = frozenset(  # type: ignore[attr-defined]
            name
            for name in dir(cls)
            if getattr(getattr(cls, name, None), "__isabstractmethod__", False)
        )

    @abstractmethod
    def legal(self, seat: int) -> Sequence[int]:
        """The seat's moves, not to be altered; empty unless it must act."""

    def default(self, seat: int) -> int:
        """The move played for an actor that gives none."""
        return self.legal(seat)[0]

    @abstractmethod
    def view(self, viewer: int) -> V:
        """Return a new message with what a seat, PUBLIC or EVERYTHING knows."""

    @abstractmethod
    def scores(self) -> Sequence[int]:
        """Each seat's score as things stand, in whole numbers. More is better."""

    def copy(self) -> Self:
        """Return an independent copy, which tells no events: its story is None."""
        memo: dict[int, Any] = {WITHOUT_STORIES: True}
        for value in getattr(self, "__dict__", {}).values():
            if isinstance(value, Stream):
                memo[id(value)] = value.copy()
        return deepcopy(self, memo)

    def is_out(self, seat: int) -> bool:
        """Whether a seat will never act again, and so keeps its place if it leaves."""
        return False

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
