"""The server's one token bucket."""

import asyncio
import time
from collections.abc import Callable

_MOST_KEYS = 50_000
_ROUNDING_S = 1e-6


class RateLimit:
    """Lets each key spend `burst` tokens at once, and then `per_second` tokens a second."""

    def __init__(
        self, per_second: float, burst: int, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._token_s = 1 / per_second
        self._burst_s = burst * self._token_s + _ROUNDING_S
        self._clock = clock
        # When each key's bucket will be full again. The longest unused key comes first.
        self._full_at: dict[str, float] = {}

    def spend(self, key: str = "", cost: float = 1) -> bool:
        """Take `cost` tokens, going into debt if need be. Return False if the key is in debt."""
        now, buckets = self._clock(), self._full_at
        buckets[key] = full_at = max(now, buckets.pop(key, now)) + cost * self._token_s
        if len(buckets) > _MOST_KEYS:
            del buckets[next(iter(buckets))]
        return full_at - now <= self._burst_s

    def wait_s(self, key: str = "") -> float:
        """Return the seconds until the key has a token."""
        full_at = self._full_at.get(key, float("-inf"))
        return max(0.0, full_at + self._token_s - self._burst_s - self._clock())

    async def wait(self, key: str = "") -> None:
        """Sleep until the key has a token, without taking it."""
        if wait_s := self.wait_s(key):
            await asyncio.sleep(wait_s)
