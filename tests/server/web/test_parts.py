import asyncio
import os
import time
from types import SimpleNamespace

import pytest
from cachetools import LRUCache

from sixgun.v1.ladder_service_pb2 import RatingPoint
from sixgun_server import job_process
from sixgun_server.config import LadderConfig, Limits
from sixgun_server.errors import OverLimit, Refused, Unavailable
from sixgun_server.web import charts, replays
from sixgun_server.web.limiter import SiteLimiter
from tests.server.web.stock import finished, player


@pytest.fixture
async def pool():
    started = job_process.JobProcess()
    yield started
    await started.close()


async def test_a_worker_is_another_process_and_is_replaced_when_it_dies(pool):
    first = await pool.run(os.getpid)
    with pytest.raises(Unavailable):
        await pool.run(os._exit, 1)
    assert await pool.run(os.getpid) not in (first, os.getpid())


async def test_cancelling_a_job_spares_the_worker_and_the_next_job(pool, tmp_path):
    first, pipe = await pool.run(os.getpid), tmp_path / "pipe"
    os.mkfifo(pipe)
    job = asyncio.create_task(pool.run(pipe.read_text))
    # Opening the pipe waits until the job has begun, and the job until the pipe is closed.
    with await asyncio.to_thread(pipe.open, "w"):
        job.cancel()
        await asyncio.wait([job])
    assert await pool.run(os.getpid) == first


async def test_a_failed_job_keeps_its_message_to_itself(pool):
    with pytest.raises(Refused, match=r"^the server failed; its log says where$"):
        await pool.run(int, "ace of spades")


async def test_a_job_that_runs_too_long_is_stopped(pool, monkeypatch):
    with monkeypatch.context() as patched, pytest.raises(Unavailable):
        patched.setattr(job_process, "LONGEST_JOB_S", 0.1)
        await pool.run(time.sleep, 600)
    assert await pool.run(abs, -2) == 2


async def test_a_workers_queue_is_bounded_and_answers_in_order(pool):
    jobs = (pool.run(abs, -number) for number in range(job_process.MOST_WAITING + 1))
    *answers, last = await asyncio.gather(*jobs, return_exceptions=True)
    assert answers == list(range(job_process.MOST_WAITING)) and isinstance(last, Unavailable)


async def test_an_address_past_its_rate_waits_while_another_is_served():
    door, served = SiteLimiter(Limits(site_requests_per_second=1, calls_at_once=2)), []

    async def request(address):
        async with door.request(address):
            served.append(address)

    requests = [asyncio.create_task(request(address)) for address in "aaaab"]
    await requests[-1]
    assert served == ["a", "b"] and isinstance(requests[3].exception(), OverLimit)
    for task in requests:
        task.cancel()


def test_only_the_last_few_replays_are_kept(monkeypatch):
    monkeypatch.setattr(replays, "KEPT", 2)
    monkeypatch.setattr(replays, "_kept", LRUCache(replays.KEPT_DECISIONS, replays._weight))
    match = finished("main", LadderConfig(game="gunslingers"), 1, [player("ann"), player("bob")])
    for match_id in "abac":
        replays.summary(match_id, match.packed_log)
    assert replays.summary("a", None) == replays.summary("c", None)
    with pytest.raises(replays.NeedsLog):
        replays.summary("b", None)


@pytest.mark.parametrize(
    ("ends", "ticks"),
    [
        ([], [0, 10]),
        ([(-130, 20), (40, 95)], [-150, -100, -50, 0, 50, 100]),
        ([(300, 1900)], [0, 500, 1000, 1500, 2000]),
    ],
)
def test_a_scale_takes_in_zero_and_every_interval(ends, ticks):
    scale = charts.Scale(SimpleNamespace(low=low, high=high) for low, high in ends)
    assert list(scale.ticks) == ticks
    assert (scale.at(ticks[0]), scale.at(ticks[-1])) == (0, 100)


def test_a_chart_has_a_stretch_for_each_version():
    points = [
        RatingPoint(version=version, matches=matches, rating=rating, low=rating, high=rating + 5)
        for version, matches, rating in (("a", 10, 0), ("a", 20, 25), ("b", 40, 40))
    ]
    first, second = charts.stretches(points, charts.Scale(points))
    assert (first.line, second.line) == ("25.0,100.0 50.0,50.0", "100.0,20.0")
    assert first.band == "25.0,90.0 50.0,40.0 50.0,50.0 25.0,100.0"
