"""Decides when a bot must be paused, so that it gets one core on its turn and little otherwise."""

IDLE_SHARE = 0.05
"""The part of a core that a bot may use while it has no turn."""
BURST_S = 1.0

# Usage is sampled, so a bot is always a little in debt by the time that it is paused.
_DEBT_ALLOWED_ON_TURN_S = 0.25
_DEBT_OF_A_RUNAWAY_S = 20.0


class Throttle:
    """A token bucket of processor time. A bot starts on its turn, so that it can load."""

    def __init__(self, now: float) -> None:
        self._on_turn = True
        self._balance_s = BURST_S
        self._earned_until = now
        self._charged_s = 0.0

    def set_on_turn(self, on_turn: bool, now: float) -> None:
        self._earn(now)
        self._on_turn = on_turn

    def charge(self, total_cpu_s: float, now: float) -> None:
        """Account for the processor time that the bot has used since it started."""
        self._earn(now)
        spent = max(total_cpu_s - self._charged_s, 0)
        self._charged_s += spent
        self._balance_s = min(self._balance_s - spent, BURST_S)

    def refill(self) -> None:
        """Forgive any debt, so that a match does not depend on the one before it."""
        self._balance_s = BURST_S

    @property
    def must_pause(self) -> bool:
        return self._balance_s < (-_DEBT_ALLOWED_ON_TURN_S if self._on_turn else 0)

    @property
    def is_runaway(self) -> bool:
        """Pausing does not hold it, as when a timer of its own wakes it."""
        return self._balance_s < -_DEBT_OF_A_RUNAWAY_S

    def _earn(self, now: float) -> None:
        self._balance_s += (now - self._earned_until) * (1 if self._on_turn else IDLE_SHARE)
        self._earned_until = now
