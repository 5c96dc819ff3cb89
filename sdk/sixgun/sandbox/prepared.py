"""Turns a bot into a folder that is ready to run in a sandbox, running none of it outside one."""

import json
import shutil
import sys
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from sixgun.errors import BadBot
from sixgun.runtime.archive import known_contents, pack, unpack
from sixgun.runtime.contents import Contents, file_bot_contents
from sixgun.runtime.files import absolute, holds_settings
from sixgun.runtime.project import Project, find_project
from sixgun.sandbox.bubblewrap import BOT_FOLDER, clipped
from sixgun.sandbox.commands import build
from sixgun.sandbox.environment import Environment
from sixgun.sandbox.errors import BuildFailed
from sixgun.v1.pipe_pb2 import PythonBot
from sixgun.v1.worker_service_pb2 import SandboxLimits, SandboxOutcome

_MOST_SHOWN = 300
"""Each entry beside a loose file takes a mount."""


@dataclass(frozen=True)
class PreparedBot:
    folder: Path
    """Where its files are on this machine. A build may have left links there: never read it."""
    project: Project
    """With the paths that it has inside the sandbox."""
    version: str
    only: Sequence[str] | None = None
    """For a loose file, the entries of its folder that it may see."""


def prepare(
    archive: IO[bytes],
    folder: Path,
    environment: Environment,
    limits: SandboxLimits,
    cancelled: threading.Event | None = None,
) -> PreparedBot:
    """Unpack and build a bot under `folder`.

    Raises BuildFailed if the bot is at fault, and OSError or SandboxUnavailable if we are.
    """
    source, built = folder.resolve() / "source", folder.resolve() / "built"
    try:
        version = unpack(archive, source).version()
        project = _as_seen_inside(find_project(f"{source}/"), source)
    except BadBot as error:
        raise _refusal(str(error).replace(f"{source}/", "")) from None
    # The sandbox may run as another user.
    for path in (source, *source.rglob("*/")):
        path.chmod(0o755)
    if not (project.toml and project.toml.build):
        return PreparedBot(source, project, version)
    build(environment, limits, project.toml.build, source, built, cancelled)
    shutil.rmtree(source)
    return PreparedBot(built, project, version)


def prepare_local(
    project: Project, scratch: Path, environment: Environment, limits: SandboxLimits
) -> PreparedBot:
    """Prepare a bot that lies on this machine, as `prepare` does. The result has no version.

    A folder is copied into `scratch`. A loose file is shown the folder that it is in.
    """
    try:
        contents = known_contents(project)
        if contents is None:
            return _loose_file(project)
        with tempfile.TemporaryFile() as archive:
            pack(contents, archive, compression=0)
            archive.seek(0)
            prepared = prepare(archive, scratch, environment, limits)
    except BuildFailed as failure:
        assert contents is not None
        raise _refusal(contents.describe_left_out(), failure.outcome) from None
    except BadBot as error:
        raise _refusal(str(error)) from None
    return replace(prepared, project=replace(prepared.project, name=project.name), version="")


def reported_contents(project: Project, prepared: PreparedBot, loaded: PythonBot) -> Contents:
    """Return what a bot from `prepare_local` consists of, given what it said as it loaded."""
    params = project.program_params() if project.is_program else _reported_params(project, loaded)
    if known := known_contents(project):
        return replace(known, params=params)

    def outside(path: str) -> str:
        if not (inside := absolute(path)).is_relative_to(BOT_FOLDER):
            raise BadBot(f"{project.name} uses {path}, which is outside its folder")
        return str(prepared.folder / inside.relative_to(BOT_FOLDER))

    seen = PythonBot()
    seen.CopyFrom(loaded)
    seen.entry, seen.source = outside(loaded.entry), outside(loaded.source)
    seen.import_path[:] = [outside(it) for it in loaded.import_path if _is_the_bots(it)]
    del seen.sources[:]
    for source in loaded.sources:
        # Other modules are the runtime's.
        if _is_the_bots(source.path):
            seen.sources.add(path=outside(source.path), sha256=source.sha256)
    if fixed := [name for name in loaded.files if Path(name).is_absolute()]:
        raise BadBot(f"{project.name} lists {fixed[0]} in files: give it relative to the bot")
    contents = file_bot_contents(seen)
    for path in (contents.root / name for name in contents.files):
        real = path.resolve()
        top = real.relative_to(prepared.folder).parts[0] if prepared.folder in real.parents else ""
        if top not in (prepared.only or ()):
            raise BadBot(f"{project.name} lists {path} in files, which is not shown to it")
    return contents


def _is_the_bots(path: str) -> bool:
    return absolute(path).is_relative_to(BOT_FOLDER)


def _reported_params(project: Project, loaded: PythonBot) -> dict[str, object]:
    try:
        return dict(json.loads(loaded.changed_params or "{}"))
    except (ValueError, TypeError, RecursionError):
        raise BadBot(f"{project.name} reported parameters that cannot be read") from None


def _loose_file(project: Project) -> PreparedBot:
    assert project.entry
    file = Path(project.entry.file or _file_of_module(project.name, project.entry.module))
    project = replace(project, entry=replace(project.entry, file=str(file), module=""))
    root = file.parent
    if project.alone:
        inside = _as_seen_inside(replace(project, folder=root), root)
        return PreparedBot(root, inside, "", [file.name])
    while (root / "__init__.py").is_file() and root != root.parent:
        root = root.parent
    own = file.relative_to(root).parts[0]
    beside = [
        path.name
        for path in root.iterdir()
        if not (path.name.startswith(".") or holds_settings(path.name) or path.is_symlink())
        and (path.is_file() or path.is_dir())
    ]
    beside.sort(key=lambda name: (not name.endswith(".py"), name))
    only = list(dict.fromkeys([own, *beside[:_MOST_SHOWN]]))
    return PreparedBot(root, _as_seen_inside(replace(project, folder=root), root), "", only)


def _file_of_module(bot: str, module: str) -> Path:
    """Find a module without importing the packages that it is in."""
    for folder in (*sys.path, "."):
        stem = Path(folder, *module.split("."))
        for file in (stem / "__init__.py", Path(f"{stem}.py")):
            if file.is_file():
                return file.resolve()
    raise BadBot(f"there is no module {module!r} for the bot {bot}")


def _refusal(detail: str, earlier: SandboxOutcome | None = None) -> BuildFailed:
    outcome = earlier or SandboxOutcome(status=SandboxOutcome.STATUS_BUILD_FAILED)
    outcome.detail = clipped(f"{outcome.detail}\n{detail}".strip())
    return BuildFailed(outcome)


def _as_seen_inside(project: Project, root: Path) -> Project:
    def moved(path: str) -> str:
        return path and str(BOT_FOLDER / Path(path).relative_to(root))

    entry = project.entry and replace(
        project.entry,
        file=moved(project.entry.file),
        root=moved(project.entry.root),
        import_path=tuple(map(moved, project.entry.import_path)),
    )
    folder = Path(moved(str(project.folder)))
    return replace(project, entry=entry, folder=folder, untrusted=False)
