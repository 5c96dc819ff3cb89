"""Turns a bot's archive into a folder that is ready to run in a sandbox."""

import shutil
import threading
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from sixgun.errors import BadBot
from sixgun.runtime.archive import unpack
from sixgun.runtime.project import Project, find_project
from sixgun.sandbox.bubblewrap import BOT_FOLDER, clipped
from sixgun.sandbox.commands import build
from sixgun.sandbox.environment import Environment
from sixgun.sandbox.errors import BuildFailed
from sixgun.v1.worker_service_pb2 import SandboxLimits, SandboxOutcome


@dataclass(frozen=True)
class PreparedBot:
    folder: Path
    """Where its files are on this machine. A build may have left links there: never read it."""
    project: Project
    """With the paths that it has inside the sandbox."""
    version: str


def prepare(
    archive: IO[bytes],
    folder: Path,
    environment: Environment,
    limits: SandboxLimits,
    cancelled: threading.Event | None = None,
) -> PreparedBot:
    """Unpack and build a bot under `folder`, running none of it unsandboxed. Raises BuildFailed."""
    source, built = folder.resolve() / "source", folder.resolve() / "built"
    try:
        version = unpack(archive, source).version()
        project = _as_seen_inside(find_project(f"{source}/"), source)
    except BadBot as error:
        detail = clipped(str(error).replace(f"{source}/", ""))
        raise BuildFailed(
            SandboxOutcome(status=SandboxOutcome.STATUS_BUILD_FAILED, detail=detail)
        ) from None
    # The sandbox may run as another user.
    for path in (source, *source.rglob("*/")):
        path.chmod(0o755)
    if not (project.toml and project.toml.build):
        return PreparedBot(source, project, version)
    build(environment, limits, project.toml.build, source, built, cancelled)
    shutil.rmtree(source)
    return PreparedBot(built, project, version)


def _as_seen_inside(project: Project, root: Path) -> Project:
    def moved(path: str) -> str:
        return path and str(BOT_FOLDER / Path(path).relative_to(root))

    entry = project.entry and replace(
        project.entry,
        file=moved(project.entry.file),
        root=moved(project.entry.root),
        import_path=tuple(map(moved, project.entry.import_path)),
    )
    return replace(project, entry=entry, folder=Path(moved(str(project.folder))))
