"""Keeps a crowd on the site from taking the time that matches need."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager

from sixgun_server.access.call_queue import CallQueue
from sixgun_server.access.rate_limit import RateLimit
from sixgun_server.config import Limits
from sixgun_server.errors import Unavailable

FULL_SPEED_ADDRESSES = 5
"""The whole site's rate is that of this many addresses."""
MOST_QUEUED = 512


class SiteLimiter:
    """Requests past a rate wait their turn, and are refused only when too many are waiting."""

    def __init__(self, limits: Limits) -> None:
        rate = limits.site_requests_per_second
        self._cheap = CallQueue(limits.calls_per_second, limits.calls_at_once)
        self._dear = CallQueue(rate, limits.calls_at_once)
        self._everyone = RateLimit(rate * FULL_SPEED_ADDRESSES, burst=rate * FULL_SPEED_ADDRESSES)
        self._line = asyncio.Lock()
        self._queued = 0

    @asynccontextmanager
    async def request(self, address: str) -> AsyncIterator[None]:
        async with self._dear.call(address):
            await self._queue()
            yield

    def file(self, address: str) -> AbstractAsyncContextManager[None]:
        return self._cheap.call(address)

    @asynccontextmanager
    async def socket(self, address: str) -> AsyncIterator[None]:
        """Counted apart from requests, so that open tables do not keep pages from loading."""
        async with self._dear.call(f"socket {address}"):
            await self._queue()
            yield

    async def _queue(self) -> None:
        if self._queued >= MOST_QUEUED:
            raise Unavailable("the site is busy; try again shortly")
        self._queued += 1
        try:
            async with self._line:
                if wait_s := self._everyone.wait_s(""):
                    await asyncio.sleep(wait_s)
                self._everyone.spend("")
        finally:
            self._queued -= 1
