"""News for a listener who must never hold up play."""

import asyncio
from collections import deque
from typing import Generic, TypeVar

from sixgun_server.errors import OverLimit, Refused

T = TypeVar("T")

BACKLOG = 1000


class ClosableQueue(Generic[T]):
    def __init__(self) -> None:
        self.closed = False
        self._items: deque[T] = deque()
        self._error: Refused | None = None
        self._filled = asyncio.Event()

    def put(self, item: T) -> None:
        if len(self._items) == BACKLOG:
            self._items.clear()
            self.close(OverLimit(f"fell behind by the limit of {BACKLOG} updates"))
        if not self.closed:
            self._items.append(item)
            self._filled.set()

    def close(self, error: Refused | None = None) -> None:
        if not self.closed:
            self.closed, self._error = True, error
            self._filled.set()

    async def get(self) -> T:
        """The next item. Once none is left, raises the error that closed this."""
        while not self._items:
            if self._error is not None:
                raise self._error
            self._filled.clear()
            await self._filled.wait()
        return self._items.popleft()
