"""Runs a folder's `build` command, once for each version."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sixgun.errors import BadBot
from sixgun.runtime.contents import folder_contents
from sixgun.runtime.files import BUILD_RECORD, BuildRecord, list_folder, read_build_record
from sixgun.runtime.launch import Command, Wrap, describe_exit, launch, signal_group
from sixgun.runtime.project import Project

_SHOWN_BYTES = 8000


def build(project: Project, wrap: Wrap | None = None, timeout: float | None = None) -> None:
    """Build a bot in its folder, unless these files are built. BadBot holds the build's output."""
    folder, toml = project.folder, project.toml
    if not (folder and toml and toml.build) or _is_built(project):
        return
    if project.untrusted:
        raise BadBot(f"{project.name} is someone else's code, and is built only in the sandbox")
    with _lock(project.name, folder):
        if _is_built(project):
            return
        before, version = folder_contents(project, {}), ""
        try:
            command = Command(toml.build, folder, dict(os.environ))
            _run(project, wrap(command) if wrap else command, timeout)
            # The files from before, as they are now: a build may rewrite a lock file.
            version = before.version()
        finally:
            after = list_folder(folder, toml)
            outputs = sorted({*after.files, *after.folders} - {*before.files, *before.folders})
            record = folder / BUILD_RECORD
            # A sandboxed build could have left a link here.
            if not record.parent.is_symlink():
                record.parent.mkdir(exist_ok=True)
                record.unlink(missing_ok=True)
                record.write_text(json.dumps(BuildRecord(version, outputs)._asdict()))


def _is_built(project: Project) -> bool:
    assert project.folder and project.toml
    record = read_build_record(project.folder)
    # The program is often among the excluded files, and so not among the outputs.
    programs = [word for word in project.toml.run[:1] if "/" in word]
    return (
        bool(record.version)
        and all((project.folder / name).exists() for name in record.outputs)
        and all(_program_exists(project.folder / name) for name in programs)
        and record.version == folder_contents(project, {}).version()
    )


def _program_exists(path: Path) -> bool:
    return path.exists() or path.with_name(f"{path.name}.exe").exists()


@contextmanager
def _lock(bot: str, folder: Path) -> Iterator[None]:
    """Make a second command wait for this build. Windows has no such lock."""
    records = (folder / BUILD_RECORD).parent
    try:
        records.mkdir(exist_ok=True)
        (records / ".gitignore").write_text("*\n")
    except OSError as error:
        raise BadBot(f"{bot} cannot be built in {folder}: {error.strerror}") from None
    with (records / ".gitignore").open() as file:
        if sys.platform != "win32":
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX)
        yield


def _run(project: Project, command: Command, timeout: float | None) -> None:
    assert project.toml
    with tempfile.TemporaryFile() as output:
        process = launch(project.name, command, subprocess.DEVNULL, output, output)
        status = None
        try:
            with suppress(subprocess.TimeoutExpired):
                status = process.wait(timeout)
        finally:
            signal_group(process, kill=True)
            process.wait()
        if status == 0:
            return
        # A compiler's first errors matter most, and a script's last.
        size = output.seek(0, os.SEEK_END)
        output.seek(0)
        shown = output.read(_SHOWN_BYTES if size <= _SHOWN_BYTES else _SHOWN_BYTES // 2)
        if size > _SHOWN_BYTES:
            output.seek(-_SHOWN_BYTES // 2, os.SEEK_END)
            shown += b"\n[...]\n" + output.read(_SHOWN_BYTES // 2)
    how = f"took over {timeout:g} s" if status is None else f"ended with {describe_exit(status)}"
    text = shown.decode(errors="replace").rstrip()
    raise BadBot(
        f"{project.name} failed to build: {shlex.join(project.toml.build)} {how}"
        + (f"\n{text}" if text else "")
    )
