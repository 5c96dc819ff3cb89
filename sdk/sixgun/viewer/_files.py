"""Which static files a page needs."""

from pathlib import Path

from sixgun.games import AnyGame

STATIC = Path(__file__).with_name("static")
"""The folder to serve. The names below are relative to it."""


def stylesheets(game: AnyGame) -> list[str]:
    """In the order to load them. The first is the theme, which any page can use alone."""
    shared = ["theme.css", "viewer.css", "felt.css", "pieces.css", "chances.css"]
    return [*shared, f"games/{game.name}.css"]


def scripts(game: AnyGame) -> list[str]:
    """In the order to run them."""
    shared = [
        "core.js",
        "pieces.js",
        "chances.js",
        "replay.js",
        "pointer.js",
        "chooser.js",
        "live.js",
    ]
    return [*shared, f"games/{game.name}.js"]
