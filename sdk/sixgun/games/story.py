"""The events that the rules tell while they apply a move."""

from collections.abc import Mapping
from typing import Generic, TypeVar

from google.protobuf.message import Message

from sixgun.games._event_forms import EVERYTHING, PUBLIC, EventForms

__all__ = ["EVERYTHING", "PUBLIC", "Story"]

E = TypeVar("E", bound=Message)


class Story(Generic[E]):
    """Collects a move's events, and the turns that it withdraws. Sampled worlds have none."""

    __slots__ = ("events", "withdrawn")

    def __init__(self) -> None:
        self.events: list[EventForms[E]] = []
        self.withdrawn: set[int] = set()

    def tell(self, public: E, private: Mapping[int, E] | None = None) -> None:
        """Add an event. EVERYTHING sees the first private form, so tell one secret per event."""
        encoded = {seat: event.SerializeToString() for seat, event in (private or {}).items()}
        self.events.append(EventForms(type(public), public.SerializeToString(), encoded))

    def retell(self, told: EventForms[E]) -> None:
        """Add an event that is already encoded."""
        self.events.append(told)

    def withdraw(self, seat: int) -> None:
        """Take back the seat's open turn, if it has one. It gets a new one if it must still act."""
        self.withdrawn.add(seat)
