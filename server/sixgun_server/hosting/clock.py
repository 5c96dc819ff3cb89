"""The time that bots are charged, which leaves out the server's own delays."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

TICK_S = 0.025
STALL_S = 1.0

_MOST_PER_TICK_S = 2 * TICK_S
_LAG_WINDOW_S = 15.0


class PlayClock:
    """Keeps pace with real time, but only for as long as the event loop and the database do."""

    def __init__(self) -> None:
        self.on_tick: list[Callable[[float], None]] = []
        """Each gets the time of the tick before: answers sent by then have since been read."""
        self.on_stall: list[Callable[[], None]] = []
        self._ticked_at = time.monotonic()
        self._time = 0.0
        self._lags = [0.0, 0.0]
        self._holds = 0

    @property
    def held(self) -> bool:
        return self._holds > 0

    @contextmanager
    def holding(self) -> Iterator[None]:
        """Stop the clock inside this block, and report a stall after it."""
        self._advance(time.monotonic())
        self._holds += 1
        try:
            yield
        finally:
            self._advance(time.monotonic())
            self._holds -= 1
            self._stalled()

    @contextmanager
    def held_if_slow(self) -> Iterator[None]:
        """Stop the clock if this block is slow, as when the database hangs rather than fails."""
        with ExitStack() as stack:
            loop = asyncio.get_running_loop()
            timer = loop.call_later(STALL_S, lambda: stack.enter_context(self.holding()))
            stack.callback(timer.cancel)
            yield

    def now(self) -> float:
        real = time.monotonic()
        gap = real - self._ticked_at
        if gap <= _MOST_PER_TICK_S:
            return self._time if self._holds else self._time + gap
        # Whoever asks first after a stall finds it, so no answer is charged for it.
        self._advance(real)
        return self._time

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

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
        if not self._holds:
            self._time += min(gap, _MOST_PER_TICK_S)
        self._lags[1] = max(self._lags[1], gap - TICK_S)
        if gap > STALL_S:
            self._stalled()

    def _stalled(self) -> None:
        for listener in self.on_stall:
            listener()
