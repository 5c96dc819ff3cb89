"""Lists the files of a bot: those in its folder, or those that its `files` names."""

import glob
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

BUILD_RECORD = ".sixgun/build.json"

_NOT_SOURCE_MARKERS = {"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"}

Stamp = tuple[int, int, int]


class BuildRecord(NamedTuple):
    version: str = ""
    """Of the files that last built without an error."""
    outputs: Sequence[str] = ()
    """The files that builds created. They are not part of the bot."""


def read_build_record(folder: Path) -> BuildRecord:
    try:
        return BuildRecord(**json.loads((folder / BUILD_RECORD).read_bytes()))
    except (OSError, ValueError, TypeError):
        return BuildRecord()


def source_files(folder: Path, exclude: Sequence[str]) -> list[str]:
    """Return the files that make up a folder bot, without what its builds created."""
    outputs = set(read_build_record(folder).outputs)
    return [name for name in list_files(folder, exclude) if name not in outputs]


def is_environment(folder: Path) -> bool:
    """Whether a folder is a virtual environment or a cache."""
    return any(os.path.lexists(folder / marker) for marker in _NOT_SOURCE_MARKERS)


def list_files(folder: Path, exclude: Sequence[str] = ()) -> list[str]:
    """Return sorted relative names, without hidden files, caches and virtual environments."""
    patterns = [pattern.replace("\\", "/") for pattern in exclude]
    return sorted(_walk(folder, "", patterns, {folder.resolve()}))


def _walk(folder: Path, prefix: str, exclude: Sequence[str], parents: set[Path]) -> Iterator[str]:
    with os.scandir(folder) as scan:
        entries = list(scan)
    for entry in entries:
        name, is_folder = prefix + entry.name, entry.is_dir()
        if entry.name.startswith(".") or entry.name == "__pycache__":
            continue
        if name != "bot.toml" and any(_excludes(rule, name, is_folder) for rule in exclude):
            continue
        if is_folder:
            # A link to a folder above would lead round for ever.
            if (real := Path(entry.path).resolve()) not in parents and not is_environment(real):
                yield from _walk(real, f"{name}/", exclude, parents | {real})
        elif entry.is_file():
            yield name


def _excludes(pattern: str, name: str, is_folder: bool) -> bool:
    """Match as .gitignore does: a pattern with no inner slash applies at any depth."""
    if pattern.endswith("/") and not is_folder:
        return False
    pattern = pattern.rstrip("/")
    if "/" not in pattern:
        return fnmatchcase(name.rpartition("/")[2], pattern)
    pattern = pattern.removeprefix("./").lstrip("/")
    return fnmatchcase(name, pattern) or fnmatchcase(name, pattern.replace("**/", ""))


def stamps(files: Iterable[Path]) -> dict[Path, Stamp | None]:
    """Return what shows that a file was edited, without reading it. None for a missing one."""
    found: dict[Path, Stamp | None] = {}
    for file in files:
        try:
            status = file.stat()
            found[file] = status.st_mtime_ns, status.st_ctime_ns, status.st_size
        except OSError:
            found[file] = None
    return found


def expand_declared(base: Path, names: Sequence[str]) -> tuple[list[Path], list[Path], list[Path]]:
    """Expand a bot's `files`: single files, those in folders and globs, and names of nothing."""
    listed, matched, missing = [], [], []
    for name in names:
        path = absolute(base / name)
        if path.is_file():
            listed.append(path)
            continue
        hits = [name] if path.is_dir() else glob.glob(name, root_dir=base, recursive=True)  # noqa: PTH207
        if not hits:
            missing.append(path)
        for hit in (absolute(base / hit) for hit in hits):
            if "__pycache__" not in hit.parts:
                matched += [hit / inner for inner in list_files(hit)] if hit.is_dir() else [hit]
    return listed, matched, missing


def absolute(path: str | Path) -> Path:
    """Remove `..` but keep links, so that a linked file keeps the name that the bot uses."""
    return Path(os.path.abspath(path))  # noqa: PTH100
