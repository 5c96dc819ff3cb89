"""Keeps the event loop awake between the moves of quick sandboxed bots.

Such a match passes from process to process, so each core is idle for a moment of every move. A
virtual core that goes idle is slow to wake, and wakes with cold caches.
"""

import asyncio
import os
from collections.abc import Callable
from time import monotonic

WINDOW_S = 0.004


class BusyPoll:
    """Polls for as long as some stream's frames keep coming within `WINDOW_S` of each other."""

    def __init__(self) -> None:
        self._until = 0.0
        self._is_polling = False

    def add_stream(self) -> Callable[[], None]:
        """Return the function to call when one of the stream's frames comes."""
        quick_until = 0.0

        def note_frame() -> None:
            nonlocal quick_until
            now = monotonic()
            was_quick, quick_until = now < quick_until, now + WINDOW_S
            if was_quick:
                self._until = quick_until
                if not self._is_polling:
                    self._is_polling = True
                    asyncio.get_running_loop().call_soon(self._poll)

        return note_frame

    def _poll(self) -> None:
        self._is_polling = monotonic() < self._until
        if self._is_polling:
            # A bot may be waiting for this very core.
            os.sched_yield()
            asyncio.get_running_loop().call_soon(self._poll)
