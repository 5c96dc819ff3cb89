import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from sixgun import games
from sixgun.errors import BadSetup, IllegalAction, SixgunError
from sixgun.games import outlaws
from sixgun.lab.encoding import encode_view
from sixgun.lab.gym import env


def play_out(table, seed):
    rng = np.random.default_rng(seed)
    seen, _ = table.reset(seed=seed)
    while True:
        assert np.array_equal(seen, encode_view(table.game, table.view()))
        seen, reward, over, truncated, info = table.step(
            rng.choice(np.flatnonzero(table.action_masks()))
        )
        assert not (truncated or info["illegal"])
        if over:
            return reward, info
        assert reward == 0


@pytest.mark.filterwarnings("error", "ignore:.*not having a spec")
@pytest.mark.parametrize("game", games.NAMES)
def test_it_passes_gymnasiums_checker(game):
    check_env(env(game, render_mode="ansi"))


def test_random_play_loses_to_the_default_opponent_from_either_seat():
    table = env("quickdraw")
    results = [play_out(table, seed) for seed in range(10)]
    assert {info["seat"] for _, info in results} == {0, 1}
    assert {(reward, info["rank"], info["win_share"]) for reward, info in results} == {(-1, 2, 0)}


def test_every_episode_gives_the_learner_a_turn_even_at_six_seats():
    table = env("gunslingers", ["random"] * 5)
    assert {play_out(table, seed)[1]["seat"] for seed in range(30)} == set(range(6))


def test_a_file_bot_keeps_its_process_and_sees_each_match_end(tmp_path):
    (tmp_path / "bot.py").write_text(f"""
import os
from sixgun.games import outlaws

class Counter(outlaws.Bot):
    def act(self, turn):
        return turn.default

    def on_end(self, result):
        with open({str(tmp_path / "ends")!r}, "a") as file:
            print(os.getpid(), file=file)
""")
    table = env("outlaws", [str(tmp_path / "bot.py"), "random"], options={"max_rounds": 2})
    assert play_out(table, 1) == play_out(table, 1)
    table.reset()
    table.reset()
    table.close()
    ends = (tmp_path / "ends").read_text().split()
    assert (len(ends), len(set(ends))) == (4, 1)


def test_an_illegal_action_plays_the_default_move():
    first, second = env("outlaws"), env("outlaws")
    first.reset(seed=3), second.reset(seed=3)
    seen, *_, info = first.step(first.action_masks().argmin())
    assert info["illegal"]
    assert np.array_equal(seen, second.step(second.action_masks().argmax())[0])


def test_an_interrupted_match_asks_for_a_reset():
    class Interrupted(outlaws.Bot):
        armed = False

        def act(self, turn):
            if Interrupted.armed:
                raise KeyboardInterrupt
            return turn.default

    table = env("outlaws", [Interrupted])
    table.reset(seed=1)
    Interrupted.armed = True
    with pytest.raises(KeyboardInterrupt):
        for _ in range(3):
            table.step(0)
    with pytest.raises(SixgunError, match="call reset"):
        table.step(0)
    Interrupted.armed = False
    assert play_out(table, 1)[1]["rank"] in (1, 2)


def test_mistakes_are_named():
    with pytest.raises(BadSetup, match=r"a list of bots, such as \['search'\]"):
        env("outlaws", "search")
    with pytest.raises(BadSetup, match="takes 2 seats, not 3"):
        env("quickdraw", ["random", "random"])
    table = env("gunslingers")
    play_out(table, 1)
    with pytest.raises(IllegalAction, match="the match is over"):
        table.step(0)
