"""Events, and the one place that decides which form of an event a viewer gets."""

from collections.abc import Mapping
from typing import Generic, NamedTuple, TypeVar

from google.protobuf.message import Message

__all__ = ["EVERYTHING", "PUBLIC", "Story", "Told"]

PUBLIC = -1
"""The viewer who holds no seat."""
EVERYTHING = -2
"""The viewer who sees every secret. Only finished matches and sampled worlds are shown so."""

E = TypeVar("E", bound=Message)


class Told(NamedTuple, Generic[E]):
    """An event in all its forms. Everyone gets some form, so counting events reveals nothing."""

    public: E
    private: Mapping[int, E]

    def seen_by(self, viewer: int) -> E:
        if viewer == EVERYTHING:
            return next(iter(self.private.values()), self.public)
        return self.private.get(viewer, self.public)


class Story(Generic[E]):
    """What the rules have to say while they apply a move. Sampled worlds have none."""

    __slots__ = ("events", "withdrawn")

    def __init__(self) -> None:
        self.events: list[Told[E]] = []
        self.withdrawn: set[int] = set()

    def tell(self, public: E, private: Mapping[int, E] | None = None) -> None:
        """Add an event. EVERYTHING sees the first private form, so tell one secret per event."""
        self.events.append(Told(public, private or {}))

    def withdraw(self, seat: int) -> None:
        """Take back the seat's open turn, if it has one. It gets a new one if it must still act."""
        self.withdrawn.add(seat)
