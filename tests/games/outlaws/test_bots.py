import runpy
from pathlib import Path

import pytest

from sixgun.games import Match, Turn, outlaws
from sixgun.lab import play
from sixgun_bots.heuristic.outlaws import Outlaw
from sixgun_bots.uniform import Uniform
from tests.games.outlaws.scene import Scene


def win_share(bot, seats, matches, **options):
    wins = 0
    for seed in range(matches):
        seat = seed % seats
        bots = [bot if other == seat else Uniform for other in range(seats)]
        played = play("outlaws", bots, seed=seed, options=options, keep_log=False)
        assert not played.faults
        wins += played.result.seats[seat].rank == 1
    return wins / matches


@pytest.mark.parametrize(
    ("seats", "matches", "share"), [(2, 200, 0.7), (3, 45, 0.5), (5, 30, 0.35)]
)
def test_the_heuristic_beats_random(seats, matches, share):
    assert win_share(Outlaw, seats, matches) > share


def test_the_starter_bot_beats_random():
    starter = runpy.run_path(str(Path(outlaws.__file__).with_name("starter.py.txt")))["MyBot"]
    assert win_share(starter, 2, 100) > 0.5


@pytest.mark.parametrize(("money", "choice"), [(120, "decline"), (130, "buy")])
def test_the_heuristic_buys_no_card_that_would_put_its_gang_out(money, choice):
    scene = Scene()
    scene.skip_to("buy")
    seat = scene.asked[0]
    scene.set_money(seat, money, None, None)
    table = scene.table
    match = Match("", outlaws.GAME, outlaws.GAME.options(), seat, [], None, b"")
    turn = Turn(match, 1, table.view(seat), table.legal(seat), table.default(seat), ())
    assert Outlaw().act(turn).WhichOneof("kind") == choice
