"""What runs on a Dask worker: it unpacks and builds the bots, and plays a batch."""

import hashlib
import io
import shutil
import threading
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from importlib.resources import files
from pathlib import Path

from distributed import get_worker

from sixgun import games
from sixgun.errors import BadSetup
from sixgun.lab._arena.schedule import Batch, Schedule, Timing
from sixgun.lab._local.play import Played
from sixgun.lab._local.processes import ProcessPool
from sixgun.runtime.archive import unpack
from sixgun.runtime.project import Project, find_project
from sixgun.sandbox.launcher import built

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
    schedule: Schedule,
    batch: Batch,
    archives: Mapping[str, bytes],
    callers_digest: str,
    callers_game: str,
) -> tuple[list[Played], Timing]:
    """Return the matches and their timing. `archives` is by the bots' names.

    `callers_game` is the fingerprint of the caller's plug-in.
    """
    worker = get_worker()
    if callers_digest != source_digest():
        raise BadSetup(f"the Dask worker {worker.address} has another Sixgun: install the same one")
    try:
        installed = games.fingerprint(games.get(schedule.game))
    except games.UnknownGame:
        installed = "no such game"
    if installed != callers_game:
        raise BadSetup(
            f"the Dask worker {worker.address} has {installed}, and you have {callers_game}: "
            "install the same plug-in, and restart the worker"
        )
    folder = Path(worker.local_directory, "sixgun-bots")
    bots = [
        _installed(bot, archives[bot.name], folder)
        if isinstance(bot, Project) and not bot.bundled
        else bot
        for bot in schedule.bots
    ]
    with ProcessPool() as pool:
        played = list(batch.play(replace(schedule, bots=bots), pool, timing := Timing()))
    return played, timing


def _installed(bot: Project, archive: bytes, parent: Path) -> Project:
    folder = parent / hashlib.sha256(archive).hexdigest()
    with _unpacking:
        if not folder.exists():
            partial = parent / "partial"
            shutil.rmtree(partial, ignore_errors=True)
            unpack(io.BytesIO(archive), partial)
            partial.rename(folder)
        return _built(folder, bot.name, bot.untrusted)


@cache
def _built(folder: Path, name: str, untrusted: bool) -> Project:
    # Any unpacked archive looks like a download, even the caller's own bot.
    return built(replace(find_project(str(folder)), name=name, untrusted=untrusted))
