"""Decides when to send a heartbeat, and when a silent stream is dead."""

TICKS_PER_BEAT = 4
SILENT_BEATS = 3


class Heartbeat:
    """Counts ticks of the event loop, not seconds.

    A bot that blocks the loop for a minute costs one tick, so it does not mistake its own silence
    for the server's.
    """

    def __init__(self) -> None:
        self._ticks = 0
        self._last_frame = 0

    def frame_received(self) -> None:
        self._last_frame = self._ticks

    def tick(self) -> None:
        self._ticks += 1

    @property
    def is_due(self) -> bool:
        return self._ticks % TICKS_PER_BEAT == 0

    @property
    def is_dead(self) -> bool:
        return self._ticks - self._last_frame >= SILENT_BEATS * TICKS_PER_BEAT
