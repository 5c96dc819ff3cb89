"""Keeps bots' processes from one local match to the next."""

import atexit
import os
import sys
import threading
from collections.abc import Hashable
from dataclasses import dataclass, field
from pathlib import Path

from sixgun.errors import BadBot
from sixgun.games import AnyGame
from sixgun.runtime.build import build
from sixgun.runtime.contents import file_digest, imported_digests
from sixgun.runtime.files import Stamp, expand_declared, source_files, stamps
from sixgun.runtime.process import BotProcess, close_all
from sixgun.runtime.project import Project

PROGRAM_LOAD_S = 20.0
"""How long a program has to say that it is ready, unless it may hang for longer."""

_MAX_IDLE = 8


@dataclass(eq=False)
class Kept:
    process: BotProcess
    key: Hashable
    stamps: dict[Path, Stamp | None] = field(default_factory=dict)


class ProcessPool:
    """Lends each seat a process of its own. It is for one run, whose bots are already built."""

    def __init__(self, *, interactive: bool = False) -> None:
        self.interactive = interactive
        self._idle: list[Kept] = []
        """The one that has waited longest is first."""
        self._lent: set[Kept] = set()
        self._lock = threading.Lock()

    def __enter__(self) -> "ProcessPool":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def take(self, project: Project, game: AnyGame) -> Kept:
        """Lend an idle process, or start one. Call `wait_ready` next, and at last `give_back`."""
        key = self._key(project, game)
        while (kept := self._take_idle(key)) and not self._is_current(kept):
            self.discard(kept)
        if kept is None:
            before = self._prepare(project)
            # A bot's prints must come after ours.
            sys.stdout.flush()
            process = BotProcess(project, game, local=True, interactive=self.interactive)
            kept = Kept(process, key, before)
            self._lent.add(kept)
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
        except KeyboardInterrupt as interrupt:
            if self.interactive and (stack := process.interrupt()):
                interrupt.add_note(stack)
            raise
        self._loaded(kept)
        return list(ready.warnings)

    def give_back(self, kept: Kept) -> None:
        with self._lock:
            self._lent.remove(kept)
            self._idle.append(kept)
            oldest = self._idle.pop(0) if len(self._idle) > _MAX_IDLE else None
        if oldest:
            oldest.process.close()

    def discard(self, *taken: Kept) -> None:
        close_all([kept.process for kept in taken])
        self._lent.difference_update(taken)

    def close(self) -> None:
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

    def _prepare(self, project: Project) -> dict[Path, Stamp | None]:
        return {}

    def _loaded(self, kept: Kept) -> None:
        pass


class LastingPool(ProcessPool):
    """A pool that outlasts edits: it builds a bot, and restarts one whose files have changed."""

    def _key(self, project: Project, game: AnyGame) -> Hashable:
        inherited = Path.cwd(), tuple(os.environ.items())
        return project.name, project.entry, project.folder, game.name, inherited

    def _is_current(self, kept: Kept) -> bool:
        return kept.process.is_running and kept.stamps == stamps(_watched(kept.process))

    def _prepare(self, project: Project) -> dict[Path, Stamp | None]:
        build(project)
        return stamps(_folder_files(project))

    def _loaded(self, kept: Kept) -> None:
        assert kept.process.ready is not None
        kept.stamps = stamps(_watched(kept.process)) | kept.stamps
        for path, digest in imported_digests(kept.process.ready.python).items():
            if path.is_file() and file_digest(path) != digest:
                kept.stamps[path] = None  # It was edited while the bot was loading.

    def disown(self) -> None:
        """In a forked child: leave the parent's processes to the parent."""
        for kept in *self._idle, *self._lent:
            kept.process.disown()
        self._idle, self._lent, self._lock = [], set(), threading.Lock()


def _folder_files(project: Project) -> list[Path]:
    if not (project.folder and project.toml):
        return []
    return [project.folder / name for name in source_files(project.folder, project.toml.exclude)]


def _watched(process: BotProcess) -> list[Path]:
    assert process.ready is not None
    loaded = process.ready.python
    listed, matched, _ = expand_declared(Path(loaded.source).parent, loaded.files)
    return [*_folder_files(process.project), *imported_digests(loaded), *listed, *matched]


SHARED_POOL = LastingPool(interactive=True)
"""The pool of `lab.play` and of replays, which lasts as long as this process."""

atexit.register(SHARED_POOL.close)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=SHARED_POOL.disown)
