"""Plays batches on an existing Dask cluster."""

import io
import sys
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import CancelledError
from functools import partial
from typing import Any

from sixgun import games
from sixgun.errors import BadSetup, MissingExtra, SixgunError
from sixgun.lab._arena.legs import Finished, Legs, Seen
from sixgun.lab._arena.schedule import Batch, Schedule
from sixgun.lab._local.bots import is_callers, name_of
from sixgun.runtime.archive import pack
from sixgun.runtime.project import Project
from sixgun.sandbox.packing import contents_of

try:
    from distributed import Client, KilledWorker
except ImportError as error:
    raise MissingExtra("playing on a Dask cluster", "dask") from error

from sixgun.lab._arena.dask_task import play_batch, source_digest

_CONNECT_S = 10
_TASK_S = 10.0
"""Each task starts its bots anew, so tasks grow until they take about this long."""
_MOST_MATCHES = 2000


def play_on_cluster(address: str, legs: Legs) -> Generator[Finished, None, None]:
    """Dask plays a lost worker's tasks again elsewhere."""
    archives = _pack_bots(legs.schedules)
    try:
        client = Client(address, timeout=_CONNECT_S, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise BadSetup(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        try:
            _check_workers(client, address)
            yield from _results(client, legs, archives)
        except KilledWorker as error:
            raise SixgunError(f"Dask's workers kept dying on the same matches: {error}") from None
        except (CancelledError, OSError) as error:
            raise SixgunError(f"the Dask cluster at {address} failed: {error}") from None


def _pack_bots(schedules: Sequence[Schedule]) -> dict[str, bytes]:
    archives: dict[str, bytes] = {}
    for schedule in schedules:
        for bot in schedule.bots:
            if is_callers(bot):
                raise BadSetup(
                    f"a cluster is sent a bot's files: give 'file.py:Class' for {name_of(bot)}"
                )
            if isinstance(bot, Project) and not bot.bundled and bot.name not in archives:
                pack(contents_of(bot, games.get(schedule.game)), packed := io.BytesIO())
                archives[bot.name] = packed.getvalue()
    return archives


def _check_workers(client: Any, address: str) -> None:
    if not client.nthreads():
        print(f"Waiting for a worker to join {address}", file=sys.stderr)
        client.wait_for_workers(1)
    # A task that a worker cannot import would fail with no word of why.
    found = client.run(lambda: __import__("sixgun").__name__, on_error="return")
    if lacking := [name for name, got in found.items() if isinstance(got, ImportError)]:
        raise BadSetup(f"install Sixgun with its 'dask' extra on the Dask worker {lacking[0]}")


def _results(
    client: Any, legs: Legs, archives: dict[str, bytes]
) -> Generator[Finished, None, None]:
    # As tasks' results, archives are sent once to each worker, and outlive the loss of any.
    shipped = {name: client.submit(bytes, archive) for name, archive in archives.items()}
    plug_in = games.fingerprint(games.get(legs.schedules[0].game))
    tasks: deque[tuple[Batch, Any]] = deque()
    while legs.left or tasks:
        room = 2 * max(1, sum(client.nthreads().values()))
        while legs.left and len(tasks) < room:
            most = max(4, min(legs.fitting(_TASK_S, 8), 2 * legs.left // room, _MOST_MATCHES))
            # A task is part of one leg, and starts its own bots: so they have seen nothing.
            batch = legs.take(seen := Seen(), most)
            seen.ended = True
            assert batch
            schedule = legs.schedules[batch.source]
            own = {name: shipped[name] for name in map(name_of, schedule.bots) if name in shipped}
            # Dask would take a tuple apart, so the batch goes inside the function.
            task = partial(
                play_batch, schedule, batch, callers_digest=source_digest(), callers_game=plug_in
            )
            tasks.append((batch, client.submit(task, own, pure=False)))
        batch, future = tasks.popleft()
        results, timing = future.result()
        legs.timed(timing)
        for number, played in zip(batch.numbers, results, strict=True):
            yield Finished(batch.source, number, played)
