"""What a bot's class needs in the caller's own process: reloading, parameters and a version."""

import ast
import importlib.util
import json
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from weakref import WeakKeyDictionary

from sixgun.errors import BadBot
from sixgun.games import AnyBot, AnyGame
from sixgun.runtime import importing
from sixgun.runtime.contents import file_bot_contents, file_digest
from sixgun.runtime.importing import Entry, file_of
from sixgun.runtime.params import Params, changed_params, class_defaults
from sixgun.runtime.project import Project
from sixgun.runtime.protocol import fitted
from sixgun.v1.pipe_pb2 import PythonBot

_lock = threading.RLock()
_imported: dict[str, Path] = {}
"""The local modules that bots' files have imported, each with its bot's folder."""
_digests: WeakKeyDictionary[ModuleType, tuple[ModuleSpec | None, bytes]] = WeakKeyDictionary()
_described: WeakKeyDictionary[type[AnyBot], PythonBot] = WeakKeyDictionary()
_parameterised: WeakKeyDictionary[type[AnyBot], tuple[type[AnyBot], Params]] = WeakKeyDictionary()


def load_in_process(project: Project, game: AnyGame) -> type[AnyBot]:
    name, entry = project.name, project.entry
    if entry is None:
        raise BadBot(f"{name} is a program, so it has no Python class to load")
    if project.bundled:
        _, bot = importing.load(name, entry, game)
    else:
        with _lock, _own_helpers(entry):
            _, bot = importing.load(name, entry, game)
            # Now, before a later load takes its modules out of `sys.modules`.
            _described[bot] = _describe(bot)
    return with_params(with_params(bot, project.defaults, name), project.params, name)


@contextmanager
def _own_helpers(entry: Entry) -> Iterator[None]:
    """Have a file import its helpers afresh, if those loaded are edited or another folder's."""
    if not entry.file:
        yield
        return
    folder = Path(entry.file).parent
    held = {name: sys.modules[name] for name in _imported if name in sys.modules}
    if any(_imported[name] != folder or _is_edited(module) for name, module in held.items()):
        for name in held:
            del sys.modules[name]
        _imported.clear()
    importlib.invalidate_caches()
    with closing(importing.Sources(entry)) as sources:
        try:
            yield
        finally:
            for name, digest in sources.found.values():
                if module := sys.modules.get(name):
                    _imported[name], _digests[module] = folder, (module.__spec__, digest)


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
    base, params = _parameterised.get(bot, (bot, {}))
    loaded = PythonBot(changed_params=json.dumps(params), files=importing.declared_files(bot))
    loaded.MergeFrom(_described.get(base) or _describe(base))
    if not loaded.source:
        raise BadBot(f"{bot.__name__} has no file to hash: name its version yourself")
    return file_bot_contents(loaded).version()


def _describe(bot: type[AnyBot]) -> PythonBot:
    """The caller may have imported the class itself, unwatched, so this reads import statements."""
    module = sys.modules.get(bot.__module__)
    file = fitted(file_of(module))
    loaded = PythonBot(entry=file, source=file, qualified_name=bot.__qualname__)
    found = [module] if module and file else []
    for importer in found:
        loaded.sources.add(path=fitted(file_of(importer)), sha256=_digest(importer))
        for name in _imported_names(importer):
            path = file_of(sys.modules.get(name))
            is_local = path and importing.is_local(name, path, bot.__module__.partition(".")[0])
            if is_local and sys.modules[name] not in found and Path(path).is_file():
                found.append(sys.modules[name])
    return loaded


def _digest(module: ModuleType) -> bytes:
    """Return the digest of a module's file when we first saw it, since that is what runs."""
    if module not in _digests or _digests[module][0] is not module.__spec__:
        _digests[module] = module.__spec__, file_digest(Path(file_of(module)))
    return _digests[module][1]


def _is_edited(module: ModuleType) -> bool:
    file = Path(file_of(module))
    return not file.is_file() or _digest(module) != file_digest(file)


def _imported_names(module: ModuleType) -> Iterator[str]:
    try:
        tree = ast.parse(Path(file_of(module)).read_bytes())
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
