import asyncio
import socket
from dataclasses import replace

import pytest

from sixgun_server.store.db import leases
from tests.server.cluster.helpers import member, running_cluster
from tests.server.nodes import command

ONE_LADDER = '[cluster]\nlease_seconds = {}\n[ladders.main]\ngame = "gunslingers"\n'


def demo(config, tmp_path, lease_s, **how):
    (file := tmp_path / "demo.toml").write_text(ONE_LADDER.format(lease_s))
    flags = "--matches", 2, "--config", file, "--database", config.database
    return command("sixgun-server", "demo", *flags, **how)


@pytest.mark.slow
async def test_a_counted_demo_waits_out_a_dead_node_s_lease(server_config, database, tmp_path):
    def alone(connection):
        return len(leases.cluster_state(connection).members) == 1

    database.transact(leases.declare, ["main"])
    dead = replace(member("dead", "main"), machine=socket.gethostname())
    database.transact(leases.renew, dead, 600)
    assert database.transact(leases.claim, "main", "dead")
    running = asyncio.create_task(demo(server_config, tmp_path, 60))
    # The lease lapses only once the demo has joined, however slowly that starts.
    while await database.read(alone) and not running.done():
        await asyncio.sleep(0.05)
    await database.write(leases.renew, dead, 2)
    said = await running
    assert "Waiting for another node's lease" in said and "2 of 2 matches" in said


@pytest.mark.slow
async def test_a_counted_demo_refuses_to_share_with_a_live_node(server_config, tmp_path):
    async with running_cluster(server_config) as nodes:
        await nodes.start()
        assert "another node has some" in await demo(server_config, tmp_path, 2, fails=True)
