"""An event in all its forms, and the one function that chooses which form a viewer gets."""

from typing import Final, Generic, TypeVar

from google.protobuf.message import Message

from sixgun.support.native import i64, mypyc_attr

PUBLIC: Final = -1
"""The viewer who holds no seat."""
EVERYTHING: Final = -2
"""The viewer who sees every secret. Only finished matches and sampled worlds are shown so."""

E = TypeVar("E", bound=Message)
Form = TypeVar("Form")


def form_for(viewer: i64, public: Form, private: dict[int, Form] | None) -> Form:
    """Choose an event's form for a viewer. All that is sent or shown to anyone passes here."""
    if not private:
        return public
    if viewer == EVERYTHING:
        return next(iter(private.values()))
    return private.get(viewer, public)


@mypyc_attr(serializable=True)
class EventForms(Generic[E]):
    """An event's encoded forms. Everyone gets some form, so counting events reveals nothing.

    It never changes, so a game may keep one and tell it again.
    """

    __slots__ = ("encoded_private", "encoded_public", "kind")

    def __init__(self, kind: type[E], public: bytes, private: dict[int, bytes] | None) -> None:
        self.kind = kind
        self.encoded_public = public
        self.encoded_private = private

    @property
    def public(self) -> E:
        return self.seen_by(PUBLIC)

    def seen_by(self, viewer: i64) -> E:
        """Return a new message."""
        return self.kind.FromString(self.encoded_for(viewer))

    def encoded_for(self, viewer: i64) -> bytes:
        return form_for(viewer, self.encoded_public, self.encoded_private)
