"""Which owners have used up their stored bytes, known without waiting for the database."""

from sixgun_server.config import Limits
from sixgun_server.store.accounts import storage
from sixgun_server.store.db.database import Database


class StorageQuota:
    def __init__(self, db: Database, limits: Limits) -> None:
        self.full: frozenset[str] = frozenset()
        """The owners that had no room left at the last refresh."""
        self._db = db
        self._limits = limits

    async def refresh(self) -> None:
        self.full = await self._db.read(storage.owners_without_room, self._limits)
