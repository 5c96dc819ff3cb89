"""Several nodes on one database: in the test's own loop, or each in a process."""

import asyncio
import os
import signal
from contextlib import ExitStack, aclosing, contextmanager
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from sixgun.client import Client
from sixgun_server import testing
from sixgun_server.config import Cluster, LadderConfig
from sixgun_server.store.db import leases
from tests.server.manual_bot import PATIENCE_S
from tests.server.nodes import RunningNode


def ladders(*names, **keys):
    ladder = {"game": "gunslingers", "house_bots": [], "clock": "60+600"} | keys
    return {name: LadderConfig(**ladder) for name in names}


def member(name, *hosts):
    return leases.Member(name, "here", "127.0.0.1", 1, "", "", list(hosts or ("main", "side")))


def take_lease(database, ladder):
    """The epoch with which a test may write a ladder's rows when no node runs."""
    if not database.shared:
        return 0
    database.transact(leases.declare, [ladder])
    database.transact(leases.renew, member("test"), 600)
    return database.transact(leases.claim, ladder, "test")


def hosted(node):
    return sorted(host.name for host in node.ownership.hosts)


class RunningCluster:
    """Nodes in the test's own loop. The first hosts every ladder until another has settled."""

    def __init__(self, config):
        self._config = config
        self._nodes = {}

    @property
    def bots(self):
        return [bot for running in self._nodes.values() for bot in running.bots]

    async def start(self, lease_s=30, clock=None, **changes):
        own = {"data": self._config.data / str(len(self._nodes))}
        own["cluster"] = Cluster(lease_seconds=lease_s)
        running = RunningNode(self._config.model_copy(update=own | changes), clock)
        await running.start()
        self._nodes[running.node] = running
        return running.node

    async def stop(self, node):
        """Stop a node while its bots are still connected."""
        await self._nodes[node].stop(hang_up=False)

    async def bot(self, node, bot, ladder="main"):
        return await self._nodes[node].bot(bot, ladder=ladder)

    async def aclose(self):
        await asyncio.gather(*(running.stop() for running in self._nodes.values()))


def running_cluster(config):
    return aclosing(RunningCluster(config))


@contextmanager
def processes(url, count, **settings):
    """The first hosts `main`."""
    with ExitStack() as stack:
        yield [stack.enter_context(testing.server(database=url, **settings)) for _ in range(count)]


@contextmanager
def frozen(server):
    os.kill(server.pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(server.pid, signal.SIGCONT)


def fetch(server, path):
    try:
        with build_opener(ProxyHandler({})).open(server.http_url + path, timeout=60) as response:
            return response.status, response.read().decode()
    except HTTPError as error:
        with error:
            return error.code, ""


def hosts_main(server):
    return 'sixgun_ladder_hosted{ladder="main"} 1.0' in fetch(server, "/metrics")[1]


def readiness(server):
    """By gRPC's health check, and by HTTP."""
    with Client(server.address) as client:
        health = health_pb2_grpc.HealthStub(client._channel)
        status = health.Check(health_pb2.HealthCheckRequest(), timeout=60).status
    return status == health_pb2.HealthCheckResponse.SERVING, fetch(server, "/readyz")[0] == 200


async def eventually(blocking_condition):
    async with asyncio.timeout(PATIENCE_S):
        while not await asyncio.to_thread(blocking_condition):
            await asyncio.sleep(0.1)


async def come_back(bot):
    """Dial until the ladder has a host again."""
    async with asyncio.timeout(PATIENCE_S):
        while True:
            await bot.hang_up()
            try:
                await bot.connect(live_match_ids=[bot.match_id], concurrency=0)
                break
            except grpc.aio.AioRpcError as error:
                assert error.code() == grpc.StatusCode.UNAVAILABLE
                await asyncio.sleep(0.1)
    assert await bot.expect("start") == bot.start
