"""In a Python bot's own process: imports the bot, and tracks the local code that it runs."""

import hashlib
import importlib
import os
import sys
from collections.abc import Callable, Iterator
from importlib.machinery import ExtensionFileLoader, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from sixgun.games import AnyBot
from sixgun.runtime import importing
from sixgun.runtime.importing import Entry
from sixgun.v1.pipe_pb2 import PythonBot


class Sources:
    """Once made, it sees every local module that this process imports."""

    def __init__(self, entry: Entry) -> None:
        self.on_import: Callable[[str], object] = lambda path: None
        self._entry = entry
        self._package = entry.module.partition(".")[0]
        self._digests: dict[str, bytes] = {}
        self._names: dict[str, str] = {}
        cached_code = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
            if not self._is_local(fullname, loader.path):
                return cached_code(loader, fullname)
            # Cached bytecode would miss an edit that keeps the size and falls in the same second.
            source = loader.get_data(loader.path)
            self._record(fullname, loader.path, source)
            return compile(source, loader.path, "exec", dont_inherit=True)

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign,assignment]

    def _is_local(self, name: str, path: str) -> bool:
        return path == self._entry.file or importing.is_local(name, path, self._package)

    def _record(self, name: str, path: str, content: bytes) -> None:
        path = os.path.abspath(path)  # noqa: PTH100
        if path not in self._digests:
            self._digests[path] = hashlib.sha256(content).digest()
            self._names[path] = name
            self.on_import(path)

    def import_bot(self, bot: str, caller_path: list[str]) -> ModuleType:
        entry = self._entry
        if not entry.file:
            sys.path[:0] = entry.import_path or caller_path
            if not entry.import_path:
                sys.path.append(str(Path.cwd()))
            return importing.import_named_module(entry.module, bot)
        name, folders = importing.module_name(entry)
        sys.path[:0] = dict.fromkeys([*folders, *entry.import_path])
        sys.path += [folder for folder in caller_path if folder not in sys.path]
        module = _import_file(name, Path(entry.file))
        sys.modules[importing.released_module_name(Path(entry.file))] = module
        return module

    def describe(self, module: ModuleType, bot: type[AnyBot]) -> PythonBot:
        for name, loaded in list(sys.modules.items()):
            loader = getattr(loaded, "__dict__", {}).get("__loader__")
            if isinstance(loader, ExtensionFileLoader) and self._is_local(name, loader.path):
                self._record(name, loader.path, Path(loader.path).read_bytes())
        entry = _file_of(module)
        source = _file_of(sys.modules.get(bot.__module__)) or entry
        return PythonBot(
            entry=_text(entry),
            class_name=self._entry.class_name,
            source=_text(source),
            qualified_name=bot.__qualname__,
            sources=[
                PythonBot.Source(path=_text(path), sha256=digest)
                for path, digest in self._digests.items()
            ],
            import_path=map(_text, dict.fromkeys(self._import_roots())),
            files=importing.declared_files(bot),
        )

    def _import_roots(self) -> Iterator[str]:
        """Yield the folders of `sys.path`, in order, that some local module was found in."""
        for folder in sys.path:
            root = Path(folder).resolve()
            for path, name in self._names.items():
                named, file = root.joinpath(*name.split(".")), Path(path)
                if named in (file.parent, file.with_name(file.name.partition(".")[0])):
                    yield str(root)


def _import_file(name: str, file: Path) -> ModuleType:
    """Import this very file under a name, after any packages that it is in."""
    parent, _, own = name.rpartition(".")
    if parent and parent not in sys.modules:
        folder = file.parent.parent if file.name == "__init__.py" else file.parent
        _import_file(parent, folder / "__init__.py")
    if _file_of(sys.modules.get(name)) == str(file):
        return sys.modules[name]  # Its package has imported it.
    module = importing.new_module(name, file)
    assert module.__spec__ and module.__spec__.loader
    module.__spec__.loader.exec_module(module)
    if parent:
        setattr(importlib.import_module(parent), own, module)
    return module


def shadowed_files(bot: type[AnyBot], source: str) -> Iterator[str]:
    """Yield a warning for each of `files` that means another file in the working folder."""
    for name in importing.declared_files(bot):
        own, here = Path(source).parent / name, Path(name)
        if own.exists() and here.exists() and not own.samefile(here):
            yield (
                f"it lists {name} in files, but in the working folder that name means "
                f"{here.resolve()}, not {own}. Open it as Path(__file__).parent / {name!r}"
            )


def _file_of(module: Any) -> str:
    return getattr(module, "__file__", None) or ""


def _text(path: str) -> str:
    """Make a path fit a protobuf string, which must be UTF-8."""
    return path.encode(errors="backslashreplace").decode()
