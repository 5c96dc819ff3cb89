"""The worker that a server starts on its own machine, for `--slots`."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

import structlog

from sixgun.sandbox.requirements import find_bubblewrap
from sixgun_server.children import Child
from sixgun_server.config import Config

log = structlog.get_logger()

_POLL_S = 0.5
_RESTART_S = 2.0


async def prepare_local_worker(
    config: Config, stack: AsyncExitStack
) -> Callable[[str, str], Coroutine[Any, Any, None]]:
    """Check the sandbox, and return what keeps a worker running, given an address and a token."""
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

    async def keep_running(server: str, token: str) -> None:
        settings = WorkerSettings(server, token, config.slots, cache, environment, runtime)
        while True:
            with Child("sixgun_server.worker.process:run_as_child", settings) as child:
                while (status := child.process.poll()) is None:
                    await asyncio.sleep(_POLL_S)
            log.error("the worker stopped", status=status)
            await asyncio.sleep(_RESTART_S)

    return keep_running
