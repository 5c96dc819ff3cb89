"""The loader: imports a Python bot, finds its class, and notes the local files that it ran."""

import hashlib
import importlib.util
import inspect
import os
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.machinery import ExtensionFileLoader, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from sixgun.errors import BadBot, SixgunError
from sixgun.games import AnyBot, AnyGame, Bot, _registry
from sixgun.games.bot import overrides
from sixgun.runtime.inline import BOT_ERRORS, explain
from sixgun.runtime.protocol import fitted
from sixgun.v1.pipe_pb2 import PythonBot

ADDED_TO_PATH: set[str] = set()
"""The folders that were put on `sys.path` for bots. Other bots' processes do not inherit them."""

_OUR_PACKAGES = ("sixgun", "sixgun_bots", "sixgun_server")
_STANDARD_LIBRARY = f"{Path(inspect.__file__).parent}{os.sep}"
_INSTALLED = re.compile(r"[/\\](site|dist)-packages[/\\]")


@dataclass(frozen=True)
class Entry:
    """Where a Python bot's class is: in a file or in a module."""

    file: str = ""
    module: str = ""
    class_name: str = ""
    """Empty for the only bot that the module has for the game."""
    root: str = ""
    """A folder bot's folder. Its packages are inside it, whatever the folder is called."""
    import_path: tuple[str, ...] = ()


class Sources:
    """From when it is made until `close`, it sees each local module that this process imports."""

    def __init__(self, entry: Entry) -> None:
        self.on_import: Callable[[str], object] = lambda path: None
        self.found: dict[str, tuple[str, bytes]] = {}
        """By path, each module's name and the digest of the bytes that ran."""
        self._entry = entry
        self._usual_code = usual_code = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
            if not self._is_local(fullname, loader.path):
                return usual_code(loader, fullname)
            # Cached bytecode would miss an edit that keeps the size and falls in the same second.
            source = loader.get_data(loader.path)
            self._record(fullname, loader.path, source)
            return compile(source, loader.path, "exec", dont_inherit=True)

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign,assignment]

    def close(self) -> None:
        SourceFileLoader.get_code = self._usual_code  # type: ignore[method-assign]

    def describe(self, module: ModuleType, bot: type[AnyBot]) -> PythonBot:
        for name, loaded in list(sys.modules.items()):
            loader = getattr(loaded, "__dict__", {}).get("__loader__")
            if isinstance(loader, ExtensionFileLoader) and self._is_local(name, loader.path):
                self._record(name, loader.path, Path(loader.path).read_bytes())
        described = PythonBot(
            entry=fitted(file_of(module)),
            class_name=self._entry.class_name,
            source=fitted(file_of(sys.modules.get(bot.__module__)) or file_of(module)),
            qualified_name=bot.__qualname__,
            import_path=map(fitted, dict.fromkeys(self._import_roots())),
            files=declared_files(bot),
        )
        for path, (_, digest) in self.found.items():
            described.sources.add(path=fitted(path), sha256=digest)
        return described

    def _is_local(self, name: str, path: str) -> bool:
        package = self._entry.module.partition(".")[0]
        return path == self._entry.file or is_local(name, path, package)

    def _record(self, name: str, path: str, content: bytes) -> None:
        if (path := os.path.abspath(path)) not in self.found:  # noqa: PTH100
            self.found[path] = name, hashlib.sha256(content).digest()
            self.on_import(path)

    def _import_roots(self) -> Iterator[str]:
        """Yield the folders of `sys.path`, in order, that some local module was found in."""
        for folder in sys.path:
            root = Path(folder).resolve()
            for path, (name, _) in self.found.items():
                named, file = root.joinpath(*name.split(".")), Path(path)
                if named in (file.parent, file.with_name(file.name.partition(".")[0])):
                    yield str(root)


def load(bot: str, entry: Entry, game: AnyGame) -> tuple[ModuleType, type[AnyBot]]:
    """Import the bot named `bot` into this process, and return its module and checked class."""
    try:
        module = _import(bot, entry)
    except SixgunError:
        raise
    except SyntaxError as error:
        place = f" ({error.filename}, line {error.lineno})" if error.filename else ""
        raise BadBot(f"{bot} is not valid Python: {error.msg}{place}") from error
    except BOT_ERRORS as error:
        raise BadBot(f"{bot} failed while it was loading:\n{explain(error)}") from error
    if not entry.class_name:
        return module, checked_bot(_only_bot(bot, module, game), game, bot)
    found: object = module
    for name in entry.class_name.split("."):
        if not hasattr(found, name):
            raise BadBot(f"{bot.rpartition(':')[0] or bot} has no class {entry.class_name!r}")
        found = getattr(found, name)
    return module, checked_bot(found, game, bot)


def _import(bot: str, entry: Entry) -> ModuleType:
    name, folders = module_name(entry) if entry.file else (entry.module, [])
    first = list(dict.fromkeys([*folders, *entry.import_path]))
    # A console script, unlike `python`, does not look in the current folder.
    last = [] if first or name.partition(".")[0] in _OUR_PACKAGES else [str(Path.cwd())]
    ADDED_TO_PATH.update({*first, *last}.difference(sys.path))
    sys.path[:] = dict.fromkeys([*first, *sys.path, *last])
    if entry.file:
        # A module of the caller's own may have the name already.
        file, top = Path(entry.file), name.partition(".")[0]
        own = (file, Path(folders[-1], top, "__init__.py"))
        is_taken = top in sys.modules and Path(file_of(sys.modules[top])) not in own
        return _import_file(_fallback_name(file) if is_taken else name, file)
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise BadBot(f"there is no module {name!r} for the bot {bot}") from None


def _import_file(name: str, file: Path) -> ModuleType:
    """Import this very file, whatever its suffix, after any packages that it is in."""
    parent, _, own = name.rpartition(".")
    if parent and parent not in sys.modules:
        folder = file.parent.parent if file.name == "__init__.py" else file.parent
        _import_file(parent, folder / "__init__.py")
    if file_of(sys.modules.get(name)) == str(file):
        return sys.modules[name]
    loader = SourceFileLoader(name, str(file))
    spec = importlib.util.spec_from_file_location(name, file, loader=loader)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        loader.exec_module(module)
    except BaseException:
        sys.modules.pop(name, None)
        raise
    if parent:
        setattr(sys.modules[parent], own, module)
    return module


def file_of(module: object) -> str:
    return getattr(module, "__file__", None) or ""


def is_local(module: str, file: str, bot_package: str = "") -> bool:
    """Whether a module is the author's own code, which counts towards a bot's version."""
    package = module.partition(".")[0]
    if package == bot_package:
        return True
    return not (
        package in _OUR_PACKAGES
        or file.startswith(_STANDARD_LIBRARY)
        or _INSTALLED.search(file)
        or package in _plug_in_packages()
    )


def _plug_in_packages() -> set[str]:
    """A plug-in game may lie outside site-packages, as it does in the sandbox."""
    found = map(_registry.package_of, list(_registry.loaded.values()))
    return {package.module.partition(".")[0] for package in found if package}


def module_name(entry: Entry) -> tuple[str, list[str]]:
    """Return a file's name as a module, and the folders to put first on `sys.path`.

    The name does not depend on where the file is kept, so that pickles outlive a move. A file in
    a package is named as part of it, and can also import the files beside it by their bare names.
    """
    file = Path(entry.file)
    if file.suffix != ".py" or not _is_free(file.stem, in_package=True):
        return _fallback_name(file), [str(file.parent)]
    parts, top = [] if file.stem == "__init__" else [file.stem], file.parent
    while (top / "__init__.py").is_file() and str(top) != entry.root and _is_free(top.name):
        parts.insert(0, top.name)
        top = top.parent
    if not parts or not _is_free(parts[0]):
        return _fallback_name(file), [str(file.parent)]
    return ".".join(parts), list(dict.fromkeys([str(file.parent), str(top)]))


def _is_free(name: str, in_package: bool = False) -> bool:
    taken = name in sys.stdlib_module_names or name in (*_OUR_PACKAGES, "google", "__main__")
    return bool(name) and "." not in name and (in_package or not taken)


def _fallback_name(file: Path) -> str:
    return "_sixgun_bot_" + re.sub(r"\W", "_", file.stem)


def checked_bot(bot: object, game: AnyGame, name: str) -> type[AnyBot]:
    if not (inspect.isclass(bot) and issubclass(bot, Bot)):
        raise BadBot(f"{name} is not a subclass of {game.name}.Bot")
    if refusal := _refusal(bot, game):
        raise BadBot(f"{name}: {refusal}")
    if not _can_act(bot):
        raise BadBot(f"{name} has neither an act nor an act_batch method")
    for hook in ("setup", "act_batch"):
        if not overrides(bot, hook):
            continue
        if list(inspect.signature(getattr(bot, hook)).parameters)[:1] in (["self"], ["cls"]):
            raise BadBot(f"{bot.__name__}.{hook} is called on the class: put @classmethod above it")
    return bot


def _refusal(bot: type[AnyBot], game: AnyGame) -> str:
    """Say why a bot cannot play a game, or return ""."""
    try:
        bot.check_game(game)
    except SixgunError as error:
        return str(error)
    return ""


def _can_act(bot: type[AnyBot]) -> bool:
    return overrides(bot, "act") or overrides(bot, "act_batch")


def _only_bot(name: str, module: ModuleType, game: AnyGame) -> type[AnyBot]:
    exported = getattr(module, "__all__", ())
    bots = [
        value
        for key, value in vars(module).items()
        if inspect.isclass(value)
        and issubclass(value, Bot)
        and (value.__module__ == module.__name__ or key in exported)
    ]
    if not bots:
        raise BadBot(f"{name} defines no subclass of {game.name}.Bot")
    fitting = [bot for bot in dict.fromkeys(bots) if _can_act(bot) and not _refusal(bot, game)]
    fitting = [bot for bot in fitting if bot.game] or fitting
    if len(fitting) > 1:
        names = ", ".join(bot.__name__ for bot in fitting)
        file = name if ".py" in name.lower() else Path(module.__file__ or name).name
        raise BadBot(
            f"{name} has several bots ({names}): name one, as in {file}:{names.split()[-1]}"
        )
    return (fitting or [bot for bot in bots if not bot.game] or bots)[0]


def declared_files(bot: type[AnyBot]) -> list[str]:
    files = [bot.files] if isinstance(bot.files, str | os.PathLike) else bot.files
    return [os.fspath(name) for name in files]
