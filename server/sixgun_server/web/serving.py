"""The HTTP server, on the node's own event loop."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import TYPE_CHECKING

import uvicorn

from sixgun_server.web.app import create_app

if TYPE_CHECKING:
    from sixgun_server.node import Node


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The node decides when to stop."""
        yield


@asynccontextmanager
async def serving_http(node: "Node", listener: socket.socket) -> AsyncIterator[None]:
    tls = node.config.tls
    server = _Server(
        uvicorn.Config(
            create_app(node),
            lifespan="off",
            log_config=None,
            log_level="critical",
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=1,
            ssl_certfile=tls.certificate if tls else None,
            ssl_keyfile=tls.key if tls else None,
        )
    )
    serving = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
        await serving
