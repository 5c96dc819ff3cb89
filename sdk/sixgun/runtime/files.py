"""Lists the files of a bot: those in its folder, or those that its `files` names."""

import glob
import json
import os
import posixpath
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from sixgun.runtime import build_output
from sixgun.runtime.bot_toml import FILE_NAME, BotToml

BUILD_RECORD = ".sixgun/build.json"
MANIFEST = ".sixgun/pack.json"
"""In an unpacked archive: how to run the bot, and with which parameters."""
UNPACKED_AT = 1_000_000_000
"""Unpacked files are dated from here. Some tools refuse a date before 1980."""
CLUTTER = ("__MACOSX", "Thumbs.db", "desktop.ini")
"""What macOS and Windows add to folders and archives, besides hidden files."""

_NEVER = (".git", ".sixgun", ".DS_Store", "__pycache__")
_VIRTUAL_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")
_CACHE = "CACHEDIR.TAG"
_CARGO_SETTINGS = [".cargo/config.toml", ".cargo/config"]
_HIDDEN, _ENVIRONMENT, _BUILT = "hidden", "a virtual environment", "build output"

Stamp = tuple[int, int, int]


class BuildRecord(NamedTuple):
    version: str = ""
    """Of the files that last built without an error."""
    outputs: Sequence[str] = ()
    """The files that builds created, and their folders, which end in a slash."""


@dataclass
class Listing:
    """Names are sorted, and relative to the folder."""

    files: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    """With the empty ones. Each ends in a slash."""
    left_out: dict[str, str] = field(default_factory=dict)
    """The reason for each file or whole folder that is no part of the bot."""


def read_build_record(folder: Path) -> BuildRecord:
    try:
        version, outputs = BuildRecord(**json.loads((folder / BUILD_RECORD).read_bytes()))
        return BuildRecord(version, [str(name) for name in outputs])
    except (OSError, ValueError, TypeError):
        return BuildRecord()


def list_bot(folder: Path, toml: BotToml, *, confined: bool = False) -> Listing:
    """Return what makes up a folder bot, and what does not."""
    # A stored version covers all that was packed, so newer rules leave no more out of it.
    packed = (folder / MANIFEST).is_file()
    found = list_folder(folder, toml, packed=packed, confined=confined)
    built = set(read_build_record(folder).outputs)
    if toml.build and not packed:
        built |= build_output.leftovers(folder, found.files, toml.run)
    include = _patterns(toml.include)
    built = {name for name in built if not _is_included(name, include)}
    found.left_out |= {name: _BUILT for name in found.files if name in built}
    found.files = [name for name in found.files if name not in built]
    found.folders = [name for name in found.folders if name not in built]
    return found


def list_files(folder: Path, exclude: Sequence[str] = ()) -> list[str]:
    """Return sorted relative names, without hidden files, caches and virtual environments."""
    return list_folder(folder, BotToml(exclude=tuple(exclude))).files


def list_folder(
    folder: Path, toml: BotToml, *, packed: bool = False, confined: bool = False
) -> Listing:
    """List a folder by the rules that go by names. What its build made is still there.

    If `confined`, no link is followed out of the folder: someone else's could lead to our files.
    """
    walk = _Walk(toml, packed, folder.resolve() if confined else None)
    walk.visit(folder, "", {folder.resolve()}, why="", keeps_hidden=False)
    walk.found.files.sort()
    walk.found.folders.sort()
    return walk.found


def is_environment(folder: Path) -> bool:
    """Whether a folder is a virtual environment or a cache."""
    return _has(folder, *_VIRTUAL_ENVIRONMENT, _CACHE)


def was_unpacked(file: Path) -> bool:
    """Whether a file in an unpacked archive came with it, and has not been changed since."""
    return file.exists() and file.stat().st_mtime <= UNPACKED_AT + 86_400


def holds_settings(name: str) -> bool:
    """Whether a file is named like one of environment variables, which are often secret."""
    return name.lower().endswith(".env")


class _Walk:
    def __init__(self, toml: BotToml, packed: bool, confined_to: Path | None) -> None:
        self.found = Listing()
        self._confined_to = confined_to
        self._packed = packed
        self._exclude, self._include = _patterns(toml.exclude), _patterns(toml.include)
        # With a build, what `run` names is for the build to make.
        words = toml.build or toml.run
        self._needed = [posixpath.normpath(word) for word in words] + _CARGO_SETTINGS

    def visit(
        self, folder: Path, prefix: str, parents: set[Path], why: str, keeps_hidden: bool
    ) -> None:
        """Add a folder's entries. With `why` it is left out, and only searched for exceptions."""
        with os.scandir(folder) as scan:
            entries = list(scan)
        keeps_hidden = keeps_hidden or any(
            entry.name == build_output.VENDORED_CRATE for entry in entries
        )
        for entry in entries:
            name, is_folder = prefix + entry.name, entry.is_dir()
            if entry.name in _NEVER or (entry.name in CLUTTER and not self._packed):
                continue
            if self._leads_out(entry):
                self.found.left_out[name] = "a link out of the folder, which needs --trust"
                continue
            included = any(_matches(rule, name, is_folder) for rule in self._include)
            reason = "" if included else why or self._reason(entry, name, keeps_hidden)
            is_sought = reason != _ENVIRONMENT and not holds_settings(name)
            needed = self._needed if is_sought else []
            if is_folder:
                if reason and not why:
                    self.found.left_out[f"{name}/"] = reason
                wanted = any(path.startswith(f"{name}/") for path in needed)
                if reason and not (wanted or self._may_include_within(name, reason)):
                    continue
                # A link to a folder above would lead round for ever.
                if (real := Path(entry.path).resolve()) not in parents:
                    self.found.folders += [] if reason else [f"{name}/"]
                    whole = keeps_hidden or included or entry.name == "node_modules"
                    self.visit(real, f"{name}/", parents | {real}, reason, whole)
            elif not entry.is_file():
                continue
            elif not reason or name in needed:
                self.found.files.append(name)
            elif not why:
                self.found.left_out[name] = reason

    def _leads_out(self, entry: "os.DirEntry[str]") -> bool:
        return (
            self._confined_to is not None
            and entry.is_symlink()
            and not Path(os.path.realpath(entry.path)).is_relative_to(self._confined_to)
        )

    def _reason(self, entry: "os.DirEntry[str]", name: str, keeps_hidden: bool) -> str:
        is_folder = entry.is_dir()
        if name != FILE_NAME and any(_matches(rule, name, is_folder) for rule in self._exclude):
            return "excluded"
        if is_folder and _has(Path(entry.path), *_VIRTUAL_ENVIRONMENT):
            return _ENVIRONMENT
        if entry.name.startswith(".") and (not keeps_hidden or entry.name == ".cache"):
            return _HIDDEN
        if is_folder:
            return "a cache" if _has(Path(entry.path), _CACHE) else ""
        if holds_settings(name) and not (self._packed and was_unpacked(Path(entry.path))):
            return "it may hold secrets"
        return ""

    def _may_include_within(self, folder: str, reason: str) -> bool:
        parts = folder.split("/")
        for pattern in self._include:
            if "/" not in pattern.rstrip("/") or pattern.startswith("**"):
                # `*.json` is not meant to fetch an editor's settings, or a whole environment's.
                if reason not in (_HIDDEN, _ENVIRONMENT):
                    return True
            else:
                leading = _from_the_top(pattern).partition("/**")[0].split("/")
                if all(map(fnmatchcase, parts, leading)):
                    return True
        return False


def _has(folder: Path, *names: str) -> bool:
    return any(os.path.lexists(folder / name) for name in names)


def _patterns(written: Sequence[str]) -> list[str]:
    return [pattern.replace("\\", "/") for pattern in written]


def _is_included(name: str, include: Sequence[str]) -> bool:
    while name:
        if any(_matches(rule, name.rstrip("/"), name.endswith("/")) for rule in include):
            return True
        name = name[: name.rstrip("/").rfind("/") + 1]
    return False


def _matches(pattern: str, name: str, is_folder: bool) -> bool:
    """Match as .gitignore does: a pattern with no inner slash applies at any depth."""
    if pattern.endswith("/") and not is_folder:
        return False
    if "/" not in pattern.rstrip("/"):
        return fnmatchcase(name.rpartition("/")[2], pattern.rstrip("/"))
    pattern = _from_the_top(pattern)
    return fnmatchcase(name, pattern) or fnmatchcase(name, pattern.replace("**/", ""))


def _from_the_top(pattern: str) -> str:
    return pattern.rstrip("/").removeprefix("./").lstrip("/")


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
            if "__pycache__" not in hit.parts and not holds_settings(hit.name):
                matched += [hit / inner for inner in list_files(hit)] if hit.is_dir() else [hit]
    return listed, matched, missing


def absolute(path: str | Path) -> Path:
    """Remove `..` but keep links, so that a linked file keeps the name that the bot uses."""
    return Path(os.path.abspath(path))  # noqa: PTH100
