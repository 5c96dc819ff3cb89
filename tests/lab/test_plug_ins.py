"""Everything in the lab works for a game that is not Sixgun's own."""

import json

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test

from sixgun import lab
from sixgun.errors import BadSetup
from sixgun.lab import gym, pettingzoo
from sixgun.lab.batch import Tables
from sixgun.lab.export import export
from sixgun.match import read_logs
from tests.lab.bots import Passive, spec

THREE_SEATS = """
from sixgun.games import gunslingers

class Crowded(type(gunslingers.GAME)):
    name = "crowded"
    seats = range(3, 5)

GAME = Crowded()
"""


def test_bots_are_measured_and_their_logs_exported(bare_kuhn, tmp_path):
    players = ["random", spec("Passive")]
    report = lab.arena("bare", players, matches=40, seed=1, workers=2, logs=tmp_path / "logs")
    assert (report.faults, report.bots[0].win_share > 0.5) == ([], True)
    assert lab.compare("bare", "random", Passive, margin=0.1, seed=1).verdict == "better"
    graded = lab.league("bare", [Passive, Passive], against=["random"], matches=40, seed=1)
    assert [(bot.rank, bot.plays_like) for bot in graded.bots] == [
        (1, ["Passive#2"]),
        (1, ["Passive"]),
    ]
    assert export(read_logs(tmp_path / "logs"), tmp_path / "rows.jsonl") == report.decisions
    row = json.loads((tmp_path / "rows.jsonl").read_text().splitlines()[0])
    assert (row["game"], row["options"]) == ("bare", {})
    assert row["legal"] == [{"bet": False}, {"bet": True}]


@pytest.mark.filterwarnings("ignore")
def test_it_can_be_trained_on(kuhn):
    check_env(gym.env("kuhn"))
    api_test(pettingzoo.env("kuhn"), 100)
    tables = Tables("kuhn", 50, seed=1)
    assert np.array_equal(tables.observation[7], kuhn.encode(tables.view(7)))
    tables.step([1] * 50)
    rewards, ended = tables.step([0] * 50)
    assert ended.all()
    assert (rewards == [1, -1]).all()


@pytest.mark.parametrize("make", [gym.env, pettingzoo.env, lambda game: Tables(game, 1)])
def test_training_names_the_missing_parts(bare_kuhn, make):
    with pytest.raises(BadSetup, match="bare has no `layout` or `encode` method"):
        make("bare")


def test_adjusting_names_the_missing_model(kuhn):
    with pytest.raises(BadSetup, match="kuhn has no `model`"):
        lab.arena("kuhn", ["random"] * 2, matches=2, adjust=True)


def test_a_game_for_three_or_more_is_measured_at_three_seats(install_game):
    install_game("crowded", THREE_SEATS)
    assert lab.compare("crowded", "heuristic", "random", margin=0.2, seed=1).verdict == "better"
    report = lab.league("crowded", ["random", Passive], against=["random"], matches=6, seed=1)
    assert next(bot for bot in report.bots if bot.name == "random").win_share == pytest.approx(
        1 / 3
    )
    with pytest.raises(BadSetup, match="no two-seat matches: give bots to play against"):
        lab.league("crowded", ["random", "heuristic"], matches=6)
    assert gym.env("crowded").reset(seed=1)[1]["seat"] in range(3)
