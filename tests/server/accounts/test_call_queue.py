import asyncio

import pytest

from sixgun_server.access.call_queue import CallQueue

pytestmark = pytest.mark.quick


class Clock:
    """Stands still but for sleeps, which take no real time."""

    now = 0.0

    async def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(asyncio, "sleep", clock.sleep)
    return clock


async def test_calls_made_one_at_a_time_are_slowed_and_never_refused(clock):
    queue = CallQueue(per_second=20, at_once=1, clock=lambda: clock.now)
    for _ in range(30):
        async with queue.query("ann"):
            pass
    assert clock.now == pytest.approx(0.5, abs=1e-3)


@pytest.mark.parametrize(("took_s", "every_s"), [(0.2, 0.8), (0.9, 1.0)], ids=["slow", "stalled"])
async def test_costly_queries_take_a_quarter_of_the_time(clock, took_s, every_s):
    queue, began = CallQueue(per_second=100, at_once=1, clock=lambda: clock.now), []
    for _ in range(30):
        async with queue.query("eve"):
            began.append(clock.now)
            clock.now += took_s
    assert began[-1] - began[-2] == pytest.approx(every_s, abs=1e-3)
