"""The events that the rules tell while they apply a move."""

from collections.abc import Mapping
from typing import Any, Final, Generic, TypeVar

from google.protobuf.message import Message

from sixgun.games._event_forms import EVERYTHING, PUBLIC, EventForms

__all__ = ["EVERYTHING", "PUBLIC", "Story"]

E = TypeVar("E", bound=Message)

WITHOUT_STORIES: Final = 0
"""A key for the memo of `deepcopy`, with which each story is copied as None."""


class Story(Generic[E]):
    """Collects a move's events, and the turns that it withdraws. Sampled worlds have none."""

    __slots__ = ("events", "withdrawn")

    def __init__(self) -> None:
        self.events: list[EventForms[E]] = []
        self.withdrawn: set[int] = set()

    def __deepcopy__(self, memo: dict[int, Any]) -> "Story[E] | None":
        if WITHOUT_STORIES in memo:
            return None
        twin: Story[E] = Story()
        twin.events, twin.withdrawn = self.events[:], set(self.withdrawn)
        return twin

    def tell(self, public: E, private: Mapping[int, E] | None = None) -> None:
        """Add an event. EVERYTHING sees the first private form, so tell one secret per event."""
        # A log is verified byte for byte, and a map's entries otherwise come in any order.
        forms = {
            seat: event.SerializeToString(deterministic=True)
            for seat, event in (private or {}).items()
        }
        encoded = public.SerializeToString(deterministic=True)
        self.events.append(EventForms(type(public), encoded, forms))

    def retell(self, told: EventForms[E]) -> None:
        """Add an event that is already encoded."""
        self.events.append(told)

    def withdraw(self, seat: int) -> None:
        """Take back the seat's open turn, if it has one. It gets a new one if it must still act."""
        self.withdrawn.add(seat)
