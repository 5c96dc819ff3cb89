"""What the live tables' and the visitors' WebSockets share."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any

from starlette.routing import WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect, WebSocketState

from sixgun_server.errors import NotNow, Unavailable
from sixgun_server.logging_setup import refusal_for
from sixgun_server.web.http import address
from sixgun_server.web.limiter import SiteLimiter
from sixgun_server.web.rendering import compact

PONG = compact({"pong": True})
"""Tells a page that its connection is alive, since it cannot see a WebSocket's own pings."""


class Displaced(NotNow):
    """A later connection has taken this one's seat. The page may take it back."""


def socket_route(
    path: str, serve: Callable[[WebSocket], Awaitable[None]], limiter: SiteLimiter
) -> WebSocketRoute:
    """Route a WebSocket. An error is its last message, as a page cannot read a status."""

    async def endpoint(socket: WebSocket) -> None:
        # Any site may open a socket to any other, and could take seats through its readers.
        origin = socket.headers.get("origin")
        if origin is not None and origin.partition("://")[2] != socket.headers.get("host"):
            await socket.close()
            return
        await socket.accept()
        with suppress(WebSocketDisconnect):
            try:
                async with limiter.socket(address(socket)):
                    await serve(socket)
            except WebSocketDisconnect:
                raise
            except Exception as error:
                refusal = refusal_for(error)
                message = {"error": str(refusal), "retry": isinstance(refusal, Unavailable)}
                if isinstance(refusal, Displaced):
                    message["displaced"] = True
                if _is_open(socket):
                    await socket.send_text(compact(message))
            if _is_open(socket):
                await socket.close()

    return WebSocketRoute(path, endpoint)


async def hung_up(socket: WebSocket) -> None:
    """Return when the page closes the socket, or sends anything on it."""
    await socket.receive()


async def race(*works: Coroutine[Any, Any, None]) -> None:
    """Run until the first of them returns or raises."""
    tasks = [asyncio.create_task(work) for work in works]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    for task in done:
        task.result()


def _is_open(socket: WebSocket) -> bool:
    return socket.client_state == socket.application_state == WebSocketState.CONNECTED
