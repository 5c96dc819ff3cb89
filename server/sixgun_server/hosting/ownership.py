"""Which ladders this node hosts. With SQLite that is all of them; see also cluster/membership."""

import asyncio
from contextlib import AsyncExitStack
from functools import partial

import structlog

from sixgun_server.errors import DatabaseAway, NotFound
from sixgun_server.hosting.api import LadderApi, restarting
from sixgun_server.hosting.host import LadderHost
from sixgun_server.hosting.lease import Lease
from sixgun_server.hosting.resources import HostResources
from sixgun_server.logging_setup import where_raised
from sixgun_server.metrics import LadderMetrics
from sixgun_server.store.db import revision

log = structlog.get_logger()

_RETRY_S = 1.0


class Ownership:
    def __init__(self, resources: HostResources) -> None:
        self._resources = resources
        self._hosts: dict[str, LadderHost] = {}
        # Alerts need the series of a ladder that this node has never hosted, too.
        for ladder in resources.config.ladders:
            LadderMetrics(resources.metrics, ladder)
            lag = resources.metrics.ratings_lag.labels(ladder)
            lag.set_function(partial(self._ratings_lag_s, ladder))

    @property
    def ladders(self) -> list[str]:
        return list(self._resources.config.ladders)

    @property
    def hosts(self) -> list[LadderHost]:
        return [host for host in self._hosts.values() if not host.closed]

    @property
    def ready(self) -> bool:
        return len(self.hosts) == len(self._resources.config.ladders)

    def ladder(self, ladder: str) -> LadderApi:
        return self.hosted(ladder)

    def hosted(self, ladder: str) -> LadderHost:
        if ladder not in self._hosts and ladder not in self.ladders:
            known = ", ".join(self.ladders)
            raise NotFound(f"there is no ladder {ladder[:80]!r}; the ladders are {known}")
        host = self._hosts.get(ladder)
        if host is None or host.closed:
            raise restarting(ladder)
        return host

    async def start(self, stack: AsyncExitStack) -> None:
        """Does nothing on SQLite. A cluster's node joins the others here."""

    async def keep(self) -> None:
        """Does nothing on SQLite. A cluster's node renews its leases here."""

    async def take_up(self) -> None:
        """Host each ladder that has no host."""
        for ladder in self._resources.config.ladders:
            if ladder not in self._hosts or self._hosts[ladder].closed:
                await self._host(Lease(ladder))

    async def run(self) -> None:
        while True:
            await asyncio.sleep(_RETRY_S)
            await self.take_up()

    async def hand_over(self) -> None:
        await asyncio.gather(*(host.hand_over() for host in self.hosts))

    def _ratings_lag_s(self, ladder: str) -> float:
        return sum(host.rater.lag_s() for host in self.hosts if host.name == ladder)

    async def _host(self, lease: Lease) -> None:
        db, host = self._resources.db, None
        try:
            if not db.shared:
                # This shows that the disk takes writes, and comes after any commit still under
                # way. Between nodes, claiming the lease has done as much.
                await db.write(revision.bump)
            host = await LadderHost.recover(lease, self._resources)
            if not lease.holds():
                raise DatabaseAway("its lease ran out during the recovery")
            self._hosts[lease.ladder] = host
            # The node passes on changes only to the hosts that it knows of.
            await host.refresh()
        except Exception as error:
            if host is not None:
                host.close()
            cause = error.cause if isinstance(error, DatabaseAway) else where_raised(error)
            log.error("cannot host the ladder yet", ladder=lease.ladder, cause=cause)
