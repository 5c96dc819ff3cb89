"""Works out what a bot's name means, without running any of its code."""

import json
import os
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from sixgun.errors import BadBot
from sixgun.runtime.bot_toml import FILE_NAME, BotToml, read_bot_toml
from sixgun.runtime.files import CLUTTER, MANIFEST
from sixgun.runtime.importing import Entry
from sixgun.runtime.params import SEPARATOR, Params, changed_params, parse_params

__all__ = ["MANIFEST", "Project", "find_project", "registered_names", "split_name"]

_MISNAMED = (FILE_NAME, f"{FILE_NAME}.txt")
_GROUP = "sixgun.bots"
_BUNDLED = ("sixgun_bots.", "sixgun.lab.")


@dataclass(frozen=True)
class Project:
    """A bot as a command names it."""

    name: str
    """As it was typed, with any parameters."""
    entry: Entry | None = None
    """Where a Python bot's class is. None for a program."""
    params: Params = field(default_factory=dict)
    """As given. Only a Python bot's own process knows their types."""
    folder: Path | None = None
    """Where it runs. None keeps the caller's working folder."""
    toml: BotToml | None = None
    bundled: bool = False
    """It runs in the caller's process: it ships with Sixgun, or is in the caller's own script."""
    untrusted: bool = False
    """It is other people's code, such as a downloaded submission, and runs only in a sandbox."""
    alone: bool = False
    """It is a file among other people's, so its sandbox shows nothing that lies beside it."""

    @property
    def is_program(self) -> bool:
        return self.entry is None

    @property
    def defaults(self) -> Params:
        return self.toml.params if self.toml else {}

    def program_params(self) -> Params:
        """Return a program's parameters that differ from those in its bot.toml."""
        return changed_params(self.name, self.params, self.defaults)


def find_project(name: str) -> Project:
    """Resolve a file, `module:Class`, a registered name, a folder or a zip, and `,NAME=VALUE`."""
    bot, params = split_name(name)
    project = _find(bot)
    project = replace(project, name=name, params={**project.params, **params})
    if project.is_program:
        _check_sendable(project)
    return project


def _check_sendable(project: Project) -> None:
    """Refuse a program's parameter that its `setup` message could not hold."""
    from google.protobuf.struct_pb2 import Struct

    for key, value in {**project.defaults, **project.program_params()}.items():
        try:
            Struct().update({key: value})
        except (OverflowError, ValueError, RecursionError) as error:
            raise BadBot(f"{project.name}: the parameter {key} cannot be sent: {error}") from None


def split_name(name: str) -> tuple[str, dict[str, str]]:
    """Separate a bot from its parameters. A path that exists may have commas of its own."""
    pieces = SEPARATOR.split(name)
    for count in range(len(pieces), 0, -1):
        bot = ",".join(pieces[:count])
        file, _, class_name = bot.rpartition(":")
        if count == 1 or _exists(bot) or (class_name.isidentifier() and _exists(file)):
            break
    return bot, parse_params(bot, pieces[count:])


def registered_names() -> list[str]:
    return sorted(_registered())


@cache
def _registered() -> dict[str, tuple[str, str]]:
    """Map each entry point's name to its module and attribute."""
    from importlib.metadata import entry_points

    found = reversed(list(entry_points(group=_GROUP)))
    return {point.name: (point.module, point.attr or "") for point in found}


def _exists(text: str) -> bool:
    # Unlike Path.exists, this does not raise for a name that is too long.
    return bool(text) and os.path.exists(os.path.expanduser(text))  # noqa: PTH110, PTH111


def _find(bot: str) -> Project:
    if bot in _registered():
        module, attribute = _registered()[bot]
        entry = Entry(module=module, class_name=attribute)
        return Project(bot, entry, bundled=module.startswith(_BUNDLED))
    if _exists(bot):
        path = Path(bot).expanduser()
        if path.is_dir():
            return _folder_project(bot, _unwrapped(path))
        if path.suffix.lower() == ".zip":
            return _zip_project(bot, path)
        if path.name == FILE_NAME:
            return _folder_project(bot, path.parent)
    if python := _python_entry(bot, Path()):
        folders = Path(python.file).parents if python.file else ()
        is_downloaded = any(os.path.isfile(folder / MANIFEST) for folder in folders)  # noqa: PTH113
        return Project(bot, python, bundled=python.module == "__main__", untrusted=is_downloaded)
    if "," in bot:
        raise BadBot(f"unknown bot {bot!r}: a parameter is written BOT,NAME=VALUE")
    if _exists(bot):
        raise BadBot(f"{bot} is not a Python file: for a program, name a folder with a {FILE_NAME}")
    raise BadBot(
        f"unknown bot {bot!r}: give file.py, file.py:Class, module:Class, a folder "
        f"or one of {', '.join(registered_names())}"
    )


def _zip_project(bot: str, path: Path) -> Project:
    from sixgun.runtime.zips import extracted

    folder = _innermost(top := extracted(path))
    sources = [file for file in _visible(folder) if _is_python(file.name)]
    if not _is_bot_folder(folder):
        if len(sources) != 1:
            raise BadBot(f'{path} has no {FILE_NAME}: add one that says bot = "main.py"')
        return Project(bot, Entry(file=str(sources[0].resolve())))
    try:
        return _folder_project(bot, folder)
    except BadBot as error:
        raise BadBot(str(error).replace(str(top), str(path))) from None


def _unwrapped(folder: Path) -> Path:
    """Return the bot's folder that this one only wraps, or else this one."""
    return inner if _is_bot_folder(inner := _innermost(folder)) else folder


def _innermost(folder: Path) -> Path:
    while not _is_bot_folder(folder):
        # A README or a report may lie beside the bot's folder.
        inside = [it for it in _visible(folder) if it.is_dir() or _is_python(it.name)]
        if len(inside) != 1 or inside[0].is_symlink() or not inside[0].is_dir():
            break
        folder = inside[0]
    return folder


def _is_bot_folder(folder: Path) -> bool:
    return (folder / FILE_NAME).exists() or (folder / MANIFEST).is_file()


def _visible(folder: Path) -> list[Path]:
    return [it for it in folder.iterdir() if not (it.name.startswith(".") or it.name in CLUTTER)]


def _python_entry(bot: str, base: Path) -> Entry | None:
    where, _, class_name = (bot, "", "") if _is_python(bot) else bot.rpartition(":")
    if "," in class_name:
        return None
    if _is_python(where):
        path = base / os.path.expanduser(where)  # noqa: PTH111
        if not os.path.isfile(path):  # noqa: PTH113
            raise BadBot(f"there is no bot file {where if base == Path() else path}")
        return Entry(file=str(path.resolve()), class_name=class_name)
    if where and not set(where + class_name) & set("/\\"):
        return Entry(module=where, class_name=class_name)
    return None


def _is_python(name: str) -> bool:
    return name.lower().endswith(".py")


def _folder_project(bot: str, path: Path) -> Project:
    folder = path.resolve()
    params: Params = {}
    if packed := (folder / MANIFEST).is_file():
        try:
            manifest = json.loads((folder / MANIFEST).read_bytes())
            params = dict(manifest["params"])
            if layout := manifest["file_bot"]:
                entry = Entry(
                    file=str(folder / layout["entry"]),
                    class_name=layout["class_name"],
                    root=str(folder),
                    import_path=tuple(str(folder / name) for name in layout["import_path"]),
                )
                beside = (folder / layout["source"]).parent
                return Project(bot, entry, params, beside, untrusted=True)
        except (ValueError, LookupError, TypeError, RecursionError):
            raise BadBot(f"{path / MANIFEST} is damaged") from None
    if not (folder / FILE_NAME).exists():
        if misnamed := [it.name for it in _visible(folder) if it.name.lower() in _MISNAMED]:
            raise BadBot(f"the folder {path} has no {FILE_NAME}: rename its {misnamed[0]}")
        raise BadBot(
            f'the folder {path} has no {FILE_NAME}: add one that says bot = "main.py", '
            "or name the bot's file"
        )
    toml = read_bot_toml(path / FILE_NAME)
    if toml.run:
        return Project(bot, None, params, folder, toml, untrusted=packed)
    python = _python_entry(toml.bot, path)
    if python is None:
        raise BadBot(
            f'{path / FILE_NAME}: bot is "file.py", "file.py:Class" or "module:Class", '
            f"not {toml.bot!r}; for another language, use run"
        )
    python = replace(python, root=str(folder), import_path=(str(folder),))
    return Project(bot, python, params, folder, toml, untrusted=packed)
