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
from sixgun.lab._arena.schedule import Batch
from sixgun.lab._local.bots import is_callers, name_of
from sixgun.lab._local.play import Played
from sixgun.runtime.archive import contents_of, pack
from sixgun.runtime.project import Project

try:
    from distributed import Client, KilledWorker
except ImportError as error:
    raise MissingExtra("playing on a Dask cluster", "dask") from error

from sixgun.lab._arena.dask_task import play_batch, source_digest

_CONNECT_S = 10
_TASK_S = 10.0
"""Each task starts its bots anew, so tasks grow until they take about this long."""
_MOST_MATCHES = 2000


def play_on_cluster(address: str, batches: Sequence[Batch]) -> Generator[Played, None, None]:
    """Yield the matches in order. Dask plays a lost worker's tasks again elsewhere."""
    archives = _pack_bots(batches)
    try:
        client = Client(address, timeout=_CONNECT_S, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise BadSetup(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        try:
            _check_workers(client, address)
            yield from _results(client, deque(batches), archives)
        except KilledWorker as error:
            raise SixgunError(f"Dask's workers kept dying on the same matches: {error}") from None
        except (CancelledError, OSError) as error:
            raise SixgunError(f"the Dask cluster at {address} failed: {error}") from None


def _pack_bots(batches: Sequence[Batch]) -> dict[str, bytes]:
    archives: dict[str, bytes] = {}
    for schedule, _ in batches:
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
    client: Any, waiting: deque[Batch], archives: dict[str, bytes]
) -> Generator[Played, None, None]:
    # As tasks' results, archives are sent once to each worker, and outlive the loss of any.
    shipped = {name: client.submit(bytes, archive) for name, archive in archives.items()}
    left = sum(len(batch.numbers) for batch in waiting)
    tasks: deque[Any] = deque()
    size = 4
    while waiting or tasks:
        room = 2 * max(1, sum(client.nthreads().values()))
        while waiting and len(tasks) < room:
            schedule, numbers = waiting.popleft()
            taken = numbers[: max(4, min(size, 2 * left // room))]
            if rest := numbers[len(taken) :]:
                waiting.appendleft(Batch(schedule, rest))
            left -= len(taken)
            own = {name: shipped[name] for name in map(name_of, schedule.bots) if name in shipped}
            # Dask would take a tuple apart, so the batch goes inside the function.
            task = partial(play_batch, Batch(schedule, taken), callers_digest=source_digest())
            tasks.append(client.submit(task, own, pure=False))
        played, seconds = tasks.popleft().result()
        fitting = int(_TASK_S * len(played) / max(seconds, 1e-6))
        size = min(fitting, 8 * len(played), _MOST_MATCHES)
        yield from played
