"""Finds the installed games, which packages name under the entry point `sixgun.games`."""

import hashlib
import json
import re
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sixgun.errors import BadSetup
from sixgun.games.game import AnyGame, Game

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

NAME = re.compile(r"[a-z][a-z0-9_-]{0,31}")
NAME_RULE = "up to 32 lower-case letters, digits, _ and -, with a letter first"

_ATTRIBUTES = ("name", "seats", "view_type", "action_type", "event_type")

loaded: dict[str, AnyGame] = {}


class UnknownGame(BadSetup):
    """A game that is not installed, or whose plug-in does not load."""


class Package(NamedTuple):
    """The installed package that holds a plug-in."""

    name: str
    version: str
    module: str


def names() -> tuple[str, ...]:
    return tuple(sorted(entry_points(), key=lambda name: (not is_built_in(name), name)))


def get(name: str) -> AnyGame:
    """Return the game with this name, under its newest rules. Raises BadSetup if there is none."""
    if name not in loaded:
        # A bot's process starts sooner if it need not read every package's entry points.
        built_in = is_built_in(name)
        loaded[name] = import_module(f"{__package__}.{name}").GAME if built_in else _load(name)
    return loaded[name]


def package_of(game: AnyGame) -> Package | None:
    """Return the package that installed a game, or None for one that comes with Sixgun."""
    if is_built_in(game.name) or game.name not in entry_points():
        return None
    point = entry_points()[game.name][0]
    assert point.dist
    return Package(point.dist.name, point.dist.version, point.module)


def fingerprint(game: AnyGame) -> str:
    """Return text that differs between two versions of a plug-in, or "" for a built-in game.

    It covers the plug-in's source and tables, since authors edit those without a new version.
    """
    package = package_of(game)
    return _fingerprint(get(game.name), package) if package else ""


@cache
def _fingerprint(game: AnyGame, package: Package) -> str:
    file = Path(import_module(package.module).__file__ or "")
    whole_folder = file.stem == "__init__" or "." in package.module
    sources = (
        [*file.parent.rglob("*.py"), *file.parent.rglob("*.proto")] if whole_folder else [file]
    )
    digest = hashlib.sha256(json.dumps(game.table_data(), sort_keys=True).encode())
    for source in sorted(sources, key=Path.as_posix):
        if not source.name.endswith("_pb2.py"):
            digest.update(source.read_bytes().replace(b"\r\n", b"\n"))
    return f"{package.name} {package.version} ({digest.hexdigest()[:12]})"


@cache
def entry_points() -> dict[str, list["EntryPoint"]]:
    from importlib import metadata

    found: dict[str, list[EntryPoint]] = {}
    for point in metadata.entry_points(group="sixgun.games"):
        found.setdefault(point.name, []).append(point)
    return found


@cache
def _built_in_names() -> frozenset[str]:
    return frozenset(file.parent.name for file in Path(__file__).parent.glob("[a-z]*/__init__.py"))


def is_built_in(name: str) -> bool:
    return name in _built_in_names()


def _load(name: str) -> AnyGame:
    points = entry_points().get(name)
    if not points:
        raise UnknownGame(
            f"unknown game {name!r}; the games are {', '.join(names())}. Any other is a plug-in: "
            "pip install its package, which a server names on its /connect page"
        )
    if len(points) > 1:
        packages = " and ".join(sorted(point.dist.name for point in points if point.dist))
        raise UnknownGame(f"the packages {packages} each hold a game {name}: uninstall one")
    where = f"the game {name} ({points[0].value})"
    if not NAME.fullmatch(name):
        raise UnknownGame(f"{where} needs another name: {NAME_RULE}")
    try:
        found = points[0].load()
    except Exception as error:
        raise UnknownGame(f"{where} does not load: {type(error).__name__}: {error}") from error
    game = getattr(found, "GAME", found)
    if not isinstance(game, Game):
        raise UnknownGame(f"{where} is not an instance of sixgun.games.Game")
    if missing := [attribute for attribute in _ATTRIBUTES if not hasattr(game, attribute)]:
        raise UnknownGame(f"{where} does not set {', '.join(missing)}")
    if game.name != name:
        raise UnknownGame(f"{where} calls itself {game.name!r}: the two names must be the same")
    return game
