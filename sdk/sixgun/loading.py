"""From a bot's name on the command line to its class."""

import hashlib
import importlib.util
import inspect
import sys
from functools import cache
from importlib import import_module
from importlib.machinery import SourceFileLoader
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from sixgun._calling import BOT_ERRORS, explain
from sixgun.errors import BadBot, SixgunError
from sixgun.games import AnyBot, AnyGame, Bot
from sixgun.games.bot import overrides

__all__ = ["bot_version", "load_bot", "registered_bots"]

_GROUP = "sixgun.bots"
_bot_folders: set[Path] = set()


def registered_bots() -> list[str]:
    return sorted(entry_points(group=_GROUP).names)


def load_bot(spec: str, game: AnyGame) -> type[AnyBot]:
    """The class that `file.py`, `file.py:Class`, `module:Class` or a registered name means.

    A file or an entry point's module may hold a bot for each game.
    """
    where, _, name = (spec, "", "") if _is_file(spec) else spec.rpartition(":")
    try:
        found = _import(spec, where)
    except SixgunError:
        raise
    except SyntaxError as error:
        place = f" ({error.filename}, line {error.lineno})" if error.filename else ""
        raise BadBot(f"{spec} is not valid Python: {error.msg}{place}") from error
    except BOT_ERRORS as error:
        raise BadBot(f"{spec} failed while it was loading:\n{explain(error)}") from error
    if where and name:
        if not hasattr(found, name):
            raise BadBot(f"{where} has no class {name!r}")
        found = getattr(found, name)
    elif isinstance(found, ModuleType):
        found = _only_bot(spec, found, game)
    return checked_bot(found, game, spec)


def checked_bot(bot: object, game: AnyGame, name: str) -> type[AnyBot]:
    if not (inspect.isclass(bot) and issubclass(bot, Bot)):
        raise BadBot(f"{name} is not a subclass of {game.name}.Bot")
    if bot.game not in (None, game):
        raise BadBot(f"{name} plays {bot.game and bot.game.name}, not {game.name}")
    if not _can_act(bot):
        raise BadBot(f"{name} has neither an act nor an act_batch method")
    for hook in ("setup", "act_batch"):
        if list(inspect.signature(getattr(bot, hook)).parameters)[:1] in (["self"], ["cls"]):
            raise BadBot(f"{bot.__name__}.{hook} is called on the class: put @classmethod above it")
    return bot


def bot_version(bot: type[AnyBot]) -> str:
    """A hash of the bot's file and the `files` that it declares."""
    source = getattr(sys.modules[bot.__module__], "__file__", None)
    if source is None:
        raise BadBot(f"{bot.__name__} has no file to hash: name its version yourself")
    digest = hashlib.sha256(bot.__qualname__.encode())
    declared = [bot.files] if isinstance(bot.files, str) else bot.files
    for path in (Path(source), *(Path(source).parent / name for name in declared)):
        try:
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        except OSError as error:
            raise BadBot(f"{bot.__name__} declares {path}: {error.strerror}") from None
    return digest.hexdigest()[:12]


def _is_file(name: str) -> bool:
    return name.lower().endswith(".py")


def _import(spec: str, where: str) -> object:
    if _is_file(where):
        path = Path(where).expanduser()
        if not path.is_file():
            raise BadBot(f"there is no bot file {where}")
        return _import_file(path.resolve())
    if where:
        # A console script, unlike `python`, does not look in the current folder.
        if "" not in sys.path:
            sys.path.append("")
        try:
            return import_module(where)
        except ModuleNotFoundError as error:
            if not f"{where}.".startswith(f"{error.name}."):
                raise
            raise BadBot(f"there is no module {where!r} for the bot {spec}") from None
    return _registered(spec)


@cache
def _registered(spec: str) -> object:
    for entry in entry_points(group=_GROUP, name=spec):
        return entry.load()
    raise BadBot(
        f"unknown bot {spec!r}: give file.py, file.py:Class, module:Class "
        f"or one of {', '.join(registered_bots())}"
    )


@cache
def _import_file(path: Path) -> ModuleType:
    _look_first_in(path.parent)
    name = f"_sixgun_bot_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    spec = importlib.util.spec_from_file_location(
        name, path, loader=SourceFileLoader(name, str(path))
    )
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    # Cached bytecode would miss an edit that keeps the file's size and falls in the same second.
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def _look_first_in(folder: Path) -> None:
    """Let a bot import the files beside it, even if another bot's folder has the same names.

    Otherwise comparing new/bot.py with old/bot.py would run both on one of their helpers.
    """
    others = _bot_folders - {folder}
    for name, module in list(sys.modules.items()) if others else ():
        top = name.partition(".")[0]
        file = Path(getattr(module, "__dict__", {}).get("__file__") or "")
        if any(file == other / f"{top}.py" or other / top in file.parents for other in others):
            del sys.modules[name]
    _bot_folders.add(folder)
    sys.path.insert(0, str(folder))


def _can_act(bot: type[AnyBot]) -> bool:
    return overrides(bot, "act") or overrides(bot, "act_batch")


def _only_bot(spec: str, module: ModuleType, game: AnyGame) -> type[AnyBot]:
    exported = getattr(module, "__all__", ())
    bots = [
        value
        for name, value in vars(module).items()
        if inspect.isclass(value)
        and issubclass(value, Bot)
        and (value.__module__ == module.__name__ or name in exported)
    ]
    if not bots:
        raise BadBot(f"{spec} defines no subclass of {game.name}.Bot")
    fitting = [bot for bot in dict.fromkeys(bots) if bot.game in (None, game) and _can_act(bot)]
    if len(fitting) > 1:
        names = ", ".join(bot.__name__ for bot in fitting)
        raise BadBot(
            f"{spec} has several bots ({names}): name one, as in {spec}:{names.split()[-1]}"
        )
    return (fitting or bots)[0]
