"""The worker that a server starts on its own machine, for `--slots`."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

import structlog

from sixgun.sandbox.requirements import find_bubblewrap
from sixgun_server.children import keep_running
from sixgun_server.config import Config

log = structlog.get_logger()


async def prepare_local_worker(
    config: Config, stack: AsyncExitStack
) -> Callable[[str, str, str], Coroutine[Any, Any, None]]:
    """Check the sandbox, and return what keeps a worker running, given how to reach the server."""
    find_bubblewrap()
    # These import only on Linux.
    from sixgun_server.worker.cache import cache_folder
    from sixgun_server.worker.process import WorkerSettings, check_sandbox

    cache = stack.enter_context(cache_folder())
    hidden = [cache, config.data, *([config.tls.key] if config.tls else [])]
    if config.database and config.database.startswith("sqlite:///"):
        file = config.database.removeprefix("sqlite:///")
        hidden += [Path(file + suffix) for suffix in ("", "-wal", "-shm")]
    environment, runtime = await asyncio.to_thread(check_sandbox, config.sandbox.runtime, hidden)

    async def run_worker(server: str, token: str, socket: str) -> None:
        await keep_running(
            "sixgun_server.worker.process:run_as_child",
            WorkerSettings(
                server, token, config.slots, cache, environment, runtime, seat_socket=socket
            ),
            on_exit=lambda status: log.error("the worker stopped", status=status),
        )

    return run_worker
