"""Keeps the bots that this worker has unpacked and built, so that each is prepared once."""

import asyncio
import fcntl
import os
import shutil
import tempfile
import threading
from collections import OrderedDict
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from sixgun.client import WorkerClient
from sixgun.sandbox.environment import Environment
from sixgun.sandbox.prepared import PreparedBot, prepare
from sixgun.v1.worker_service_pb2 import Assignment

MAX_BYTES = 4 << 30
"""Past this, the bots that were used longest ago are removed, unless they are running."""

_PREFIX = "sixgun-worker-"
_BLOCK_BYTES = 4096


@contextmanager
def cache_folder() -> Iterator[Path]:
    """Make a private temporary folder, and remove any that a killed worker left."""
    for lock in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/lock"):
        with suppress(OSError):
            if lock.parent.lstat().st_uid == os.getuid():
                with lock.open() as file:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(lock.parent)
    with (
        tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as folder,
        Path(folder, "new-lock").open("w") as held,
    ):
        fcntl.flock(held, fcntl.LOCK_EX)
        Path(held.name).rename(Path(folder, "lock"))
        yield Path(folder)


@dataclass
class _Entry:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    bot: PreparedBot | None = None
    size: int = 0
    users: int = 0


class BotCache:
    def __init__(self, folder: Path, client: WorkerClient, environment: Environment) -> None:
        self._folder = folder
        self._client = client
        self._environment = environment
        self._entries: OrderedDict[str, _Entry] = OrderedDict()

    @asynccontextmanager
    async def use(self, assignment: Assignment) -> AsyncIterator[PreparedBot]:
        """Yield the assignment's bot, first downloading and building it if need be."""
        key = assignment.archive_sha256
        entry = self._entries.setdefault(key, _Entry())
        self._entries.move_to_end(key)
        entry.users += 1
        try:
            async with entry.lock:
                if entry.bot is None:
                    entry.bot, entry.size = await self._prepare(assignment)
            await self._make_room()
            yield entry.bot
        finally:
            entry.users -= 1
            if entry.bot is None and not entry.users:
                del self._entries[key]

    async def is_intact(self, assignment: Assignment) -> bool:
        """Whether a bot's files are as they were built. If not, its next use builds it again."""
        entry = self._entries.get(assignment.archive_sha256)
        if entry is None or (bot := entry.bot) is None:
            return True
        # A cleaner of temporary files removes those that have not been read lately.
        if await asyncio.to_thread(_size, bot.folder.parent) == entry.size:
            return True
        entry.bot, entry.size = None, 0
        await _remove(bot)
        return False

    async def _prepare(self, assignment: Assignment) -> tuple[PreparedBot, int]:
        cancelled = threading.Event()

        def build() -> tuple[PreparedBot, int]:
            folder = Path(tempfile.mkdtemp(dir=self._folder))
            try:
                bot = prepare(archive, folder, self._environment, assignment.limits, cancelled)
                return bot, _size(folder)
            except BaseException:
                shutil.rmtree(folder, ignore_errors=True)
                raise

        with tempfile.TemporaryFile(dir=self._folder) as archive:
            await self._client.download(assignment, archive)
            building = asyncio.ensure_future(asyncio.to_thread(build))
            try:
                return await asyncio.shield(building)
            except asyncio.CancelledError:
                # The slot is not free until the build's sandbox has gone.
                cancelled.set()
                with suppress(Exception):
                    await _remove((await building)[0])
                raise

    async def _make_room(self) -> None:
        while sum(entry.size for entry in self._entries.values()) > MAX_BYTES:
            idle = next((key for key, entry in self._entries.items() if not entry.users), None)
            if idle is None:
                return
            bot = self._entries.pop(idle).bot
            assert bot is not None
            await _remove(bot)


async def _remove(bot: PreparedBot) -> None:
    await asyncio.to_thread(shutil.rmtree, bot.folder.parent, ignore_errors=True)


def _size(folder: Path) -> int:
    return sum(
        _BLOCK_BYTES + Path(parent, name).lstat().st_size
        for parent, folders, files in os.walk(folder)
        for name in (*folders, *files)
    )
