"""Which static files a page needs: the viewer's own, and those in the game's folder."""

from functools import cache
from pathlib import Path

from sixgun.games import AnyGame

STATIC = Path(__file__).with_name("static")

_STYLESHEETS = ("theme.css", "viewer.css", "felt.css", "pieces.css", "chances.css")
_SCRIPTS = (
    "core.js",
    "pieces.js",
    "chances.js",
    "replay.js",
    "pointer.js",
    "chooser.js",
    "live.js",
)


def stylesheets(game: AnyGame) -> dict[str, Path]:
    """By the name to serve each under, in the order to load them. The first is the theme."""
    return _shared(*_STYLESHEETS) | _own(game, "table.css")


def scripts(game: AnyGame) -> dict[str, Path]:
    """By the name to serve each under, in the order to run them."""
    return _shared(*_SCRIPTS) | (_own(game, "table.js") or _shared("default_table.js"))


def has_table_script(game: AnyGame) -> bool:
    return bool(_own(game, "table.js"))


def _shared(*names: str) -> dict[str, Path]:
    return {name: STATIC / name for name in names}


@cache
def _own(game: AnyGame, name: str) -> dict[str, Path]:
    path = game.file(name)
    return {f"games/{game.name}/{name}": path} if path else {}
