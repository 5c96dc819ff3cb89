"""Suspending bots that keep ignoring offers or timing out."""

from collections import Counter

import structlog

from sixgun_server.callers import Caller

log = structlog.get_logger()

STRIKES_TO_SUSPEND = 3


class Strikes:
    def __init__(self, ladder: str, suspension_s: float) -> None:
        self._ladder = ladder
        self._suspension_s = suspension_s
        self._counts: Counter[str] = Counter()
        self._struck_at: dict[str, float] = {}
        self._suspended_until: dict[tuple[str, str], float] = {}

    def suspension_left_s(self, bot: str, version: str, now: float) -> float:
        return max(0, self._suspended_until.get((bot, version), 0) - now)

    def add(self, caller: Caller, version: str, began: float, now: float) -> None:
        """Count an ignored offer or a timed-out match, which began at `began`.

        One outage spoils all that a bot has going, so only what began since its last strike counts.
        """
        bot = caller.bot
        if not caller.is_author or began < self._struck_at.get(bot, -1):
            return
        self._counts[bot] += 1
        self._struck_at[bot] = now
        if self._counts[bot] == STRIKES_TO_SUSPEND:
            self.clear(bot)
            self._suspended_until[bot, version] = now + self._suspension_s
            log.warning("bot suspended", ladder=self._ladder, bot=bot)

    def clear(self, bot: str) -> None:
        self._counts.pop(bot, None)
