"""A play clock that moves only when a test moves it."""

import asyncio

from sixgun_server.hosting.clock import PlayClock


class ManualClock(PlayClock):
    def __init__(self):
        super().__init__()
        self.sleepers = 0
        self._moved = asyncio.Condition()

    async def advance(self, seconds):
        """Move on. Alarms that are due go off, and after 0.25 s or more the scheduler runs."""
        self._time += seconds
        for listener in self.on_tick[:]:
            listener(self._time)
        async with self._moved:
            self._moved.notify_all()
        await asyncio.sleep(0)

    def now(self):
        return self._time

    async def sleep(self, seconds):
        until = self._time + seconds
        self.sleepers += 1
        try:
            async with self._moved:
                await self._moved.wait_for(lambda: self._time >= until)
        finally:
            self.sleepers -= 1

    async def run(self):
        await asyncio.Event().wait()

    def _advance(self, real):
        pass

    def _stalled(self):
        """A busy test machine gives nobody grace."""
