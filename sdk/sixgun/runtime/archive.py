"""Packs a bot into one file, and unpacks it elsewhere with the same version."""

import gzip
import hashlib
import io
import json
import os
import shutil
import tarfile
import zlib
from dataclasses import asdict
from pathlib import Path, PurePosixPath
from typing import IO

from sixgun.errors import BadBot
from sixgun.games import AnyGame
from sixgun.runtime.build import build
from sixgun.runtime.contents import Contents, FileBot, folder_contents
from sixgun.runtime.process import BotProcess
from sixgun.runtime.project import MANIFEST, Project, find_project

MAX_FILES = 10_000
MAX_BYTES = 500 << 20

_MAX_MANIFEST_BYTES = 4 << 20
_HEADER_BYTES = 4096
"""What a file's headers and padding may add to a tar stream."""


def contents_of(project: Project, game: AnyGame) -> Contents:
    """Return what a bot consists of, starting it once if only its process can tell."""
    if project.bundled:
        raise BadBot(f"{project.name} ships with Sixgun: name a file or folder of your own")
    if project.is_program:
        return folder_contents(project, project.program_params())
    if project.toml and not project.params:
        return folder_contents(project, {})
    build(project)
    process = BotProcess(project, game)
    try:
        loaded = process.wait_ready().python
        contents = process.contents()
    finally:
        process.close()
    if contents.file_bot and (fixed := [name for name in loaded.files if Path(name).is_absolute()]):
        raise BadBot(f"{project.name} lists {fixed[0]} in files: give it relative to the bot")
    return contents


def pack(contents: Contents, file: IO[bytes]) -> None:
    """Write a .tar.gz, whose bytes depend only on the contents."""
    layout = contents.file_bot and asdict(contents.file_bot)
    manifest = json.dumps({"params": contents.params, "file_bot": layout}, sort_keys=True).encode()
    with (
        gzip.GzipFile("", "wb", 6, file, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w|") as archive,
    ):
        member = tarfile.TarInfo(MANIFEST)
        member.size = len(manifest)
        archive.addfile(member, io.BytesIO(manifest))
        for name in contents.files:
            path = contents.root / name
            with path.open("rb") as source:
                if path in contents.ran:
                    if hashlib.file_digest(source, "sha256").digest() != contents.ran[path]:
                        raise BadBot(f"{path} changed while it was being packed: try again")
                    source.seek(0)
                status = os.fstat(source.fileno())
                member = tarfile.TarInfo(name)
                member.size, member.mode = status.st_size, _mode(status.st_mode)
                archive.addfile(member, source)


def unpack(
    file: IO[bytes], folder: Path, *, max_files: int = MAX_FILES, max_bytes: int = MAX_BYTES
) -> Contents:
    """Unpack an untrusted archive into an empty folder, running none of it. Raises BadBot."""
    folder.mkdir(parents=True, exist_ok=True)
    folder = folder.resolve()
    try:
        names = _extract(file, folder, max_files, max_bytes)
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, RecursionError) as error:
        raise BadBot(f"the archive is not a whole .tar.gz file: {error}") from None
    project = find_project(f"{folder}{os.sep}")
    if project.toml:
        params = project.program_params() if project.is_program else project.params
        contents = folder_contents(project, params)
        if extra := set(names).difference(contents.files):
            raise BadBot(f"the archive holds {min(extra)!r}, which a bot's folder leaves out")
        file_names = [project.entry.file] if project.entry and project.entry.file else []
        if not all(Path(name).is_relative_to(folder) for name in file_names):
            raise BadBot("the archive's bot.toml names a file that is not in the archive")
        return contents
    return Contents(folder, sorted(names), project.params, _checked_layout(folder, names))


class _Budget(io.RawIOBase):
    """Stops a stream at a limit, since tarfile reads headers of any length into memory."""

    def __init__(self, stream: gzip.GzipFile) -> None:
        self._stream = stream
        self.left = 0

    def read(self, size: int = -1) -> bytes:
        data = self._stream.read(size)
        self.left -= len(data)
        if self.left < 0:
            raise BadBot("the archive has a header that is too long")
        return data


def _extract(file: IO[bytes], folder: Path, max_files: int, max_bytes: int) -> list[str]:
    names: list[str] = []
    stream, total = _Budget(gzip.GzipFile(fileobj=file, mode="rb")), 0
    stream.left = 16 * _HEADER_BYTES
    with tarfile.open(fileobj=stream, mode="r|") as archive:
        for count, member in enumerate(archive):
            name = member.name.removeprefix("./")
            if count > max_files:
                raise BadBot(f"the archive holds more than the limit of {max_files:,} files")
            if not _is_inside(name):
                raise BadBot(f"the archive holds {name[:200]!r}, a path that leaves its folder")
            stream.left += _HEADER_BYTES
            if member.isdir():
                continue
            if not member.isreg() or member.issparse() or member.size < 0:
                raise BadBot(f"the archive holds {name!r}, which is a link or a device")
            if name.startswith(".sixgun/") and name != MANIFEST:
                raise BadBot(f"the archive holds {name!r}, which a bot's folder leaves out")
            total += member.size if name != MANIFEST else 0
            if total > max_bytes or (name == MANIFEST and member.size > _MAX_MANIFEST_BYTES):
                raise BadBot(f"the archive unpacks to more than the limit of {max_bytes:,} bytes")
            stream.left += member.size
            source = archive.extractfile(member)
            assert source
            _write(folder, name, source, _mode(member.mode))
            if name != MANIFEST:
                names.append(PurePosixPath(name).as_posix())
    return names


def _write(folder: Path, name: str, source: IO[bytes], mode: int) -> None:
    path = folder / name
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        target = path.open("xb")
    except (OSError, ValueError) as error:
        why = error.strerror if isinstance(error, OSError) else error
        raise BadBot(f"the archive's {name[:200]!r} cannot be unpacked: {why}") from None
    with target:
        shutil.copyfileobj(source, target)
    path.chmod(mode)


def _is_inside(name: str) -> bool:
    path = PurePosixPath(name)
    deep = len(path.parts) > 100
    return not (
        path.is_absolute() or ".." in path.parts or "\\" in name or Path(name).drive or deep
    )


def _mode(mode: int) -> int:
    return 0o755 if mode & 0o100 else 0o644


def _checked_layout(folder: Path, names: list[str]) -> FileBot:
    try:
        layout = FileBot(**json.loads((folder / MANIFEST).read_bytes())["file_bot"])
        layout.qualified_name.encode()
        layout.class_name.encode()
        if {layout.entry, layout.source, *layout.listed}.issubset(names) and all(
            map(_is_inside, layout.import_path)
        ):
            return layout
    except (TypeError, AttributeError, ValueError):
        pass
    raise BadBot(f"the archive's {MANIFEST} is damaged, or names a file that is not there")
