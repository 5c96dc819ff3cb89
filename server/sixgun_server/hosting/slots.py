"""A node's access to the queue for slots, which its hosts and its workers' calls share."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection

from sixgun_server.store.db.database import Database

P = ParamSpec("P")
T = TypeVar("T")

_OTHER_NODES_S = 0.2
"""How soon another node's change is noticed."""
_ALONE_S = 1.0
"""With no other node, only a lease's lapsing goes unannounced."""


class SlotQueue:
    def __init__(self, db: Database) -> None:
        # The queue's lock can wait for a frozen node, and moves may not.
        self._write = db.add_writer("slots").run if db.shared else db.write
        self._poll_s = _OTHER_NODES_S if db.shared else _ALONE_S
        self.changed = asyncio.Event()
        """Set at the next change. Take it before a read, and give it to `wait` after."""

    async def write(
        self, change: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        try:
            return await self._write(change, *args, **kwargs)
        finally:
            self.wake()

    def wake(self) -> None:
        self.changed.set()
        self.changed = asyncio.Event()

    async def wait(self, changed: asyncio.Event) -> None:
        """Return when it is worth reading the queue again."""
        with suppress(TimeoutError):
            async with asyncio.timeout(self._poll_s):
                await changed.wait()
