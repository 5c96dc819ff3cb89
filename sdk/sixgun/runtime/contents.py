"""The files and parameters that make up a bot, and the version that they give it."""

import hashlib
import json
import os
import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sixgun.errors import BadBot
from sixgun.runtime.files import absolute, expand_declared, list_bot
from sixgun.runtime.params import Params
from sixgun.runtime.project import Project
from sixgun.v1.pipe_pb2 import PythonBot

_NAMES_SHOWN = 12


@dataclass(frozen=True)
class FileBot:
    """The layout of a bot that is named by a file or module. Paths are relative to the root."""

    entry: str
    class_name: str
    source: str
    qualified_name: str
    listed: Sequence[str]
    """The single files that its `files` names, in that order."""
    import_path: Sequence[str]


@dataclass(frozen=True)
class Contents:
    root: Path
    files: Sequence[str]
    """Sorted, relative to the root, with forward slashes."""
    params: Params
    """Those that differ from their defaults."""
    file_bot: FileBot | None = None
    ran: Mapping[Path, bytes] = field(default_factory=dict)
    """The digests of modules as they were imported, which a later edit does not change."""
    folders: Sequence[str] = ()
    """A folder bot's folders, so that empty ones are packed too. They are not in its version."""
    left_out: Mapping[str, str] = field(default_factory=dict)
    """The reason for each thing in a folder bot's folder that is no part of it."""
    is_built: bool = False
    """It has a build command."""
    wheels: Sequence[Path] = ()
    """Those of its requirements.txt. They depend on the server, so they are not in its version."""

    def version(self) -> str:
        layout, named, base = self.file_bot, list(self.files), ""
        digest = hashlib.sha256(layout.qualified_name.encode() if layout else b"sixgun folder\0")
        if layout:
            # With no other files and no parameters, this is the version that release 0.1 gave.
            unnamed = [layout.source, *layout.listed]
            for name in unnamed:
                digest.update(self.digest(name))
            named = [name for name in named if name not in unnamed and not self._is_marker(name)]
            base = posixpath.dirname(layout.source)
        for label, name in sorted((posixpath.relpath(f"/{n}", f"/{base}"), n) for n in named):
            digest.update(os.fsencode(label) + b"\0" + self.digest(name))
        if self.params:
            digest.update(b"\0" + json.dumps(self.params, sort_keys=True).encode())
        return digest.hexdigest()[:12]

    def digest(self, name: str) -> bytes:
        return self.ran.get(self.root / name) or file_digest(self.root / name)

    def describe_left_out(self) -> str:
        """Say what packing leaves out and how to keep it, or return "" if there is nothing."""
        by_reason: dict[str, list[str]] = {}
        for name in sorted(self.left_out, key=lambda name: (name.count("/"), name)):
            by_reason.setdefault(self.left_out[name], []).append(name)
        lines = [
            f"  {', '.join(names[:_NAMES_SHOWN])}"
            + (f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else "")
            + f" ({reason})"
            for reason, names in by_reason.items()
        ]
        heading = 'These are left out. To pack one, put include = ["NAME"] first in bot.toml:'
        return "\n".join([heading, *lines]) if lines else ""

    def _is_marker(self, name: str) -> bool:
        empty = hashlib.sha256().digest()
        return posixpath.basename(name) == "__init__.py" and self.digest(name) == empty


def file_digest(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    except OSError as error:
        raise BadBot(f"{path}: {error.strerror}") from None


def folder_contents(project: Project, params: Params, loaded: PythonBot | None = None) -> Contents:
    assert project.folder and project.toml
    found = list_bot(project.folder, project.toml, confined=project.untrusted)
    return Contents(
        project.folder,
        found.files,
        params,
        ran=imported_digests(loaded or PythonBot()),
        folders=found.folders,
        left_out=found.left_out,
        is_built=bool(project.toml.build),
    )


def file_bot_contents(loaded: PythonBot) -> Contents:
    source, ran = absolute(loaded.source), imported_digests(loaded)
    listed, matched, missing = expand_declared(source.parent, loaded.files)
    if missing:
        raise BadBot(f"{loaded.qualified_name} declares {missing[0]}: No such file or directory")
    files = {source, absolute(loaded.entry), *ran, *listed, *matched}
    import_path = [absolute(folder) for folder in loaded.import_path]
    root = Path(os.path.commonpath([*(file.parent for file in files), *import_path]))

    def relative(path: Path) -> str:
        return path.relative_to(root).as_posix()

    layout = FileBot(
        entry=relative(absolute(loaded.entry)),
        class_name=loaded.class_name,
        source=relative(source),
        qualified_name=loaded.qualified_name,
        listed=[relative(path) for path in listed],
        import_path=[relative(folder) for folder in import_path],
    )
    params = json.loads(loaded.changed_params or "{}")
    return Contents(root, sorted(map(relative, files)), params, layout, ran)


def imported_digests(loaded: PythonBot) -> dict[Path, bytes]:
    return {absolute(source.path): source.sha256 for source in loaded.sources}
