"""Counts the time that a bot really had, which leaves out waiting for a core and pauses."""

from sixgun.sandbox.usage import Usage

LONGEST_GAP_S = 0.25
"""If samples are further apart than this, the machine or the monitor was held up."""

_TICK_ERROR_S = 0.02


class OwnClock:
    """It runs with the wall clock while the bot sleeps or runs, and never below its processor time.

    So a bot gains nothing by making its own threads wait for each other.
    """

    def __init__(self, now: float) -> None:
        self.sampled_at = now
        self._last = Usage()
        self._seconds = self._shown = 0.0

    def read(self, now: float) -> float:
        """Return its seconds, taking the short time since the last sample as the bot's."""
        self._shown = max(self._shown, self._seconds + max(now - self.sampled_at, 0))
        return self._shown

    def advance(self, used: Usage, now: float) -> float:
        """Account for the time since the last sample. Return the share that the bot did not get."""
        elapsed, last = now - self.sampled_at, self._last
        self.sampled_at, self._last = now, used
        ran = waited = 0.0
        for thread, (ran_s, waited_s) in used.schedules.items():
            ran_before, waited_before = last.schedules.get(thread, (0.0, 0.0))
            ran += max(ran_s - ran_before, 0)
            waited += max(waited_s - waited_before, 0)
        # Threads that have ended are only in the total, which is counted in ticks.
        ran = max(ran, used.cpu_seconds - last.cpu_seconds - _TICK_ERROR_S)
        # The kernel reports a wait only when it ends, so a runnable thread may be in one now.
        held_up = used.is_runnable or used.is_frozen or elapsed > LONGEST_GAP_S
        own = min(elapsed, ran if held_up else max(ran, elapsed - waited))
        self._seconds += own
        return 1 - own / elapsed if elapsed > 0 else 0
