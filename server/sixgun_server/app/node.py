"""One running server: its parts, and the order in which they start and stop."""

import asyncio
import shutil
from collections.abc import Coroutine
from contextlib import AsyncExitStack, suppress
from typing import Any, Self

import structlog

from sixgun_server.access import admin_files
from sixgun_server.access.authenticator import Authenticator
from sixgun_server.app.tls import server_credentials
from sixgun_server.callers import LOCAL_WORKER, Caller
from sixgun_server.config import Config
from sixgun_server.errors import CannotStart, DatabaseAway
from sixgun_server.hosting.clock import PlayClock
from sixgun_server.hosting.commit import Committer
from sixgun_server.hosting.ownership import Ownership
from sixgun_server.hosting.quota import StorageQuota
from sixgun_server.hosting.resources import Exhibition, HostResources
from sixgun_server.hosting.slots import SlotQueue
from sixgun_server.hosting.snapshots import Snapshots
from sixgun_server.house.supervisor import run_house_bots
from sixgun_server.logging_setup import where_raised
from sixgun_server.metrics import Metrics
from sixgun_server.network import host_and_port, listen
from sixgun_server.rpc.seat_socket import serving_seats
from sixgun_server.rpc.serving import RpcServer
from sixgun_server.services.bundle import Services
from sixgun_server.services.refresh import POLL_S
from sixgun_server.store.db.database import Database
from sixgun_server.store.ladders import ladders
from sixgun_server.web.app import App
from sixgun_server.web.serving import serving_http
from sixgun_server.worker.local import prepare_local_worker

log = structlog.get_logger()

_REPORT_S = 0.25
_HAND_OVER_S = 3.0


class Node:
    """Runs from `async with` to its end. Whoever runs it should leave once `stopping` is set."""

    def __init__(
        self, config: Config, exhibition: Exhibition | None = None, clock: PlayClock | None = None
    ) -> None:
        self._clock = clock or PlayClock()
        self.config = config
        self.exhibition = exhibition or Exhibition()
        self.metrics = Metrics()
        self.stopping = asyncio.Event()
        self.failed = False
        self._stack = AsyncExitStack()
        self._database_answers = True

    async def __aenter__(self) -> Self:
        try:
            await self._start()
        except BaseException as error:
            await self._stack.aclose()
            if isinstance(error, DatabaseAway):
                raise CannotStart(f"the database failed: {error.cause}") from None
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        self.stopping.set()
        await self._stack.aclose()
        log.info("stopped")

    @property
    def ready(self) -> bool:
        return self._database_answers and self.ownership.ready and not self.stopping.is_set()

    @property
    def address(self) -> str:
        return host_and_port(self.config.host, self.port)

    @property
    def site_url(self) -> str:
        scheme = "https" if self.config.tls else "http"
        return f"{scheme}://{host_and_port(self.config.host, self.http_port)}"

    async def refresh(self) -> None:
        """Act on what has changed in the database: tokens, bans, pauses, tournaments, quotas."""
        await self.services.refresher.refresh()
        await self._quota.refresh()
        for host in self.ownership.hosts:
            await host.store_entry_versions()

    async def _start(self) -> None:
        config, stack, clock = self.config, self._stack, self._clock
        keep_worker = await prepare_local_worker(config, stack) if config.slots else None
        self.db = Database.open(config.data, config.database, config.cluster.lease_seconds)
        stack.push_async_callback(asyncio.to_thread, self.db.close)
        self.auth = Authenticator(config, self.db)
        self._rpc = RpcServer(config, self.auth, server_credentials(config))
        self.port, self.local_port = self._rpc.port, self._rpc.local_port
        listener = stack.enter_context(listen(config.host, config.http_port, "HTTP"))
        self.http_port: int = listener.getsockname()[1]
        await self.db.write(ladders.declare, config.ladders)
        past = await self.db.read(ladders.past_seasons, config.ladders)
        config = config.model_copy(update={"ladders": config.ladders | past})
        await self.auth.start()

        committer = Committer(self.db, self.metrics, clock)
        self.metrics.loop_lag.set_function(clock.worst_lag)
        self.metrics.disk_free.set_function(lambda: shutil.disk_usage(config.data).free)
        self._run(clock.run())
        self._run(committer.run())
        self._quota = StorageQuota(self.db, config.limits)
        slots = SlotQueue(self.db)
        resources = HostResources(
            config,
            self.db,
            self.metrics,
            clock,
            committer,
            self.exhibition,
            self._quota,
            slots,
            Snapshots(config.data),
        )
        self.ownership = _ownership(resources)
        self.services = Services(config, self.db, self.auth, self.ownership, slots)
        await self.services.workers.drop_local_workers()
        refresher = self.services.refresher
        await refresher.refresh()
        self.metrics.last_backup.set_function(lambda: refresher.last_backup_ms / 1000)

        stack.push_async_callback(self._rpc.stop)
        await self._rpc.start(self.services)
        site = App(config, self.services, self.auth, self.metrics, self.port, lambda: self.ready)
        await stack.enter_async_context(serving_http(site, config, listener))
        stack.enter_context(admin_files.announced(config.data, self.local_port))

        await self.ownership.start(stack)
        stack.push_async_callback(self._hand_over)
        self._run(self.ownership.keep())
        await self.ownership.take_up()
        await self._rpc.set_ready(self.ready)
        self._run(self.ownership.run())
        self._run(self._poll())
        self._run(self._report_health())
        self._run(run_house_bots(config, self.auth, self.local_port, self.exhibition))
        self._run(self.services.workers.measure(self.metrics))
        if keep_worker:
            token = self.auth.lend(Caller(worker=LOCAL_WORKER))
            seats = serving_seats(self.services, self.auth, config.limits.frame_bytes)
            socket = await stack.enter_async_context(seats)
            self._run(keep_worker(f"127.0.0.1:{self.local_port}", token, socket))
            if not any(ladder.takes_submissions for ladder in config.ladders.values()):
                log.warning('no ladder uses the slots: give one the key bots = "both"')
        log.info("listening", address=self.address, site=self.site_url)

    async def _hand_over(self) -> None:
        await self._rpc.set_ready(False)
        with suppress(TimeoutError):
            await asyncio.wait_for(self.ownership.hand_over(), _HAND_OVER_S)

    async def _poll(self) -> None:
        while True:
            await asyncio.sleep(POLL_S)
            try:
                await self.refresh()
                self._database_answers = True
            except DatabaseAway:
                self._database_answers = False

    async def _report_health(self) -> None:
        """Keep gRPC's health check current. `_poll` cannot, as it hangs if the database does."""
        while True:
            await asyncio.sleep(_REPORT_S)
            await self._rpc.set_ready(self.ready)

    def _run(self, work: Coroutine[Any, Any, None]) -> None:
        """Run a part until the node stops. If the part fails, the node stops."""

        async def guarded() -> None:
            try:
                await work
            except Exception as error:
                log.critical("a part of the server failed", error=where_raised(error))
                self.failed = True
                self.stopping.set()

        async def stop() -> None:
            task.cancel()
            await asyncio.wait([task])
            work.close()

        task = asyncio.create_task(guarded())
        self._stack.push_async_callback(stop)


def _ownership(resources: HostResources) -> Ownership:
    if not resources.db.shared:
        return Ownership(resources)
    # It needs the postgres extra.
    from sixgun_server.cluster.membership import Membership

    return Membership(resources)
