"""Which ladders this node hosts. With SQLite that is all of them."""

import asyncio

import structlog

from sixgun_server.errors import DatabaseAway, NotFound, Unavailable
from sixgun_server.hosting.host import Host
from sixgun_server.hosting.services import Services
from sixgun_server.hosting.venue import Venue
from sixgun_server.logs import where_raised
from sixgun_server.store import revision

log = structlog.get_logger()

_RETRY_S = 1.0


class Ownership:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._hosts: dict[str, Host] = {}

    @property
    def hosts(self) -> list[Host]:
        return [host for host in self._hosts.values() if not host.closed.is_set()]

    @property
    def ready(self) -> bool:
        return len(self.hosts) == len(self._services.config.ladders)

    def venue(self, ladder: str) -> Venue:
        if ladder not in self._services.config.ladders:
            known = ", ".join(self._services.config.ladders)
            raise NotFound(f"there is no ladder {ladder[:80]!r}; the ladders are {known}")
        host = self._hosts.get(ladder)
        if host is None or host.closed.is_set():
            raise Unavailable(f"ladder {ladder} is restarting; try again shortly")
        return host

    async def take_up(self) -> None:
        """Host each ladder that has no host."""
        for ladder in self._services.config.ladders:
            if ladder not in self._hosts or self._hosts[ladder].closed.is_set():
                await self._host(ladder)

    async def run(self) -> None:
        while True:
            await asyncio.sleep(_RETRY_S)
            await self.take_up()

    async def hand_over(self) -> None:
        await asyncio.gather(*(host.hand_over() for host in self.hosts))

    async def _host(self, ladder: str) -> None:
        try:
            # This shows that the disk takes writes, and comes after any commit still under way.
            await self._services.db.write(revision.bump)
            self._hosts[ladder] = await Host.recover(ladder, self._services)
        except Exception as error:
            cause = error.cause if isinstance(error, DatabaseAway) else where_raised(error)
            log.error("cannot host the ladder yet", ladder=ladder, cause=cause)
