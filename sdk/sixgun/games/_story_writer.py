"""How the built-in games tell their events, which they encode without building messages."""

from typing import Any

from google.protobuf.message import Message

from sixgun.games._event_forms import EventForms
from sixgun.games.story import Story
from sixgun.support.native import mypyc_attr


@mypyc_attr(serializable=True)
class StoryWriter:
    __slots__ = ("_kind", "_story")

    def __init__(self, story: Story[Any], kind: type[Message]) -> None:
        self._story = story
        self._kind = kind

    def tell(self, event: bytes) -> None:
        """Tell everyone the same event."""
        self._story.retell(EventForms(self._kind, event, None))

    def tell_secret(self, seat: int, private: bytes, public: bytes) -> None:
        """Tell one seat the private form, and everyone else the public one."""
        self._story.retell(EventForms(self._kind, public, {seat: private}))

    def withdraw(self, seat: int) -> None:
        self._story.withdraw(seat)
