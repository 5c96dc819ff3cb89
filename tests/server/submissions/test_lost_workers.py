"""A worker or a server goes away in the middle of a submitted bot's match."""

import asyncio
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from sixgun.client import ServerError
from sixgun_server.config import Cluster, LadderConfig, Sandbox
from sixgun_server.hosting.scheduling.sandboxes import lifecycle
from tests import needs
from tests.server.nodes import running_node
from tests.server.submissions.helpers import eventually, new_owner, program, running_worker, submit

one_database = pytest.mark.parametrize("database_url", [None])


@pytest.fixture
def server_config(server_config):
    ladders = {"main": LadderConfig(game="gunslingers", house_bots=[], clock="60+0", bots="both")}
    return server_config.model_copy(
        update={"ladders": ladders, "cluster": Cluster(lease_seconds=60)}
    )


async def start_match(here, tmp_path, host=None):
    """Seat a submitted bot against a stream that the test holds, which keeps the match live."""
    ann = await new_owner(here, "ann")
    await submit(ann, program(tmp_path / "ann"), "ann-bot")
    rival = await (host or here).connect((await here.author("bob")).bot_token, match_limit=1)
    await rival.accept()
    return ann, rival, (await rival.next("start")).header.match_id


def assert_nobody_is_charged(end):
    result = end.ending.result
    assert not result.voided
    assert [(seat.timeouts, seat.forfeited) for seat in result.seats] == [(0, False)] * 2


@contextmanager
def worker_process(here, token):
    needs.sandbox()
    words = [Path(sys.executable).with_name("sixgun-server"), "worker", "--server", here.address]
    with subprocess.Popen(words, env=os.environ | {"SIXGUN_WORKER_TOKEN": token}) as process:
        try:
            yield process
        finally:
            process.kill()


@one_database
@pytest.mark.slow
async def test_a_frozen_worker_s_match_goes_on_elsewhere_though_its_clock_ran_out(
    server_config, tmp_path, monkeypatch
):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    config = server_config.model_copy(update={"sandbox": Sandbox(lease_seconds=6)})
    # Far less than the lease, so only a held clock can outlast the freeze.
    async with running_node(config, clock="2+0") as here:
        with worker_process(here, await here.admin.create_worker_token("first")) as first:
            _, rival, match_id = await start_match(here, tmp_path)
            first.send_signal(signal.SIGSTOP)
            playing = asyncio.create_task(rival.play_to_the_end())
            async with running_worker(here):
                assert_nobody_is_charged(await playing)
        await here.log(match_id)
        assert here.metric("sandbox_runs_total", ladder="main", outcome="worker_failed") >= 1


async def test_a_revoked_worker_is_shut_out_and_its_match_goes_on_elsewhere(here, tmp_path):
    async with running_worker(here, name="first") as first:
        _, rival, _ = await start_match(here, tmp_path)
        await here.admin.revoke_worker_token("first")
        with pytest.raises(ServerError, match="token"):
            await first
    async with running_worker(here):
        assert_nobody_is_charged(await rival.play_to_the_end())


@one_database
@pytest.mark.slow
async def test_with_no_other_worker_the_match_is_void(here, tmp_path, monkeypatch):
    monkeypatch.setattr(lifecycle, "WAIT_FOR_SLOT_S", 0.5)
    async with running_worker(here):
        ann, rival, match_id = await start_match(here, tmp_path)
    assert (await rival.next("end")).ending.result.voided
    assert "worker that ran ann-bot" in (await here.admin.match(match_id)).void_reason
    assert not (await ann.submissions())[0].failures


@one_database
async def test_a_new_host_keeps_the_sandbox_of_a_live_match(here, tmp_path):
    async with running_worker(here):
        ann, _, match_id = await start_match(here, tmp_path)
        here.host().close()
        await here.node.ownership.take_up()
        token = await here.admin.issue_token({"bot": "bob-bot"})
        rival = await here.connect(token, match_limit=0, live_match_ids=[match_id])
        assert_nobody_is_charged(await rival.play_to_the_end())
        runs = await eventually(lambda: ann.submission_runs("main", "ann-bot"))
    assert [(run.outcome.match_id, run.outcome.status) for run in runs] == [(match_id, 1)]


@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
@pytest.mark.slow
async def test_a_worker_may_call_a_node_that_does_not_host_the_ladder(server_config, tmp_path):
    other = server_config.model_copy(update={"data": tmp_path / "other"})
    async with running_node(server_config) as host, running_node(other) as relay:
        assert not relay.node.ownership.hosts
        async with running_worker(relay):
            _, rival, _ = await start_match(relay, tmp_path, host)
            assert_nobody_is_charged(await rival.play_to_the_end())
