"""The server's one closable queue."""

import asyncio
from collections import deque
from typing import Generic, Self, TypeVar

from sixgun_server.errors import OverLimit, Refused

T = TypeVar("T")

BACKLOG = 1000


class ClosableQueue(Generic[T]):
    """A queue whose writer never waits. A reader that falls `limit` items behind is dropped."""

    def __init__(self, limit: int | None = BACKLOG) -> None:
        self.closed = False
        self.items: deque[T] = deque()
        """Oldest first. Take them with `get`, or else directly and then call `note_taken`."""
        self._limit = limit
        self._error: Refused | None = None
        self._filled = asyncio.Event()
        self._drained = asyncio.Event()

    def put(self, item: T) -> None:
        """Add an item, unless the queue is closed."""
        items = self.items
        if len(items) == self._limit:
            self.close(OverLimit(f"fell behind by the limit of {self._limit} updates"), drop=True)
        if not self.closed:
            if not items:
                self._filled.set()
            items.append(item)

    def close(self, error: Refused | None = None, *, drop: bool = False) -> None:
        """Take no more items. With `drop`, discard the unread ones. Only the first call counts."""
        if not self.closed:
            self.closed, self._error = True, error
            if drop:
                self.items.clear()
            self._filled.set()
            self._drained.set()

    async def wait_for_item(self) -> bool:
        """Return True once there is an item. At the end, raise any error or return False."""
        while not self.items:
            if self._error is not None:
                raise self._error
            if self.closed:
                return False
            self._filled.clear()
            await self._filled.wait()
        return True

    async def wait_until_drained(self) -> None:
        """Wait until the queue is empty or closed."""
        while self.items and not self.closed:
            self._drained.clear()
            await self._drained.wait()

    def note_taken(self) -> None:
        if not self.items:
            self._drained.set()

    async def get(self) -> T:
        """Return the next item. At the end, raise the closing error or StopAsyncIteration."""
        if not await self.wait_for_item():
            raise StopAsyncIteration
        item = self.items.popleft()
        self.note_taken()
        return item

    __anext__ = get

    def __aiter__(self) -> Self:
        return self
