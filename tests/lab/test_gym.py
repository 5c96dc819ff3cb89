import copy
import multiprocessing
import pickle
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from sixgun import games
from sixgun.errors import BadSetup, IllegalAction, SixgunError
from sixgun.games import outlaws
from sixgun.lab.encoding import encode_view
from sixgun.lab.gym import env
from tests.lab.bots import spec


def play_out(table, seed):
    rng = np.random.default_rng(seed)
    seen, _ = table.reset(seed=seed)
    while True:
        assert np.array_equal(seen, encode_view(table.game, table.view()))
        seen, reward, over, truncated, info = table.step(
            rng.choice(np.flatnonzero(table.action_masks()))
        )
        assert not (truncated or info["illegal"])
        assert np.array_equal(info.pop("action_mask"), table.action_masks())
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
    first = play_out(table, 1)
    play_out(table, 2)
    table.reset()
    table.reset()
    table.close()
    ends = (tmp_path / "ends").read_text().split()
    assert (len(ends), len(set(ends))) == (4, 1)
    # It might remember the deal of a seed, so another process plays that again.
    assert play_out(table, 1) == first
    assert (tmp_path / "ends").read_text().split()[-1] != ends[0]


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


def test_the_mask_in_info_is_one_that_the_action_space_samples_with():
    table = gymnasium.wrappers.RecordEpisodeStatistics(env("outlaws", options={"max_rounds": 2}))
    _, info = table.reset(seed=0)
    while "episode" not in info:
        *_, info = table.step(table.action_space.sample(mask=info["action_mask"]))
        assert not info["illegal"]
    assert table.unwrapped.action_masks().dtype == np.bool_


def the_rest(table):
    """Play the highest legal id to the end, and on into the next episode."""
    seen, over = [], False
    while not over:
        numbers, reward, over, *_ = table.step(np.flatnonzero(table.action_masks())[-1])
        seen.append((numbers.tobytes(), reward))
    return seen, table.reset()[0].tobytes()


def in_a_fork(call):
    fork = multiprocessing.get_context("fork")
    ours, theirs = fork.Pipe()
    child = fork.Process(target=lambda: theirs.send(call()))
    child.start()
    theirs.close()
    try:
        return ours.recv()
    finally:
        child.join()


@pytest.mark.parametrize("rival", ["heuristic", spec("Tallying")])
def test_a_copy_a_pickle_and_a_fork_go_on_as_the_original_does(rival):
    table = env("outlaws", [rival, "random"], options={"max_rounds": 2})
    table.reset(seed=4)
    for _ in range(4):
        table.step(table.action_masks().argmax())
    twins = copy.deepcopy(table), pickle.loads(pickle.dumps(table))
    rests = [in_a_fork(partial(the_rest, table)), *map(the_rest, twins)]
    assert rests == [the_rest(table)] * 3
    for each in table, *twins:
        each.close()


def test_forks_of_an_unseeded_environment_deal_different_matches():
    table = env("gunslingers")
    table.reset()
    assert len({in_a_fork(lambda: table.reset()[0].tobytes()) for _ in range(3)}) > 1


@pytest.mark.parametrize("context", ["fork", "spawn"])
def test_environments_that_were_tried_work_in_a_vector(context):
    def rewards(vector):
        _, info = vector.reset(seed=1)
        paid = []
        for _ in range(20):
            _, reward, _, _, info = vector.step(info["action_mask"].argmax(axis=1))
            assert not np.any(info.get("illegal", False))
            paid += reward.tolist()
        vector.close()
        return paid

    def makers():
        tables = [env("gunslingers", [spec("Steady"), "random"]) for _ in range(2)]
        for table in tables:
            table.reset()
        return [lambda table=table: table for table in tables]

    kinds = gymnasium.vector
    paid = rewards(kinds.SyncVectorEnv(makers()))
    assert any(paid)
    assert rewards(kinds.AsyncVectorEnv(makers(), context=context)) == paid
