"""What the built-in games' `variant` functions share."""

from collections.abc import Iterable
from typing import TypeVar

from sixgun.errors import BadSetup
from sixgun.games._registry import NAME, NAME_RULE
from sixgun.games.game import AnyGame

G = TypeVar("G", bound=AnyGame)


def renamed(base: G, name: str, title: str | None, install: str) -> G:
    """Return another instance of a game's class, under a name of its own."""
    if not isinstance(name, str) or not NAME.fullmatch(name):
        raise BadSetup(f"a variant's name is {NAME_RULE}, not {name!r}")
    if name == base.name:
        raise BadSetup(f"a variant needs a name of its own, not {name!r}")
    game = type(base)()
    game.name, game.title, game.install = name, title or f"{base.title}: {name}", install
    return game


def markdown_table(headings: tuple[str, str], rows: Iterable[tuple[object, object]]) -> str:
    return "".join(f"| {left} | {right} |\n" for left, right in [headings, ("---", "---"), *rows])


def variant_page(game: AnyGame, base_page: str, tables: Iterable[str]) -> str:
    """Return the base's rules page, with the variant's own tables ahead of it."""
    heading, rules = base_page.split("\n", 1)
    base = heading.removeprefix("# ")
    introduction = (
        f"# {game.title}\n\nCommands call this game `{game.name}`. It is {base} with the tables "
        f"here, which **replace** the standard ones in the rules below.\n"
    )
    return "\n".join([introduction, *tables, f"## The rules of {base}\n{rules}"])
