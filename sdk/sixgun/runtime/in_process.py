"""Loads a Python bot into the calling process, and works out the version of a class there."""

import ast
import builtins
import hashlib
import importlib
import importlib.util
import itertools
import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary

from sixgun.errors import BadBot
from sixgun.games import AnyBot, AnyGame
from sixgun.runtime import importing
from sixgun.runtime.contents import file_bot_contents, file_digest
from sixgun.runtime.importing import Entry
from sixgun.runtime.params import Params, changed_params, class_defaults
from sixgun.runtime.project import Project
from sixgun.v1.pipe_pb2 import PythonBot

ADDED_TO_PATH: set[str] = set()
"""The folders that were put on `sys.path` for bots. Other bots' processes do not inherit them."""

_SCOPE = "_sixgun_scope_"
_scope_numbers = itertools.count()
_loaded: dict[Path, ModuleType] = {}
_digests: WeakKeyDictionary[ModuleType, tuple[ModuleSpec | None, bytes]] = WeakKeyDictionary()
_parameterised: WeakKeyDictionary[type[AnyBot], tuple[type[AnyBot], Params]] = WeakKeyDictionary()


def load_in_process(project: Project, game: AnyGame) -> type[AnyBot]:
    name, entry = project.name, project.entry
    if entry is None:
        raise BadBot(f"{name} is a program, so it has no Python class to load")
    module, bot = importing.load_class(name, entry, game, partial(_import, project, entry))
    if not project.bundled:
        for imported in _local_imports(module, ""):
            _digest(imported)
    return with_params(with_params(bot, project.defaults, name), project.params, name)


def with_params(bot: type[AnyBot], params: Params, name: str) -> type[AnyBot]:
    """Return a subclass with other values for its parameters, or the class if none differs."""
    changed = changed_params(name, params, class_defaults(bot)) if params else {}
    if not changed:
        return bot
    base, earlier = _parameterised.get(bot, (bot, {}))
    values = changed_params(name, {**earlier, **changed}, class_defaults(base))
    # One subclass for each set of values, so that its `setup` runs once.
    for known, origin in _parameterised.items():
        if origin == (base, values):
            return known
    identity = {"__module__": base.__module__, "__qualname__": base.__qualname__}
    subclass: type[AnyBot] = type(base)(base.__name__, (base,), {**values, **identity})  # type: ignore[misc]
    _parameterised[subclass] = base, values
    return subclass


def params_of(bot: type[AnyBot]) -> Params:
    return _parameterised.get(bot, (bot, {}))[1]


def class_version(bot: type[AnyBot]) -> str:
    module = sys.modules.get(bot.__module__)
    file = getattr(module, "__file__", None)
    if module is None or file is None:
        raise BadBot(f"{bot.__name__} has no file to hash: name its version yourself")
    loaded = PythonBot(
        entry=file,
        source=file,
        qualified_name=bot.__qualname__,
        files=importing.declared_files(bot),
        changed_params=json.dumps(params_of(bot)),
    )
    for imported in _local_imports(module, module.__name__.partition(".")[0]):
        loaded.sources.add(path=imported.__file__ or "", sha256=_digest(imported))
    return file_bot_contents(loaded).version()


def _digest(module: ModuleType) -> bytes:
    """Return the digest of a module's file when we first saw it, since that is what runs."""
    if module not in _digests or _digests[module][0] is not module.__spec__:
        _digests[module] = module.__spec__, file_digest(Path(module.__file__ or ""))
    return _digests[module][1]


def _is_edited(module: ModuleType) -> bool:
    file = Path(module.__file__ or "")
    return not file.is_file() or _digest(module) != file_digest(file)


def _local_imports(module: ModuleType, bot_package: str) -> list[ModuleType]:
    """Return a module and the local modules that its import statements have loaded, in turn."""
    found = [module] if getattr(module, "__file__", None) else []
    for importer in found:
        scope = vars(importer).get("__builtins__", {})
        prefix = scope.get(_SCOPE, "") if isinstance(scope, dict) else ""
        for name in _imported_names(importer):
            imported = sys.modules.get(f"{prefix}.{name}") or sys.modules.get(name)
            file = getattr(imported, "__file__", None)
            if not (imported and file) or imported in found:
                continue
            if importing.is_local(name, file, bot_package) and Path(file).is_file():
                found.append(imported)
    return found


def _imported_names(module: ModuleType) -> Iterator[str]:
    try:
        tree = ast.parse(Path(module.__file__ or "").read_bytes())
    except (OSError, SyntaxError, ValueError):
        return  # It is compiled, or has been edited since it ran.
    # A bundled bot's package imports the bots of the other games, which are no part of this one.
    with_parents = not module.__name__.startswith("sixgun_bots.")
    names = [module.__name__]
    for node in _statements_that_load(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and (module.__package__ or not node.level):
            relative = "." * node.level + (node.module or "")
            base = importlib.util.resolve_name(relative, module.__package__)
            names += [base, *(f"{base}.{alias.name}" for alias in node.names)]
    for name in names:
        yield name
        while with_parents and (name := name.rpartition(".")[0]):
            yield name


def _statements_that_load(node: ast.AST) -> Iterator[ast.AST]:
    """Walk all that runs on import or in `setup`."""
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef) or child.name == "setup":
            yield child
            yield from _statements_that_load(child)


def _import(project: Project, entry: Entry) -> ModuleType:
    if entry.file:
        return _import_file(entry)
    # A console script, unlike `python`, does not look in the current folder.
    for folder in () if project.bundled else entry.import_path or ("",):
        if folder not in sys.path:
            sys.path.append(folder)
            ADDED_TO_PATH.add(folder)
    return importing.import_named_module(entry.module, project.name)


def _import_file(entry: Entry) -> ModuleType:
    file = Path(entry.file)
    if file in _loaded and not any(map(_is_edited, _local_imports(_loaded[file], ""))):
        return _loaded[file]
    name, folders = importing.module_name(entry)
    for folder in reversed([*folders, *entry.import_path]):
        if folder in sys.path:
            sys.path.remove(folder)
        else:
            ADDED_TO_PATH.add(folder)
        sys.path.insert(0, folder)
    importlib.invalidate_caches()
    scope, before = _Scope(file.parent), set(sys.modules)
    if name in sys.modules or scope.is_taken(name.partition(".")[0]):
        name = f"{scope.name}.{name}"
    if "." in name:
        importlib.import_module(name.rpartition(".")[0])
    module = importing.new_module(name, file)
    sys.modules[importing.released_module_name(file)] = module
    try:
        _ScopedLoader(name, entry.file, scope).exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    _loaded[file] = module
    for imported in _local_imports(module, ""):
        # A module that the caller had imported stays shared with the caller.
        if imported.__name__ not in before:
            _Scope.owners[imported.__name__] = file.parent
    return module


class _Scope:
    """A private package for a bot's helpers whose names another bot, or an older edit, holds.

    Nothing is ever removed from `sys.modules`. Only import statements are redirected, so this is
    no substitute for a process of the bot's own.
    """

    owners: dict[str, Path] = {}  # noqa: RUF012
    """For each local module, the folder of the bot that first imported it."""

    def __init__(self, folder: Path) -> None:
        self.name = f"{_SCOPE}{next(_scope_numbers)}"
        self._taken = {
            name.partition(".")[0]
            for name, owner in self.owners.items()
            if name in sys.modules and (owner != folder or _is_edited(sys.modules[name]))
        }
        if any(self.owners[name] == folder for name in self.owners.keys() & self._taken):
            # An unchanged helper may hold on to an edited one.
            self._taken.update(name.partition(".")[0] for name in self.owners)
        package = sys.modules[self.name] = ModuleType(self.name)
        package.__path__ = sys.path
        package.__spec__ = ModuleSpec(self.name, None, is_package=True)
        self.builtins = {**vars(builtins), "__import__": self._import, _SCOPE: self.name}
        self.is_needed = bool(self._taken)
        if self.is_needed:
            sys.meta_path.insert(0, self)

    def is_taken(self, name: str) -> bool:
        return name in self._taken

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.startswith(f"{self.name}.") else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _ScopedLoader(name, spec.loader.path, self)
        return spec

    def _import(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] = (),
        level: int = 0,
    ) -> ModuleType:
        if level == 0 and self.is_taken(name.partition(".")[0]):
            return builtins.__import__(name, {"__package__": self.name}, None, fromlist, 1)
        return builtins.__import__(name, globals, locals, fromlist, level)


class _ScopedLoader(SourceFileLoader):
    def __init__(self, name: str, path: str, scope: _Scope) -> None:
        super().__init__(name, path)
        self._scope = scope

    def exec_module(self, module: ModuleType) -> None:
        # Cached bytecode would miss an edit that keeps the size and falls in the same second.
        source = Path(self.path).read_bytes()
        _digests[module] = module.__spec__, hashlib.sha256(source).digest()
        if self._scope.is_needed:
            vars(module)["__builtins__"] = self._scope.builtins
        exec(compile(source, self.path, "exec", dont_inherit=True), vars(module))
