"""Packs a bot into one file, and unpacks it elsewhere with the same version.

An archive is a .tar.gz of the bot's files and folders, its MANIFEST, and any wheels in WHEELS.
"""

import errno
import gzip
import hashlib
import io
import json
import os
import posixpath
import re
import tarfile
import zlib
from dataclasses import asdict, replace
from pathlib import Path, PurePosixPath
from typing import IO

from sixgun.errors import BadBot
from sixgun.runtime import build_output
from sixgun.runtime.bot_toml import BotToml
from sixgun.runtime.contents import Contents, FileBot, folder_contents
from sixgun.runtime.files import MANIFEST, UNPACKED_AT, list_files, list_folder, was_unpacked
from sixgun.runtime.project import Project, find_project
from sixgun.runtime.unpacking import MAX_BYTES, MAX_FILES, Unpacker, is_inside, open_zip

__all__ = [
    "MAX_BYTES",
    "MAX_FILES",
    "PACKAGES",
    "known_contents",
    "pack",
    "unpack",
]

WHEELS = ".sixgun/wheels"
PACKAGES = ".sixgun/packages"
"""Where unpacking installs the wheels."""

_MAX_MANIFEST_BYTES = 4 << 20
_HEADER_BYTES = 4096
"""What a file's headers and padding may add to a tar stream."""
_OUT_OF_RESOURCES = (errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EIO)


def pack(contents: Contents, file: IO[bytes], *, compression: int = 6) -> None:
    """Write a .tar.gz, whose bytes depend only on the contents.

    For a bot with a build, they include the order in which its files were last changed.
    """
    links, ages = _links(contents), _ages(contents)
    layout = contents.file_bot and asdict(contents.file_bot)
    fields = {"params": contents.params, "file_bot": layout} | ({"links": links} if links else {})
    manifest = json.dumps(fields, sort_keys=True).encode()
    paths = {name: contents.root / name for name in contents.files if name not in links}
    paths |= {f"{WHEELS}/{wheel.name}": wheel for wheel in sorted(contents.wheels)}
    with (
        gzip.GzipFile("", "wb", compression, file, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w|") as archive,
    ):
        member = tarfile.TarInfo(MANIFEST)
        member.size = len(manifest)
        archive.addfile(member, io.BytesIO(manifest))
        for name in _empty_folders(contents):
            member = tarfile.TarInfo(name)
            member.type, member.mode = tarfile.DIRTYPE, 0o755
            archive.addfile(member)
        for name, path in paths.items():
            with path.open("rb") as source:
                if path in contents.ran:
                    if hashlib.file_digest(source, "sha256").digest() != contents.ran[path]:
                        raise BadBot(f"{path} changed while it was being packed: try again")
                    source.seek(0)
                status = os.fstat(source.fileno())
                member = tarfile.TarInfo(name)
                member.size, member.mtime = status.st_size, ages.get(name, 0)
                member.mode = 0o755 if status.st_mode & 0o100 else 0o644
                archive.addfile(member, source)


def _links(contents: Contents) -> dict[str, str]:
    """Return the links in npm's `.bin`, where a copy would not find the files beside it."""
    links, root, files = {}, contents.root.resolve(), set(contents.files)
    for name in contents.files:
        if posixpath.dirname(f"/{name}").endswith("/.bin") and (root / name).is_symlink():
            real = (root / name).resolve()
            if real.is_relative_to(root) and (target := real.relative_to(root).as_posix()) in files:
                links[name] = target
    return links


def _ages(contents: Contents) -> dict[str, int]:
    """Number the files from the oldest, so that `make` redoes all that it would redo here."""
    names = contents.files if contents.is_built else []
    modified = {name: (contents.root / name).stat().st_mtime_ns for name in names}
    ranks = {moment: rank for rank, moment in enumerate(sorted(set(modified.values())))}
    return {name: ranks[moment] for name, moment in modified.items()}


def _empty_folders(contents: Contents) -> list[str]:
    parents = {
        name[: name.rstrip("/").rfind("/") + 1] for name in (*contents.files, *contents.folders)
    }
    return [name for name in contents.folders if name not in parents]


def unpack(
    file: IO[bytes], folder: Path, *, max_files: int = MAX_FILES, max_bytes: int = MAX_BYTES
) -> Contents:
    """Unpack an untrusted archive into an empty folder, running none of it.

    Raises BadBot if the archive is at fault, and OSError if this machine is.
    """
    folder.mkdir(parents=True, exist_ok=True)
    try:
        return _unpack(file, Unpacker(folder.resolve(), max_files, max_bytes))
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, RecursionError) as error:
        raise BadBot(f"the archive is not a whole .tar.gz file: {error}") from None
    except BadBot as error:
        cause = error.__context__
        if isinstance(cause, OSError) and cause.errno in _OUT_OF_RESOURCES:
            raise cause from None
        raise


def _unpack(file: IO[bytes], unpacker: Unpacker) -> Contents:
    folder, names = unpacker.folder, _extract(file, unpacker)
    if not (folder / MANIFEST).is_file():
        # It also marks the folder as other people's code.
        unpacker.write(MANIFEST, io.BytesIO(b'{"params": {}, "file_bot": null}'), 0)
    for name, target in _manifest_links(folder).items():
        _refuse_our_names(name)
        unpacker.link(name, target)
        names.append(PurePosixPath(name).as_posix())
    for wheel in _wheels(folder):
        _install(wheel, unpacker)
    project = find_project(f"{folder}{os.sep}")
    contents = _unpacked_contents(project, folder, names)
    if project.toml:
        if extra := set(names).difference(contents.files):
            raise BadBot(f"the archive holds {min(extra)!r}, which a bot's folder leaves out")
        file_names = [project.entry.file] if project.entry and project.entry.file else []
        if not all(Path(name).is_relative_to(folder) for name in file_names):
            raise BadBot("the archive's bot.toml names a file that is not in the archive")
        run, build_command = project.toml.run, project.toml.build
        for name in {*map(posixpath.normpath, (*run[:1], *build_command[:1]))}.intersection(names):
            (folder / name).chmod(0o755)
        for name in names if build_command else []:
            if build_output.may_be_output(folder / name, name, run):
                os.utime(folder / name, (UNPACKED_AT - 86400, UNPACKED_AT - 86400))
    return contents


def known_contents(project: Project) -> Contents | None:
    """Return a folder's contents, with its parameters as given. A loose file's are not known."""
    if project.folder is None:
        return None
    root = Path(project.entry.root) if project.entry else project.folder
    if (root / MANIFEST).is_file():
        return _unpacked_contents(project, root)
    params = project.program_params() if project.is_program else project.params
    return folder_contents(project, params)


def _unpacked_contents(project: Project, folder: Path, names: list[str] | None = None) -> Contents:
    """Return what an unpacked bot consists of, running none of it. Its parameters stay as given."""
    if project.toml:
        params = project.program_params() if project.is_program else project.params
        return replace(folder_contents(project, params), wheels=_wheels(folder))
    layout = _layout(folder)
    if names is None:
        # Such an archive may hold any name, but a hidden file that was added since is not sent.
        every = list_folder(folder, BotToml(include=("*",)), packed=True, confined=True).files
        unpacked = [it for it in every if was_unpacked(folder / it)]
        names = list({*list_files(folder), *unpacked, *layout.listed}.intersection(every))
    if not {layout.entry, layout.source, *layout.listed}.issubset(names):
        raise _damaged()
    return Contents(folder, sorted(names), project.params, layout, wheels=_wheels(folder))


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


def _extract(file: IO[bytes], unpacker: Unpacker) -> list[str]:
    """Write an archive's members, and return the names of the bot's own files."""
    names: list[str] = []
    stream = _Budget(gzip.GzipFile(fileobj=file, mode="rb"))
    stream.left = 16 * _HEADER_BYTES
    with tarfile.open(fileobj=stream, mode="r|") as archive:
        for member in archive:
            name = PurePosixPath(member.name).as_posix()
            stream.left += _HEADER_BYTES
            if member.isdir():
                # Our own folder is made only for the files that it may hold.
                unpacker.make_folder("." if name.startswith(".sixgun/") else name)
                continue
            if not member.isreg() or member.issparse() or member.size < 0:
                raise BadBot(f"the archive holds {name[:200]!r}, which is a link or a device")
            if name != MANIFEST:
                unpacker.count(member.size)
            elif member.size > _MAX_MANIFEST_BYTES:
                raise _damaged()
            if name != MANIFEST and not re.fullmatch(rf"{re.escape(WHEELS)}/[^/]+\.whl", name):
                _refuse_our_names(name)
                names.append(name)
            stream.left += member.size
            source = archive.extractfile(member)
            assert source
            modified = UNPACKED_AT + (member.mtime if 0 < member.mtime <= MAX_FILES else 0)
            os.utime(unpacker.write(name, source, member.mode), (modified, modified))
    return names


def _refuse_our_names(name: str) -> None:
    if PurePosixPath(name).parts[:1] == (".sixgun",):
        raise BadBot(f"the archive holds {name[:200]!r}, which a bot's folder leaves out")


def _wheels(folder: Path) -> list[Path]:
    return sorted(path for path in (folder / WHEELS).glob("*.whl") if path.resolve() == path)


def _install(wheel: Path, unpacker: Unpacker) -> None:
    """Install a wheel's modules, which is only to unzip them. Its scripts are not needed."""
    with open_zip(wheel) as archive:
        for member in archive.infolist():
            name = re.sub(r"^[^/]+\.data/(purelib|platlib)/", "", member.filename)
            if not is_inside(name):
                raise BadBot(f"{wheel.name} holds {name[:200]!r}, a path that leaves its folder")
            if member.is_dir() or re.match(r"[^/]+\.data/", name):
                continue
            unpacker.count(member.file_size)
            # Wheels often share a file, such as a LICENSE at the top.
            if not os.path.lexists(unpacker.folder / PACKAGES / name):
                with archive.open(member) as source:
                    unpacker.write(f"{PACKAGES}/{name}", source, member.external_attr >> 16)


def _manifest_links(folder: Path) -> dict[str, str]:
    try:
        links = json.loads((folder / MANIFEST).read_bytes()).get("links", {})
        return {name: str(target) for name, target in links.items()}
    except (AttributeError, ValueError):
        raise _damaged() from None


def _layout(folder: Path) -> FileBot:
    try:
        layout = FileBot(**json.loads((folder / MANIFEST).read_bytes())["file_bot"])
        layout.qualified_name.encode()
        layout.class_name.encode()
        if all(map(is_inside, (layout.entry, layout.source, *layout.listed, *layout.import_path))):
            return layout
    except (TypeError, AttributeError, ValueError):
        pass
    raise _damaged()


def _damaged() -> BadBot:
    return BadBot(f"the archive's {MANIFEST} is damaged, or names a file that is not there")
