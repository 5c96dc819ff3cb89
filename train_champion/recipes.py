"""How each game is learned."""

from functools import partial
from random import Random

from sixgun.analysis._learned import Draws, Features
from sixgun.games import gunslingers, outlaws
from sixgun.games.gunslingers._sample import redeals as gunslingers_redeals
from sixgun.games.gunslingers.model import choices as gunslingers_choices
from sixgun.games.gunslingers.model import standings as gunslingers_standings
from sixgun.games.outlaws._sample import redeals as outlaws_redeals
from sixgun.games.outlaws.model import choices as outlaws_choices
from sixgun.games.outlaws.model import standings as outlaws_standings
from train_champion.selfplay import Recipe


def _sometimes_short(rng: Random) -> dict[str, int]:
    return {"max_rounds": rng.randint(1, 12)} if rng.random() < 0.1 else {}


def _after_flips(before: gunslingers.View, after: gunslingers.View) -> Draws:
    if after.phase == gunslingers.View.PHASE_OVER:
        return Draws(13)
    showing = [sum(place.face_up for place in view.street) for view in (before, after)]
    return Draws(4 * (showing[1] > showing[0]))


def _after_duels(before: outlaws.View, after: outlaws.View) -> Draws:
    fought = bool(after.duel.attacker.rolls) and after.duel != before.duel
    return Draws(20 * fought, by_scores=True)


RECIPES = {
    "gunslingers": Recipe(
        gunslingers.GAME,
        Features(partial(gunslingers_choices.Choices, 32), gunslingers_standings.Standings),
        seats=(2,) * 140 + (3,) * 30 + (4,) * 54 + (5,) * 16 + (6,) * 16,
        options=lambda rng: {},
        draws=_after_flips,
        redeals=gunslingers_redeals,
        trace=0.8,
        entropy=0.003,
        updates=160,
    ),
    "outlaws": Recipe(
        outlaws.GAME,
        Features(outlaws_choices.Choices, outlaws_standings.Standings),
        seats=(2,) * 150 + (3,) * 26 + (4,) * 60 + (5,) * 20,
        options=_sometimes_short,
        draws=_after_duels,
        redeals=outlaws_redeals,
        trace=0.85,
        entropy=0.0008,
        updates=300,
    ),
}
