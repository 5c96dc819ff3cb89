"""Runs a worker as the whole of a process."""

import asyncio
import logging
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from pathlib import Path

import structlog

from sixgun import games
from sixgun.client import WorkerClient
from sixgun.sandbox.commands import describe_runtime
from sixgun.sandbox.environment import Environment, find_environment
from sixgun.v1.worker_service_pb2 import PollRequest, SandboxRuntime
from sixgun_server.children import Parent
from sixgun_server.logging_setup import configure_logging
from sixgun_server.loops import new_event_loop
from sixgun_server.worker.cache import BotCache
from sixgun_server.worker.machine import Machine
from sixgun_server.worker.worker import Worker

DRAIN_S = 20.0
"""How long running matches have to finish after SIGTERM, before they are handed back."""

log = structlog.get_logger()


@dataclass(frozen=True)
class WorkerSettings:
    server: str | None
    token: str = field(repr=False)
    slots: int
    cache: Path
    environment: Environment
    runtime: SandboxRuntime
    name: str = field(default_factory=socket.gethostname)
    ca: Path | None = None
    seat_socket: str = ""
    """Where the server that runs this worker takes its play streams, if one does."""


def check_sandbox(runtime: Path | None, hidden: list[Path]) -> tuple[Environment, SandboxRuntime]:
    """Gather the runtime and try it in a sandbox. Raises SandboxUnavailable."""
    environment = find_environment(runtime, hidden)
    return environment, describe_runtime(environment)


def _plug_ins() -> dict[str, str]:
    found = {}
    for name in games.NAMES:
        with suppress(games.UnknownGame):
            found[name] = games.fingerprint(games.get(name))
    return {name: version for name, version in found.items() if version}


async def work(settings: WorkerSettings, draining: asyncio.Event, stopping: asyncio.Event) -> None:
    def trouble(cause: str) -> None:
        log.warning("cannot reach the server; trying again", cause=cause)

    client = WorkerClient(settings.server, settings.ca, settings.token, trouble)
    async with aclosing(client):
        cache = BotCache(settings.cache, client, settings.environment)
        offer = PollRequest(
            name=settings.name, slots=settings.slots, runtime=settings.runtime, games=_plug_ins()
        )
        log.info("offering slots", server=str(client.endpoint), slots=settings.slots)
        await Worker(
            client,
            cache,
            Machine(settings.environment, settings.cache),
            offer,
            settings.seat_socket,
        ).run(draining, stopping)


def run_worker(settings: WorkerSettings) -> None:
    """Work until SIGTERM or Ctrl-C. A second one does not wait for running matches."""

    async def main() -> None:
        loop, draining, stopping = asyncio.get_running_loop(), asyncio.Event(), asyncio.Event()
        # A build holds its thread, and a sandbox dies with the thread that started it. The threads
        # of a pool last as long as the pool.
        loop.set_default_executor(ThreadPoolExecutor(2 * settings.slots + 2))

        def interrupted() -> None:
            if draining.is_set():
                stopping.set()
            else:
                log.info("finishing the running matches", seconds=DRAIN_S)
                draining.set()
                loop.call_later(DRAIN_S, stopping.set)

        for number in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(number, interrupted)
        await work(settings, draining, stopping)

    with asyncio.Runner(loop_factory=new_event_loop) as runner:
        runner.run(main())
    log.info("stopped")


def run_as_child(_: Parent, settings: WorkerSettings) -> None:
    configure_logging(logging.WARNING)
    run_worker(settings)
