"""Brings a node's memory up to date with tokens, bans, pauses and tournaments in the database."""

import asyncio
from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection

from sixgun_server.access.authenticator import Authenticator
from sixgun_server.hosting.ownership import Ownership
from sixgun_server.store.db import revision
from sixgun_server.store.db.database import Database

P = ParamSpec("P")
T = TypeVar("T")

POLL_S = 0.5
"""How often each node refreshes."""


class Refresher:
    def __init__(self, db: Database, auth: Authenticator, ownership: Ownership) -> None:
        self._db = db
        self._auth = auth
        self._ownership = ownership
        self.last_backup_ms = 0
        self.revision = -1
        """The last revision of the database that has taken effect on this node."""
        self._refreshing = asyncio.Lock()

    async def refresh(self) -> None:
        async with self._refreshing:
            latest = await self._db.read(revision.current)
            if latest != self.revision:
                await self._auth.refresh()
                for host in self._ownership.hosts:
                    await host.refresh()
                self.last_backup_ms = await self._db.read(revision.last_backup_ms)
                self.revision = latest

    async def write(
        self, change: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Commit a change, and return once it has taken effect on this node."""
        result = await self._db.write(change, *args, **kwargs)
        await self.refresh()
        return result
