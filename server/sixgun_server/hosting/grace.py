"""Time for bots to come back after a fault of the server's, before their clocks run."""

from sixgun_server.hosting.clock import PlayClock

GRACE_S = 30.0


class Grace:
    """A bot's open turns restart when it is next heard, or when its grace runs out."""

    def __init__(self, clock: PlayClock) -> None:
        self._clock = clock
        self._everyone_until = 0.0
        self._until: dict[str, float] = {}
        self._excused: set[str] = set()
        self.is_held = False

    def until(self, bot: str) -> float:
        """Return the time from which the bot's clocks run at the soonest."""
        if self.is_held:
            return self._clock.now() + GRACE_S
        return self._until.get(bot, self._everyone_until)

    def grant(self, bot: str) -> None:
        self._until[bot] = self._clock.now() + GRACE_S

    def grant_to_all(self) -> None:
        self._everyone_until = self._clock.now() + GRACE_S
        self._until.clear()

    def hold(self) -> None:
        """Let no clock run until `release`."""
        self.is_held = True

    def release(self) -> None:
        """End a hold, and start everyone's grace."""
        self.is_held = False
        self.grant_to_all()

    def excuse(self, bot: str) -> None:
        """Until the bot is next heard, have its matches voided when its time runs out."""
        self._excused.add(bot)

    def is_excused(self, bot: str) -> bool:
        return bot in self._excused

    def end(self, bot: str) -> None:
        """End the bot's grace, if it has any, because it has been heard."""
        self._excused.discard(bot)
        if self._until.get(bot, self._everyone_until) > (now := self._clock.now()):
            self._until[bot] = now
