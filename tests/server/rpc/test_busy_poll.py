import asyncio
from types import SimpleNamespace

from sixgun_server.rpc import busy_poll


async def test_only_one_streams_frames_in_quick_succession_keep_the_loop_awake(monkeypatch):
    now, yields = 100.0, []
    monkeypatch.setattr(busy_poll, "monotonic", lambda: now)
    monkeypatch.setattr(busy_poll, "os", SimpleNamespace(sched_yield=lambda: yields.append(now)))
    poll = busy_poll.BusyPoll()
    one, other = poll.add_stream(), poll.add_stream()

    async def polls_after(windows, *frames):
        """Count the polls in ten turns of the loop."""
        nonlocal now
        now += windows * busy_poll.WINDOW_S
        yields.clear()
        for note_frame in frames:
            note_frame()
        for _ in range(10):
            await asyncio.sleep(0)
        return len(yields)

    assert [await polls_after(1.1, one, other) for _ in range(3)] == [0, 0, 0]
    assert [await polls_after(0.9, one, other) for _ in range(3)] == [10, 10, 10]
    assert await polls_after(1.1) == 0
