"""Running a node as the whole of a process."""

import asyncio
import gc
import signal
import sys
from collections.abc import Awaitable, Callable
from typing import TypeVar

from sixgun.errors import SixgunError
from sixgun_server.app.node import Node
from sixgun_server.config import Config
from sixgun_server.hosting.resources import Exhibition
from sixgun_server.job_process import prepare_for_job_processes
from sixgun_server.loops import new_event_loop

T = TypeVar("T")


def run_node(
    config: Config, main: Callable[[Node], Awaitable[T]], exhibition: Exhibition | None = None
) -> T:
    """Run `main` beside a node. SIGTERM and Ctrl-C set `node.stopping`."""

    async def run() -> T:
        node, loop = Node(config, exhibition), asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(node.stopping.set))
        async with node:
            outcome = await main(node)
        if node.failed:
            raise SixgunError("the server stopped after an error of its own; its log says where")
        return outcome

    prepare_for_job_processes()
    # A commit waits for the GIL after each statement, and by default for 5 ms each time.
    sys.setswitchinterval(0.0005)
    # Even the smallest collection visits the open turn of every live match, which stops play, and
    # finds nothing, since play leaves no cycles. So wait for growth that play's ebb and flow cannot
    # account for. What the imports made is here to stay.
    gc.set_threshold(100_000, 5, 5)
    gc.freeze()
    with asyncio.Runner(loop_factory=new_event_loop) as runner:
        return runner.run(run())
