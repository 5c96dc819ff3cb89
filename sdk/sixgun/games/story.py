"""Events, and the one place that decides which form of an event a viewer gets."""

from collections.abc import Mapping
from typing import Generic, TypeVar

from google.protobuf.message import Message

__all__ = ["EVERYTHING", "PUBLIC", "Story"]

PUBLIC = -1
"""The viewer who holds no seat."""
EVERYTHING = -2
"""The viewer who sees every secret. Only finished matches and sampled worlds are shown so."""

E = TypeVar("E", bound=Message)
Form = TypeVar("Form")

_NO_SECRETS: Mapping[int, bytes] = {}


def form_for(viewer: int, public: Form, private: Mapping[int, Form]) -> Form:
    """Choose an event's form for a viewer. All that is sent or shown to anyone passes here."""
    if not private:
        return public
    if viewer == EVERYTHING:
        return next(iter(private.values()))
    return private.get(viewer, public)


class EventForms(Generic[E]):
    """An event in all its forms. Everyone gets some form, so counting events reveals nothing.

    It holds them serialised and never changes, so a game may keep one and tell it again.
    """

    __slots__ = ("_kind", "_private", "_public")

    def __init__(self, public: E, private: Mapping[int, E] | None = None) -> None:
        self._kind = type(public)
        self._public = public.SerializeToString()
        self._private = _NO_SECRETS
        if private:
            self._private = {seat: event.SerializeToString() for seat, event in private.items()}

    @property
    def public(self) -> E:
        return self.seen_by(PUBLIC)

    def seen_by(self, viewer: int) -> E:
        """A new message."""
        return self._kind.FromString(self._form_for(viewer))

    def _form_for(self, viewer: int) -> bytes:
        return form_for(viewer, self._public, self._private)


class Story(Generic[E]):
    """What the rules have to say while they apply a move. Sampled worlds have none."""

    __slots__ = ("events", "withdrawn")

    def __init__(self) -> None:
        self.events: list[EventForms[E]] = []
        self.withdrawn: set[int] = set()

    def tell(self, public: E, private: Mapping[int, E] | None = None) -> None:
        """Add an event. EVERYTHING sees the first private form, so tell one secret per event."""
        self.events.append(EventForms(public, private))

    def retell(self, told: EventForms[E]) -> None:
        """Add an event that was built before, which saves building it again."""
        self.events.append(told)

    def withdraw(self, seat: int) -> None:
        """Take back the seat's open turn, if it has one. It gets a new one if it must still act."""
        self.withdrawn.add(seat)
