"""What gRPC and the disk cost with none of Sixgun's work."""

import asyncio
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from time import perf_counter
from typing import Any

import grpc

from sixgun_server.children import Child, Parent
from sixgun_server.loops import new_event_loop

MESSAGE_BYTES = 300
_WARM_UP_TRIPS = 20


@contextmanager
def echo_server() -> Iterator[str]:
    """Run a gRPC echo server in a child process, and yield its address."""
    with Child(f"{__name__}:_serve_echo") as server:
        yield f"127.0.0.1:{server.report()}"


async def round_trips(address: str, streams: int, seconds: float) -> tuple[list[float], float]:
    """Return each round trip's time, and the total. A stream makes one trip at a time."""
    message, trips = os.urandom(MESSAGE_BYTES), list[float]()

    async def trip(call: Any) -> float:
        began = perf_counter()
        await call.write(message)
        await call.read()
        return perf_counter() - began

    async def keep_going(call: Any, until: float) -> None:
        while perf_counter() < until or not trips:
            trips.append(await trip(call))

    async with grpc.aio.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
        echo: Any = channel.stream_stream("/bench/Echo")
        calls = [echo() for _ in range(streams)]
        for _ in range(_WARM_UP_TRIPS):
            await asyncio.gather(*map(trip, calls))
        began = perf_counter()
        await asyncio.gather(*(keep_going(call, began + seconds) for call in calls))
        return trips, perf_counter() - began


def commits(folder: Path, seconds: float) -> list[float]:
    """Time many one-row commits that are as durable as the journal's."""
    row, times = (os.urandom(MESSAGE_BYTES),), list[float]()
    with closing(sqlite3.connect(folder / "floor.db", isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode=WAL")
        database.execute("PRAGMA synchronous=FULL")
        database.execute("CREATE TABLE appended (data BLOB)")
        until = perf_counter() + seconds
        while (began := perf_counter()) < until or not times:
            database.execute("INSERT INTO appended VALUES (?)", row)
            times.append(perf_counter() - began)
    return times


def _serve_echo(parent: Parent) -> None:
    async def echo(_: Any, context: Any) -> None:
        while isinstance(message := await context.read(), bytes):
            await context.write(message)

    async def serve() -> None:
        server = grpc.aio.server(options=[("grpc.so_reuseport", 0)])
        handlers: Any = {"Echo": grpc.stream_stream_rpc_method_handler(echo)}
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("bench", handlers)])
        port = server.add_insecure_port("127.0.0.1:0")
        await server.start()
        parent.report(port)
        await parent.dismissed()
        await server.stop(None)

    # The real server's kind of event loop, so that it has no head start on the echo.
    with asyncio.Runner(loop_factory=new_event_loop) as runner:
        runner.run(serve())
