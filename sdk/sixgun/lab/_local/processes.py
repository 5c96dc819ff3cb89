"""Keeps bots' processes from one local match to the next, but never for a deal they have met."""

import atexit
import os
import sys
import threading
from collections.abc import Hashable
from dataclasses import dataclass, field
from pathlib import Path
from weakref import WeakSet

from sixgun.errors import BadBot
from sixgun.games import AnyGame
from sixgun.runtime.contents import file_digest, imported_digests
from sixgun.runtime.files import Stamp, expand_declared, list_bot, list_files, stamps
from sixgun.runtime.process import BotProcess, close_all
from sixgun.runtime.project import Project
from sixgun.sandbox.launcher import built, start_bot

PROGRAM_LOAD_S = 20.0
"""How long a program has to say that it is ready, unless it may hang for longer."""

_MAX_IDLE = 8
_pools: "WeakSet[ProcessPool]" = WeakSet()


@dataclass(eq=False)
class Kept:
    process: BotProcess
    project: Project
    key: Hashable = None
    stamps: dict[Path, Stamp | None] = field(default_factory=dict)
    deals: set[int] = field(default_factory=set)


class ProcessPool:
    """Lends each seat a process of its own. It is for one run, whose bots are already built."""

    def __init__(self, *, interactive: bool = False) -> None:
        self._interactive = interactive
        self._idle: list[Kept] = []
        """The one that has waited longest is first."""
        self._lent: set[Kept] = set()
        self._lock = threading.Lock()
        _pools.add(self)

    def __enter__(self) -> "ProcessPool":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def take(self, project: Project, game: AnyGame, deal: int | None = None) -> Kept:
        """Lend an idle process, or start one. Call `wait_ready` next, and at last `give_back`.

        A bot may remember whatever it sees, so a process that has met the deal is replaced.
        """
        key = self._key(project, game)
        while (kept := self._take_idle(key)) and (deal in kept.deals or not self._is_current(kept)):
            self.discard(kept)
        if kept is None:
            ready_to_run = self._built(project)
            before = self._prepare(project)
            sys.stdout.flush()  # A bot's prints must come after ours.
            process = start_bot(ready_to_run, game, local=True, interactive=self._interactive)
            kept = Kept(process, project, key, before)
            self._lent.add(kept)
        if deal is not None:
            kept.deals.add(deal)
        return kept

    def wait_ready(self, kept: Kept, hang_after: float | None, limit: float | None) -> list[str]:
        """Wait for a new process to load, and return its warnings. `limit` is for Python bots."""
        process = kept.process
        if process.ready is not None:
            return []
        if process.project.is_program:
            limit = PROGRAM_LOAD_S
        try:
            ready = process.wait_ready(limit and max(limit, hang_after or 0))
        except BadBot:
            process.close(busy=True)
            raise
        self._loaded(kept)
        return list(ready.warnings)

    def give_back(self, kept: Kept) -> None:
        with self._lock:
            self._lent.discard(kept)
            self._idle.append(kept)
            oldest = self._idle.pop(0) if len(self._idle) > _MAX_IDLE else None
        if oldest:
            oldest.process.close()

    def discard(self, *taken: Kept) -> None:
        close_all([kept.process for kept in taken])
        self._lent.difference_update(taken)

    def close(self) -> None:
        """End every process. The pool can still start new ones."""
        with self._lock:
            self._lent.update(self._idle)
            self._idle.clear()
        self.discard(*self._lent)

    def _take_idle(self, key: Hashable) -> Kept | None:
        with self._lock:
            for kept in self._idle:
                if kept.key == key:
                    self._idle.remove(kept)
                    self._lent.add(kept)
                    return kept
        return None

    def _key(self, project: Project, game: AnyGame) -> Hashable:
        return project.name, game.name

    def _is_current(self, kept: Kept) -> bool:
        return kept.process.is_running

    def _built(self, project: Project) -> Project:
        return project

    def _prepare(self, project: Project) -> dict[Path, Stamp | None]:
        return {}

    def _loaded(self, kept: Kept) -> None:
        pass


class LastingPool(ProcessPool):
    """A pool that outlasts edits: it builds a bot, and restarts one whose files have changed."""

    def _key(self, project: Project, game: AnyGame) -> Hashable:
        inherited = Path.cwd(), tuple(os.environ.items())
        return project.name, project.entry, project.folder, project.untrusted, game.name, inherited

    def _is_current(self, kept: Kept) -> bool:
        return kept.process.is_running and kept.stamps == stamps(_watched(kept))

    def _built(self, project: Project) -> Project:
        return built(project)

    def _prepare(self, project: Project) -> dict[Path, Stamp | None]:
        return stamps(_folder_files(project))

    def _loaded(self, kept: Kept) -> None:
        assert kept.process.ready is not None
        kept.stamps = stamps(_watched(kept)) | kept.stamps
        for path, digest in imported_digests(kept.process.ready.python).items():
            if path in kept.stamps and path.is_file() and file_digest(path) != digest:
                kept.stamps[path] = None  # It was edited while the bot was loading.


def _folder_files(project: Project) -> list[Path]:
    if not (folder := project.folder):
        return []
    names = list_bot(folder, project.toml).files if project.toml else list_files(folder)
    return [folder / name for name in names]


def _watched(kept: Kept) -> list[Path]:
    if kept.project.untrusted:
        return _folder_files(kept.project)  # What it reports is its own word, on its own paths.
    assert kept.process.ready is not None
    loaded = kept.process.ready.python
    listed, matched, _ = expand_declared(Path(loaded.source).parent, loaded.files)
    return [*_folder_files(kept.project), *imported_digests(loaded), *listed, *matched]


def _after_fork() -> None:
    """Another thread may have held a lock. The parent's processes no longer count as running."""
    for pool in _pools:
        pool._lock = threading.Lock()


SHARED_POOL = LastingPool(interactive=True)
"""The pool of `lab.play` and of replays, which lasts as long as this process."""

atexit.register(SHARED_POOL.close)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_after_fork)
