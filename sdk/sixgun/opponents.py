"""Which bundled bot a command plays against when it is given none."""

from sixgun.games import AnyGame
from sixgun.games._registry import is_built_in

__all__: list[str] = []


def default_opponent(game: AnyGame) -> str:
    """Return `heuristic`, which plays the built-in games and their variants, or the next best."""
    if is_built_in(game.base_name):
        return "heuristic"
    return "search" if game.has("sample") else "random"
