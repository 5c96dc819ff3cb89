"""Imports a Python bot's module, and finds its class."""

import hashlib
import importlib.util
import inspect
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

from sixgun._calling import BOT_ERRORS, explain
from sixgun.errors import BadBot, SixgunError
from sixgun.games import AnyBot, AnyGame, Bot
from sixgun.games.bot import overrides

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


def is_local(module: str, file: str, bot_package: str = "") -> bool:
    """Whether a module is the author's own code, which counts towards a bot's version."""
    package = module.partition(".")[0]
    if package == bot_package:
        return True
    return not (
        package in _OUR_PACKAGES or file.startswith(_STANDARD_LIBRARY) or _INSTALLED.search(file)
    )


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


def released_module_name(file: Path) -> str:
    """Return the name that release 0.1 gave a bot's file, which its pickles refer to."""
    return f"_sixgun_bot_{hashlib.sha256(bytes(file)).hexdigest()[:12]}"


def new_module(name: str, file: Path) -> ModuleType:
    """Register an empty module for a file, whatever the file's suffix. The caller runs it."""
    spec = importlib.util.spec_from_file_location(
        name, file, loader=SourceFileLoader(name, str(file))
    )
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    return module


def import_named_module(name: str, bot: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise BadBot(f"there is no module {name!r} for the bot {bot}") from None


def load_class(
    bot: str, entry: Entry, game: AnyGame, import_module: Callable[[], ModuleType]
) -> tuple[ModuleType, type[AnyBot]]:
    """Import a bot's module with `import_module`, and return it with the checked class."""
    with _explained(bot):
        module = import_module()
    if not entry.class_name:
        return module, checked_bot(_only_bot(bot, module, game), game, bot)
    found: object = module
    for name in entry.class_name.split("."):
        if not hasattr(found, name):
            raise BadBot(f"{bot.rpartition(':')[0] or bot} has no class {entry.class_name!r}")
        found = getattr(found, name)
    return module, checked_bot(found, game, bot)


@contextmanager
def _explained(bot: str) -> Iterator[None]:
    try:
        yield
    except SixgunError:
        raise
    except SyntaxError as error:
        place = f" ({error.filename}, line {error.lineno})" if error.filename else ""
        raise BadBot(f"{bot} is not valid Python: {error.msg}{place}") from error
    except BOT_ERRORS as error:
        raise BadBot(f"{bot} failed while it was loading:\n{explain(error)}") from error


def checked_bot(bot: object, game: AnyGame, name: str) -> type[AnyBot]:
    if not (inspect.isclass(bot) and issubclass(bot, Bot)):
        raise BadBot(f"{name} is not a subclass of {game.name}.Bot")
    if not _plays(bot, game):
        raise BadBot(f"{name} plays {bot.game and bot.game.name}, not {game.name}")
    if not _can_act(bot):
        raise BadBot(f"{name} has neither an act nor an act_batch method")
    for hook in ("setup", "act_batch"):
        if not overrides(bot, hook):
            continue
        if list(inspect.signature(getattr(bot, hook)).parameters)[:1] in (["self"], ["cls"]):
            raise BadBot(f"{bot.__name__}.{hook} is called on the class: put @classmethod above it")
    return bot


def _plays(bot: type[AnyBot], game: AnyGame) -> bool:
    # A game under earlier rules is another object with the same name.
    return bot.game is None or bot.game.name == game.name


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
    fitting = [bot for bot in dict.fromkeys(bots) if _plays(bot, game) and _can_act(bot)]
    if len(fitting) > 1:
        names = ", ".join(bot.__name__ for bot in fitting)
        file = name if ".py" in name.lower() else Path(module.__file__ or name).name
        raise BadBot(
            f"{name} has several bots ({names}): name one, as in {file}:{names.split()[-1]}"
        )
    return (fitting or bots)[0]


def declared_files(bot: type[AnyBot]) -> list[str]:
    files = [bot.files] if isinstance(bot.files, str | os.PathLike) else bot.files
    return [os.fspath(name) for name in files]
