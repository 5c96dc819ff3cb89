from importlib.resources import files

import pytest

from sixgun.games import quickdraw
from sixgun.lab import play
from sixgun_bots.heuristic.quickdraw import Shooter
from sixgun_bots.uniform import Uniform


def wins_against_random(bot, matches, options):
    wins = 0
    for seed in range(matches):
        seat = seed % 2
        bots = [Uniform, bot] if seat else [bot, Uniform]
        played = play(quickdraw.GAME, bots, seed=seed, options=options, keep_log=False)
        assert played.faults == []
        wins += played.result.seats[1 - seat].rank == 2
    return wins


def test_the_heuristic_beats_random():
    assert wins_against_random(Shooter, 100, {}) >= 96


@pytest.mark.parametrize(
    "options",
    [
        {"action_cards": "off"},
        {"fouls": "called"},
        {"pace": "live"},
        {"pace": "live", "fouls": "called"},
    ],
)
def test_the_heuristic_plays_every_option(options):
    assert wins_against_random(Shooter, 20, options) >= 16


@pytest.mark.parametrize("options", [{}, {"pace": "live", "fouls": "called"}])
def test_the_starter_plays(options):
    namespace = {}
    exec(files(quickdraw).joinpath("starter.py.txt").read_text("utf-8"), namespace)
    assert wins_against_random(namespace["MyBot"], 10, options) >= 6
