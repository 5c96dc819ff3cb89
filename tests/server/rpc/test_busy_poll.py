import asyncio
from types import SimpleNamespace

from sixgun_server.rpc import busy_poll


async def test_only_frames_in_quick_succession_keep_the_loop_awake(monkeypatch):
    now, yields = 100.0, []
    monkeypatch.setattr(busy_poll, "monotonic", lambda: now)
    monkeypatch.setattr(busy_poll, "os", SimpleNamespace(sched_yield=lambda: yields.append(now)))
    poll = busy_poll.BusyPoll()

    async def polls_after(windows, frames):
        """Count the polls in ten turns of the loop."""
        nonlocal now
        now += windows * busy_poll.WINDOW_S
        yields.clear()
        for _ in range(frames):
            poll.note_frame()
        for _ in range(10):
            await asyncio.sleep(0)
        return len(yields)

    assert [await polls_after(1.1, frames=1) for _ in range(3)] == [0, 0, 0]
    assert [await polls_after(0.9, frames=2) for _ in range(3)] == [10, 10, 10]
    assert await polls_after(1.1, frames=0) == 0
