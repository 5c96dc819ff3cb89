"""The site's rate limits, which keep its readers from taking the time that matches need."""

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
        self._files = CallQueue(limits.calls_per_second, limits.calls_at_once)
        self._requests = CallQueue(rate, limits.calls_at_once)
        self._everyone = RateLimit(rate * FULL_SPEED_ADDRESSES, burst=rate * FULL_SPEED_ADDRESSES)
        self._first = asyncio.Lock()
        self._queued = 0

    @asynccontextmanager
    async def request(self, address: str) -> AsyncIterator[None]:
        async with self._requests.call(address):
            await self._queue()
            yield

    def owners_request(self, owner: str) -> AbstractAsyncContextManager[None]:
        """Admit a request with a token, which waits behind no anonymous reader."""
        return self._requests.call(f"owner {owner}")

    def file(self, address: str) -> AbstractAsyncContextManager[None]:
        return self._files.call(address)

    @asynccontextmanager
    async def socket(self, address: str) -> AsyncIterator[None]:
        """Admit a WebSocket. These are counted apart, so that they do not keep pages waiting."""
        async with self._requests.call(f"socket {address}"):
            await self._queue()
            yield

    async def _queue(self) -> None:
        if self._queued >= MOST_QUEUED:
            raise Unavailable("the site is busy; try again shortly")
        self._queued += 1
        try:
            async with self._first:
                await self._everyone.wait()
                self._everyone.spend()
        finally:
            self._queued -= 1
