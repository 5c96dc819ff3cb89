"""A folder of shards, each named for the run of a ladder's matches that it holds."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from sixgun.support.files import whole_file
from sixgun.v1.match_service_pb2 import PackedLog

_SHARD_BYTES = 32 << 20
_TRAILER_BYTES = 8
"""A gzip member ends with the CRC and the length of what it holds."""


@dataclass(frozen=True, slots=True)
class Shard:
    """A `.sglog.gz` file with the logs numbered `first` to `last`."""

    path: Path
    first: int
    last: int

    @property
    def logs(self) -> int:
        return self.last - self.first + 1


def held_shards(folder: Path, ladder: str) -> list[Shard]:
    # Nine digits or more, so that the ladder `duel` does not take the shards of `duel-2`.
    name = re.compile(rf"{re.escape(quote(ladder, safe=''))}-(\d{{9,}})-(\d{{9,}})\.sglog\.gz")
    found = ((path, name.fullmatch(path.name)) for path in folder.glob("*.sglog.gz"))
    shards = [Shard(path, int(run[1]), int(run[2])) for path, run in found if run]
    return sorted(shards, key=lambda shard: shard.first)


def gaps(held: Iterable[Shard], after: int) -> Iterator[tuple[int, int | None]]:
    """Yield each missing run, as the number before it and its last. The final run has no end."""
    for shard in held:
        if shard.first > after + 1:
            yield after, shard.first - 1
        after = max(after, shard.last)
    yield after, None


def ends_with(shard: Shard, log: PackedLog) -> bool:
    with shard.path.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TRAILER_BYTES))
        return file.read() == log.gzip[-_TRAILER_BYTES:]


def write_shards(
    folder: Path, ladder: str, logs: Iterable[PackedLog], most: int
) -> Iterator[Shard]:
    def write(run: list[PackedLog]) -> Shard:
        first, last = run[0].number, run[-1].number
        path = folder / f"{quote(ladder, safe='')}-{first:09}-{last:09}.sglog.gz"
        folder.mkdir(parents=True, exist_ok=True)
        with whole_file(path) as file:
            file.writelines(log.gzip for log in run)
        return Shard(path, first, last)

    run: list[PackedLog] = []
    size = 0
    for log in logs:
        run.append(log)
        size += len(log.gzip)
        if len(run) >= most or size >= _SHARD_BYTES:
            yield write(run)
            run, size = [], 0
    if run:
        yield write(run)
