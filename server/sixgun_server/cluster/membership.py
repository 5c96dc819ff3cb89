"""Which ladders this node hosts, when it shares them with others."""

import asyncio
import time
from contextlib import AsyncExitStack, suppress

import structlog

from sixgun_server.cluster import spread
from sixgun_server.cluster.remote import RemoteLadder
from sixgun_server.cluster.service import NodeServer
from sixgun_server.errors import CannotStart, DatabaseAway
from sixgun_server.hosting.api import LadderApi
from sixgun_server.hosting.lease import Lease
from sixgun_server.hosting.ownership import Ownership
from sixgun_server.hosting.resources import HostResources
from sixgun_server.network import host_and_port, is_loopback
from sixgun_server.store.db import leases
from sixgun_server.store.db.leases import ClusterState

log = structlog.get_logger()

BEAT_S = 0.5
"""How often a node renews its leases, and so how soon it learns of a ladder that is free."""


class Membership(Ownership):
    def __init__(self, resources: HostResources) -> None:
        super().__init__(resources)
        self._lease_s = resources.config.cluster.lease_seconds
        self._server = NodeServer(resources.config, self.hosted)
        self.member = self._server.member
        # A claim can wait for a frozen node's locks, and neither moves nor renewals may.
        self._renewing = resources.db.add_writer("renewer")
        self._claiming = resources.db.add_writer("claimer")
        self._state = ClusterState()
        self._renewed = asyncio.Event()
        self._renewed_until = 0.0
        self._leases: dict[str, Lease] = {}
        self._remote: dict[str, RemoteLadder] = {}
        self._next_move_at = 0.0
        self._past_seasons = resources.config.ladders.keys() - self.member.ladders

    @property
    def ladders(self) -> list[str]:
        """Every node's ladders, which can differ during a change of configuration."""
        return list(dict.fromkeys([*super().ladders, *sorted(spread.ladders(self._state))]))

    @property
    def ready(self) -> bool:
        failed = len(self._hosts) > len(self.hosts)
        lapsed = time.monotonic() > self._renewed_until
        return not (failed or lapsed or self._resources.clock.held)

    def ladder(self, ladder: str) -> LadderApi:
        if ladder in self._remote and ladder not in self._hosts:
            return self._remote[ladder]
        return super().ladder(ladder)

    async def start(self, stack: AsyncExitStack) -> None:
        stack.push_async_callback(self._server.stop)
        await self._server.start()
        self._check_reach(await self._resources.db.read(leases.cluster_state))
        await self._renewing.run(leases.declare, self._resources.config.ladders)
        self._resources.clock.on_tick.append(self._close_lapsed_hosts)
        address = host_and_port(self.member.host, self.member.port)
        log.info("joining the cluster", node=self.member.id, address=address)

    async def keep(self) -> None:
        """Keep renewing the leases, and stop the clocks for as long as that fails."""
        clock = self._resources.clock
        while True:
            try:
                with clock.held_if_slow():
                    await self._renew()
            except DatabaseAway as error:
                log.error("the database is away, so play pauses", cause=error.cause)
                with clock.holding():
                    await self._retry_renewal()
                log.info("the database is back")
            await asyncio.sleep(BEAT_S)

    async def take_up(self) -> None:
        if not self._renewed_until:
            # The first renewal is `keep`'s too, so that none waits for a long recovery.
            try:
                await asyncio.wait_for(self._renewed.wait(), 2 * self._lease_s)
            except TimeoutError:
                raise CannotStart("cannot join the cluster: the database is away or busy") from None
        state, me = self._state, self.member.id
        running = {host.name for host in self.hosts}
        owned = [ladder for ladder, owner in state.owners.items() if owner == me]
        # Whichever node is first takes a past season, once no running node has it in its file.
        past = self._past_seasons - spread.ladders(state) - state.owners.keys()
        due = (*owned, *spread.share(state, me), *sorted(past))
        wanted = [ladder for ladder in due if ladder not in running]
        await asyncio.gather(*map(self._claim, wanted))

    async def run(self) -> None:
        while True:
            self._renewed.clear()
            await self._renewed.wait()
            await self.take_up()
            await self._give_one_up()

    async def hand_over(self) -> None:
        try:
            await super().hand_over()
        finally:
            await self._relay_to(ClusterState())
        # On the renewals' thread, so that one still under way cannot join the cluster again.
        with suppress(DatabaseAway):
            await self._renewing.run(leases.leave, self.member.id)

    def _check_reach(self, state: ClusterState) -> None:
        me = self.member
        for other in state.members.values():
            if other.machine != me.machine and (is_loopback(me.host) or is_loopback(other.host)):
                raise CannotStart(
                    f"cluster.address: a node on {other.machine} shares this database, and "
                    "loopback does not reach from one machine to another: set it on every node"
                )

    async def _retry_renewal(self) -> None:
        while True:
            await asyncio.sleep(BEAT_S)
            with suppress(DatabaseAway):
                return await self._renew()

    async def _renew(self) -> None:
        # The database starts the lease later than this, so it ends here first.
        until = time.monotonic() + self._lease_s
        state = await self._renewing.run(leases.renew, self.member, self._lease_s)
        for ladder, lease in list(self._leases.items()):
            if state.epochs[ladder] < lease.epoch:
                continue  # It was claimed after this state was read.
            if state.epochs[ladder] == lease.epoch and state.owners.get(ladder) == self.member.id:
                lease.until = until
            elif state.owners.get(ladder) != self.member.id:
                log.warning("lost a lease", ladder=ladder, epoch=lease.epoch)
                self._drop(ladder)
        self._state, self._renewed_until = state, until
        self._renewed.set()
        await self._relay_to(state)

    async def _relay_to(self, state: ClusterState) -> None:
        others = {name: node for name, node in state.owners.items() if node != self.member.id}
        over = [
            self._remote.pop(ladder)
            for ladder, remote in list(self._remote.items())
            if ladder not in others or state.epochs[ladder] != remote.epoch
        ]
        for ladder in others.keys() - self._remote.keys():
            owner, relayed = state.members[others[ladder]], self._resources.metrics.relayed
            self._remote[ladder] = RemoteLadder(
                ladder, state.epochs[ladder], owner, self._lease_s, relayed.labels(ladder)
            )
        for remote in over:
            await remote.close()

    async def _claim(self, ladder: str) -> None:
        """Claim and host a ladder. The new epoch fences any older commit, this node's too."""
        until = self._renewed_until
        try:
            epoch = await self._claiming.run(leases.claim, ladder, self.member.id)
        except DatabaseAway as error:
            log.error("cannot host the ladder yet", ladder=ladder, cause=error.cause)
            return
        if epoch is not None:
            lease = self._leases[ladder] = Lease(ladder, epoch, until)
            await self._host(lease)

    async def _give_one_up(self) -> None:
        """Give up the quietest surplus ladder, and then none for a while: its bots reconnect."""
        surplus = spread.surplus(self._state, self.member.id, self._lease_s)
        surplus += self._past_seasons & spread.ladders(self._state)
        spare = [host for host in self.hosts if host.name in surplus]
        if not spare or time.monotonic() < self._next_move_at:
            return
        host = min(spare, key=lambda each: each.activity.matches)
        log.info("giving a ladder to a less busy node", ladder=host.name)
        await host.hand_over()
        self._drop(host.name)
        with suppress(DatabaseAway):
            # On the renewals' thread, so that no later state still shows it as this node's.
            await self._renewing.run(leases.release, host.name, host.lease.epoch)
        self._next_move_at = time.monotonic() + self._lease_s

    def _drop(self, ladder: str) -> None:
        if lease := self._leases.pop(ladder, None):
            lease.until = 0
        if host := self._hosts.pop(ladder, None):
            host.close()

    def _close_lapsed_hosts(self, _: float) -> None:
        """Disconnect their bots at once, since another node may be waiting for them."""
        for host in self.hosts:
            if not host.lease.holds():
                log.warning("a lease has lapsed", ladder=host.name, epoch=host.lease.epoch)
                host.close()
