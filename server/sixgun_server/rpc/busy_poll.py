"""Keeps the event loop awake between the moves of quick sandboxed bots.

Such a match passes from process to process, so each core is idle for a moment of every move. A
virtual core that goes idle is slow to wake, and wakes with cold caches.
"""

import asyncio
import os
from time import monotonic

WINDOW_S = 0.002


class BusyPoll:
    """Polls for as long as frames keep coming within `WINDOW_S` of each other."""

    def __init__(self) -> None:
        self._until = 0.0
        self._is_polling = False

    def note_frame(self) -> None:
        now = monotonic()
        if now < self._until and not self._is_polling:
            self._is_polling = True
            asyncio.get_running_loop().call_soon(self._poll)
        self._until = now + WINDOW_S

    def _poll(self) -> None:
        self._is_polling = monotonic() < self._until
        if self._is_polling:
            # A bot may be waiting for this very core.
            os.sched_yield()
            asyncio.get_running_loop().call_soon(self._poll)
