"""Unzips a bot that is named by a .zip file, as macOS, Windows or `zip` made it."""

import hashlib
import os
import posixpath
import shutil
import stat
import tempfile
import time
import unicodedata
from contextlib import suppress
from pathlib import Path
from zipfile import ZipFile, ZipInfo

from sixgun.errors import BadBot
from sixgun.runtime.unpacking import MAX_BYTES, MAX_FILES, Unpacker, open_zip

_KEPT_S = 30 * 86400
_UTF8_NAME = 0x800
_ROOM_FOR_WHAT_IS_LEFT_OUT = 10
"""A zip often holds a virtual environment or a build folder, which will not be packed."""


def extracted(path: Path) -> Path:
    """Return a folder with the zip's files. It lasts, so that a build is done only once."""
    base = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
    cache = Path(base or Path.home() / ".cache", "sixgun", "zips").resolve()
    try:
        with path.open("rb") as file:
            folder = cache / hashlib.file_digest(file, "sha256").hexdigest()[:24]
        if not folder.is_dir():
            cache.mkdir(mode=0o700, parents=True, exist_ok=True)
            _remove_unused(cache)
            _extract_to(path, folder)
        folder.touch()
    except OSError as error:
        raise BadBot(f"{path} cannot be unzipped into {cache}: {error.strerror}") from None
    return folder


def _remove_unused(cache: Path) -> None:
    for folder in cache.iterdir():
        with suppress(OSError):
            if folder.stat().st_mtime < time.time() - _KEPT_S:
                shutil.rmtree(folder)


def _extract_to(path: Path, folder: Path) -> None:
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch, open_zip(path) as archive:
        (draft := Path(scratch, "bot")).mkdir()
        try:
            _extract(archive, draft)
        except BadBot as error:
            raise BadBot(f"{path}: {error}") from None
        try:
            draft.rename(folder)
        except OSError:
            if not folder.is_dir():  # Otherwise another command was quicker.
                raise


def _extract(archive: ZipFile, folder: Path) -> None:
    room = _ROOM_FOR_WHAT_IS_LEFT_OUT
    unpacker, links = Unpacker(folder, room * MAX_FILES, room * MAX_BYTES), {}
    for member in archive.infolist():
        name, mode = _name(member), member.external_attr >> 16
        if name.startswith("__MACOSX/") or posixpath.basename(name).startswith("._"):
            continue
        if name.endswith("/"):
            unpacker.make_folder(name.rstrip("/"))
            continue
        unpacker.count(member.file_size)
        with archive.open(member) as source:
            if stat.S_ISLNK(mode):
                target = source.read(4096).decode(errors="replace")
                links[name] = posixpath.normpath(posixpath.join(posixpath.dirname(name), target))
                continue
            written = unpacker.write(name, source, mode)
        # A build goes by these.
        modified = time.mktime((*member.date_time, 0, 0, -1))
        os.utime(written, (modified, modified))
    for name, target in links.items():
        # A link out of the zip, as a virtual environment has, would lead nowhere here.
        with suppress(BadBot):
            unpacker.link(name, target)


def _name(member: ZipInfo) -> str:
    """Return a member's path. macOS writes decomposed UTF-8 unmarked, and Windows backslashes."""
    name = member.filename
    if not member.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return unicodedata.normalize("NFC", name).replace("\\", "/")
