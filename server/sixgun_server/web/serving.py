"""The HTTP server, on the node's own event loop."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn

from sixgun_server.config import Config
from sixgun_server.web.app import App

_SOCKET_MESSAGE_BYTES = 1024


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leave signals to the node, which decides when to stop."""
        yield


@asynccontextmanager
async def serving_http(app: App, config: Config, listener: socket.socket) -> AsyncIterator[None]:
    tls = config.tls
    server = _Server(
        uvicorn.Config(
            app,
            ws="websockets-sansio",
            ws_max_size=_SOCKET_MESSAGE_BYTES,
            # Compressing a push again for each spectator would be work for the event loop.
            ws_per_message_deflate=False,
            lifespan="off",
            log_config=None,
            log_level="critical",
            access_log=False,
            server_header=False,
            # With None, uvicorn trusts FORWARDED_ALLOW_IPS, or else loopback.
            forwarded_allow_ips=list(map(str, config.trusted_proxies)) or None,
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
        await app.close()
