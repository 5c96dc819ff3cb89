"""Suspending bots that keep ignoring offers or timing out."""

from collections import Counter
from collections.abc import Callable
from math import inf

import structlog

from sixgun_server.callers import Caller

log = structlog.get_logger()

STRIKES_TO_SUSPEND = 3
RETRY_ABSENT_S = 60.0
"""How often a bot that has stopped answering offers is tried again."""


class Strikes:
    def __init__(
        self, ladder: str, suspension_s: float, on_suspend: Callable[[str, str, float], None]
    ) -> None:
        """`on_suspend` gets the bot, its version and the seconds for which it is suspended."""
        self._ladder = ladder
        self._suspension_s = suspension_s
        self._on_suspend = on_suspend
        self._counts: Counter[str] = Counter()
        self._struck_at: dict[str, float] = {}
        self._suspended_until: dict[tuple[str, str], float] = {}
        self._ignored_at: dict[str, list[float]] = {}
        """When each bot's last few ignored offers lapsed. Offers that overlap count once."""

    def suspension_left_s(self, bot: str, version: str, now: float) -> float:
        return max(0, self._suspended_until.get((bot, version), 0) - now)

    def restore(self, bot: str, version: str, until: float) -> None:
        self._suspended_until[bot, version] = until

    def is_absent(self, bot: str, quiet_since: float | None, now: float) -> bool:
        """Whether it has ignored so many offers since it was last heard that it should wait."""
        times = self._ignored_at.get(bot, [])
        if quiet_since is None or len(times) < STRIKES_TO_SUSPEND:
            return False
        return quiet_since < times[0] and now < times[-1] + RETRY_ABSENT_S

    def add_ignored_offer(
        self, caller: Caller, version: str, made_at: float, quiet_since: float | None, now: float
    ) -> None:
        """`quiet_since` is None for a stream that has never worked, and so is not merely absent."""
        times = self._ignored_at.get(caller.bot, [])
        if not times or made_at >= times[-1]:
            self._ignored_at[caller.bot] = [*times, now][-STRIKES_TO_SUSPEND:]
        self.add(caller, version, min(made_at, inf if quiet_since is None else quiet_since), now)

    def add(self, caller: Caller, version: str, began: float, now: float) -> None:
        """Count a timed-out match or an absence, which began at `began`.

        One absence spoils all that a bot has going, so only what began after a strike counts.
        """
        bot = caller.bot
        if not caller.is_author or began < self._struck_at.get(bot, -1):
            return
        self._counts[bot] += 1
        self._struck_at[bot] = now
        if self._counts[bot] == STRIKES_TO_SUSPEND:
            self.clear(bot)
            self._suspended_until[bot, version] = now + self._suspension_s
            self._on_suspend(bot, version, self._suspension_s)
            log.warning("bot suspended", ladder=self._ladder, bot=bot)

    def clear(self, bot: str) -> None:
        self._counts.pop(bot, None)
