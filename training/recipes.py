"""How each game is learned."""

from functools import partial
from random import Random

from sixgun.analysis._gunslingers import choices as gunslingers_choices
from sixgun.analysis._gunslingers import standings as gunslingers_standings
from sixgun.analysis._learned import Features
from sixgun.analysis._outlaws import choices as outlaws_choices
from sixgun.analysis._outlaws import standings as outlaws_standings
from sixgun.games import gunslingers, outlaws
from training.selfplay import Recipe


def _sometimes_short(rng: Random) -> dict[str, int]:
    return {"max_rounds": rng.randint(1, 12)} if rng.random() < 0.1 else {}


RECIPES = {
    "gunslingers": Recipe(
        gunslingers.GAME,
        Features(partial(gunslingers_choices.Choices, 32), gunslingers_standings.Standings),
        seats=(2,) * 140 + (3,) * 30 + (4,) * 54 + (5,) * 16 + (6,) * 16,
        options=lambda rng: {},
        trace=0.7,
        entropy=0.004,
        updates=200,
    ),
    "outlaws": Recipe(
        outlaws.GAME,
        Features(outlaws_choices.Choices, outlaws_standings.Standings),
        seats=(2,) * 150 + (3,) * 26 + (4,) * 60 + (5,) * 20,
        options=_sometimes_short,
        trace=0.8,
        entropy=0.0012,
        updates=200,
    ),
}
