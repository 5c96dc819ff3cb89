"""Cards as a position names them, for the built-in games' `position`."""

import re
from random import Random
from typing import Any

from sixgun import cards
from sixgun.cards import Card
from sixgun.errors import BadSetup
from sixgun.games.bot import AnyTurn, turn_at
from sixgun.games.game import AnyGame


def named_cards(text: str) -> list[Card]:
    try:
        return cards.parse(text)
    except ValueError as error:
        raise BadSetup(str(error)) from None


def laid_out(text: str) -> list[tuple[Card, bool]]:
    """Read text such as "As [9h] ??" as each card, and whether it is in brackets or unknown."""
    words = re.findall(r"\[[^\s\[\]]+\]|[^\s,]+", text)
    names = [word[1:-1] if word[0] + word[-1] == "[]" else word for word in words]
    known = iter(named_cards(" ".join(name for name in names if name != "??")))
    return [
        (cards.UNKNOWN, True) if name == "??" else (next(known), name != word)
        for name, word in zip(names, words, strict=True)
    ]


def turn_from(game: AnyGame, view: Any, seed: int) -> AnyTurn:
    """Return seat 0's turn in a world that agrees with the view, which may leave its cards out."""
    world = game.sample(view, Random(seed))
    if not world.legal(0):
        raise BadSetup("seat 0 would not be asked in this position, since it has no legal move")
    return turn_at(game, world, 0, seed=seed)
