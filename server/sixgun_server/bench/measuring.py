"""One run of the benchmark. docs/performance.md gives the method."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import urlsplit

from prometheus_client.parser import text_string_to_metric_families

from sixgun import games
from sixgun.errors import SixgunError
from sixgun_server import testing
from sixgun_server.bench import bots, floors
from sixgun_server.children import Child

MATCHES_AT_ONCE = 256
ECHO_STREAMS = 16
SECONDS = 15.0
"""The time spent measuring, which the parts share. Starting the processes comes on top."""

DECISIONS = "sixgun_thinking_seconds_count"

_LONG_MATCHES = dict.fromkeys(games.get(bots.GAME).length_options, 10)
_LADDER = {"game": bots.GAME, "options": _LONG_MATCHES, "house_bots": [], "matches_per_hour": 0}
_LIMITS = {"live_matches_per_owner": 2 * MATCHES_AT_ONCE, "messages_per_second": 1_000_000}
_PATIENCE_S = 120


@dataclass(frozen=True, slots=True)
class Figures:
    decisions_per_s: float
    echo_per_s: float
    turn_p50_ms: float
    floor_ms: float
    echo_ms: float
    commit_ms: float


def measure(folder: Path, tell: Callable[[str], object]) -> Figures:
    """Run the benchmark, writing only in `folder`."""
    part_s = SECONDS / 16
    tell("Timing gRPC and the disk alone...")
    with floors.echo_server() as address:
        trips, seconds = asyncio.run(floors.round_trips(address, ECHO_STREAMS, 3 * part_s))
        echo_ms = 1000 * median(asyncio.run(floors.round_trips(address, 1, part_s))[0])
    commit_ms = 1000 * median(floors.commits(folder, part_s))
    ladders = {"one": _LADDER, "many": _LADDER}
    with testing.server(data=folder / "data", ladders=ladders, limits=_LIMITS) as server:
        tokens = [server.add_bot(name) for name in ("ann", "bob")]
        tell("Playing one match at a time...")
        with playing(server, "one", tokens, bots.play_timed) as pair:
            time.sleep(2 * part_s)
            turns = bots.latencies([bot.last_report() for bot in pair])
        tell(f"Playing {MATCHES_AT_ONCE} matches at once...")
        with playing(server, "many", tokens, bots.play_many, MATCHES_AT_ONCE) as pair:
            time.sleep(part_s)
            decisions_per_s = _decisions_per_s(server, "many", 8 * part_s)
            for bot in pair:
                bot.last_report()
    return Figures(
        decisions_per_s=round(decisions_per_s, 1),
        echo_per_s=round(len(trips) / seconds, 1),
        turn_p50_ms=round(1000 * median(turns), 4),
        floor_ms=round(echo_ms + commit_ms, 4),
        echo_ms=round(echo_ms, 4),
        commit_ms=round(commit_ms, 4),
    )


@contextmanager
def playing(
    server: testing.Server, ladder: str, tokens: list[str], play: Callable[..., None], *args: Any
) -> Iterator[list[Child]]:
    """Start a process for each token, and wait until the bots have begun to move."""
    function = f"{play.__module__}:{play.__name__}"
    with ExitStack() as stack:
        started = [
            stack.enter_context(Child(function, server.address, ladder, token, *args))
            for token in tokens
        ]
        deadline = time.monotonic() + _PATIENCE_S
        while metric(server, DECISIONS, ladder) < 10:
            if time.monotonic() > deadline:
                raise SixgunError(f"the bots did not begin to play within {_PATIENCE_S} s")
            time.sleep(0.1)
        yield started


def metric(server: testing.Server, name: str, ladder: str | None = None, **labels: str) -> float:
    """Read a series from /metrics, summed over its other labels."""
    with closing(HTTPConnection(urlsplit(server.http_url).netloc, timeout=_PATIENCE_S)) as http:
        http.request("GET", "/metrics")
        page = http.getresponse().read().decode()
    return sum(
        sample.value
        for family in text_string_to_metric_families(page)
        for sample in family.samples
        if sample.name == name and sample.labels.get("ladder") == ladder
        if labels.items() <= sample.labels.items()
    )


def _decisions_per_s(server: testing.Server, ladder: str, seconds: float) -> float:
    """Count answers a second. The time spans both readings, so the rate can only err low."""
    began = time.perf_counter()
    before = metric(server, DECISIONS, ladder)
    time.sleep(seconds)
    rate = (metric(server, DECISIONS, ladder) - before) / (time.perf_counter() - began)
    if metric(server, "sixgun_commit_failures_total"):
        raise SixgunError("the server could not save its moves: is the disk full?")
    if metric(server, "sixgun_timeouts_total", ladder):
        raise SixgunError("some moves timed out, so this machine is too busy to be measured")
    return rate
