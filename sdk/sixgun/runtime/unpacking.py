"""Writes the files of an archive that cannot be trusted into a folder, within limits."""

import errno
import os
import posixpath
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from sixgun.errors import BadBot

MAX_FILES = 10_000
MAX_BYTES = 500 << 20

_USUAL_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_BAD_NAME = {errno.EEXIST, errno.EISDIR, errno.ENOTDIR, errno.ENAMETOOLONG}
_BAD_NAME |= {errno.EINVAL, errno.EILSEQ}
"""Any other error in writing a file is this machine's, and not the archive's."""


class Unpacker:
    """Raises BadBot for what is wrong with the archive, and OSError for this machine's trouble."""

    def __init__(
        self, folder: Path, max_files: int = MAX_FILES, max_bytes: int = MAX_BYTES
    ) -> None:
        self.folder = folder
        self._max_files, self._max_bytes = max_files, max_bytes
        self._files = self._folders = self._bytes = 0

    def count(self, size: int) -> None:
        """Count a file against the limits, before it is written."""
        self._files += 1
        self._bytes += size
        if self._files > self._max_files:
            raise BadBot(f"the archive holds more than the limit of {self._max_files:,} files")
        if self._bytes > self._max_bytes:
            raise BadBot(f"the archive unpacks to more than the limit of {self._max_bytes:,} bytes")

    def make_folder(self, name: str) -> None:
        self._folders += 1
        if self._folders > self._max_files:
            raise BadBot(f"the archive holds more than the limit of {self._max_files:,} folders")
        with self._creating(name) as path:
            path.mkdir(exist_ok=True)

    def write(self, name: str, source: IO[bytes], mode: int) -> Path:
        with self._creating(name) as path:
            target = path.open("xb")
        with target:
            target.write(start := source.read(4))
            shutil.copyfileobj(source, target)
        # Windows keeps no such mode, so a script or a program is known by how it starts.
        is_program = mode & 0o100 or start.startswith((b"#!", b"\x7fELF"))
        path.chmod(0o755 if is_program else 0o644)
        return path

    def link(self, name: str, target: str) -> None:
        """Make a link to a file that has been written. Both are named from the top."""
        real = self.folder / target
        if not is_inside(target) or os.path.islink(real) or not os.path.isfile(real):  # noqa: PTH113, PTH114
            raise BadBot(f"the archive links {name[:200]!r} to something that is not in it")
        # Whatever reads the folder reads the file again.
        self.count(real.stat().st_size)
        with self._creating(name) as path:
            if os.name == "nt":
                shutil.copyfile(real, path)
            else:
                path.symlink_to(posixpath.relpath(real, path.parent))

    @contextmanager
    def _creating(self, name: str) -> Iterator[Path]:
        if not is_inside(name):
            raise BadBot(f"the archive holds {name[:200]!r}, a path that leaves its folder")
        try:
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            yield self.folder / name
        except (OSError, ValueError) as error:
            if isinstance(error, OSError) and error.errno not in _BAD_NAME:
                raise
            why = error.strerror if isinstance(error, OSError) else error
            raise BadBot(f"the archive's {name[:200]!r} cannot be unpacked: {why}") from None


def is_inside(name: str) -> bool:
    path = PurePosixPath(name)
    deep = len(path.parts) > 100
    return not (
        path.is_absolute() or ".." in path.parts or "\\" in name or Path(name).drive or deep
    )


@contextmanager
def open_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    """Open a zip file or a wheel. Damage that is found at any point raises BadBot."""
    damage = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, OSError)
    try:
        with zipfile.ZipFile(path) as archive:
            if any(member.flag_bits & 1 for member in archive.infolist()):
                raise BadBot(f"{path.name} has a password: zip it again without one")
            if any(member.compress_type not in _USUAL_METHODS for member in archive.infolist()):
                raise NotImplementedError("an unusual compression method")
            yield archive
    except NotImplementedError as error:
        raise BadBot(
            f"{path.name} cannot be read ({error}): unzip it, and name its folder"
        ) from None
    except damage as error:
        # A bad offset is a failed seek.
        if isinstance(error, OSError) and error.errno != errno.EINVAL:
            raise
        raise BadBot(f"{path.name} is not a whole zip file: {error}") from None
