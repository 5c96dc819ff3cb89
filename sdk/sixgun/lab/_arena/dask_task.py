"""What runs on a Dask worker: it unpacks and builds the bots, and plays a batch."""

import hashlib
import io
import shutil
import threading
import time
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from importlib.resources import files
from pathlib import Path

from distributed import get_worker

from sixgun.errors import BadSetup
from sixgun.lab._arena.schedule import Batch
from sixgun.lab._local.play import Played
from sixgun.lab._local.processes import ProcessPool
from sixgun.runtime.archive import unpack
from sixgun.runtime.build import build
from sixgun.runtime.project import Project, find_project

_unpacking = threading.Lock()


@cache
def source_digest() -> str:
    """Identify this install's rules and bundled bots, which a version number does not."""
    digest = hashlib.sha256()
    for package in ("sixgun", "sixgun_bots"):
        for file in sorted(Path(str(files(package))).rglob("*.py"), key=Path.as_posix):
            digest.update(file.read_text(encoding="utf-8").encode())
    return digest.hexdigest()


def play_batch(
    batch: Batch, archives: Mapping[str, bytes], callers_digest: str
) -> tuple[list[Played], float]:
    """Return the matches, and the seconds that they took. `archives` is by the bots' names."""
    worker = get_worker()
    if callers_digest != source_digest():
        raise BadSetup(f"the Dask worker {worker.address} has another Sixgun: install the same one")
    folder = Path(worker.local_directory, "sixgun-bots")
    bots = [
        _installed(bot.name, archives[bot.name], folder)
        if isinstance(bot, Project) and not bot.bundled
        else bot
        for bot in batch.schedule.bots
    ]
    began = time.monotonic()
    with ProcessPool() as pool:
        played = list(Batch(replace(batch.schedule, bots=bots), batch.numbers).play(pool))
    return played, time.monotonic() - began


def _installed(name: str, archive: bytes, parent: Path) -> Project:
    folder = parent / hashlib.sha256(archive).hexdigest()
    with _unpacking:
        if not folder.exists():
            partial = parent / "partial"
            shutil.rmtree(partial, ignore_errors=True)
            unpack(io.BytesIO(archive), partial)
            partial.rename(folder)
        project = replace(find_project(str(folder)), name=name)
        build(project)
    return project
