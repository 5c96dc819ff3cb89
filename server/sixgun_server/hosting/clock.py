"""The time that bots are charged, which leaves out the server's own delays."""

import asyncio
import time
from collections.abc import Callable

TICK_S = 0.025
STALL_S = 1.0
GRACE_S = 30.0
"""How long a seat has to come back after a recovery or a stall, before its clock runs."""

_MOST_PER_TICK_S = 2 * TICK_S
_LAG_WINDOW_S = 15.0


def wall_ms() -> int:
    return time.time_ns() // 1_000_000


class PlayClock:
    """Keeps pace with real time, but only for as long as the event loop does."""

    def __init__(self) -> None:
        self.on_tick: list[Callable[[float], None]] = []
        """Each gets the time of the tick before: answers sent by then have since been read."""
        self.on_stall: list[Callable[[], None]] = []
        self._ticked_at = time.monotonic()
        self._time = 0.0
        self._lags = [0.0, 0.0]

    def now(self) -> float:
        real = time.monotonic()
        gap = real - self._ticked_at
        if gap <= _MOST_PER_TICK_S:
            return self._time + gap
        # Whoever asks first after a stall finds it, so no answer is charged for it.
        self._advance(real)
        return self._time

    def worst_lag(self) -> float:
        return max(self._lags)

    async def run(self) -> None:
        window_ends = time.monotonic() + _LAG_WINDOW_S
        while True:
            before = self._time
            await asyncio.sleep(TICK_S)
            self._advance(time.monotonic())
            if self._ticked_at > window_ends:
                window_ends = self._ticked_at + _LAG_WINDOW_S
                self._lags = [self._lags[1], 0.0]
            for listener in self.on_tick[:]:
                listener(before)

    def _advance(self, real: float) -> None:
        gap, self._ticked_at = real - self._ticked_at, real
        self._time += min(gap, _MOST_PER_TICK_S)
        self._lags[1] = max(self._lags[1], gap - TICK_S)
        if gap > STALL_S:
            for listener in self.on_stall:
                listener()
