import pickle
from copy import deepcopy
from random import Random

import numpy as np
import pytest
from pettingzoo.test import api_test, seed_test
from pettingzoo.utils import turn_based_aec_to_parallel, wrappers

from sixgun import games
from sixgun.errors import BadSetup, IllegalAction, MalformedAction, SixgunError
from sixgun.lab import encoding, play, turns
from sixgun.lab.pettingzoo import env
from tests.lab.plain_install import without

TABLES = [
    ("gunslingers", 2, {}),
    ("gunslingers", 3, {"rounds": 2}),
    ("gunslingers", 6, {}),
    ("outlaws", 2, {}),
    ("outlaws", 3, {"max_rounds": 8}),
    ("outlaws", 5, {"max_rounds": 8}),
    ("quickdraw", 2, {}),
    ("quickdraw", 2, {"fouls": "called", "action_cards": False}),
]
each_table = pytest.mark.parametrize(("game", "seats", "options"), TABLES)


def dealt(game, seats=2, seed=0, **more):
    table = env(game, seats, **more)
    table.reset(seed=seed)
    return table


def legal(table):
    return np.flatnonzero(table.last()[0]["action_mask"]).tolist()


def all_that_shows(table, agents):
    seen = [[array.tobytes() for array in table.observe(agent).values()] for agent in agents]
    shared = table.agents, table.rewards, table.terminations, table.truncations, table.infos
    return seen, table.agent_selection, repr(shared), table.render()


# PettingZoo warns of any masked observation that is not from one of its own games.
@pytest.mark.filterwarnings(
    "ignore:Observation is not a NumPy array",
    "ignore:Observation space for each agent probably should be",
    "ignore:Action mask numpy array is all zeros",
)
@each_table
def test_passes_pettingzoos_own_tests(game, seats, options):
    table = env(game, seats, options=options)
    for seat, agent in enumerate(table.possible_agents):
        table.action_space(agent).seed(seat)
    api_test(table, num_cycles=1000)
    seed_test(lambda: env(game, seats, options=options), num_cycles=50)


@each_table
def test_an_episode_is_the_refereed_match_of_its_seed(game, seats, options):
    """Each observation is what the public functions make of the turn that a bot was given."""
    played = play(game, ["random"] * seats, seed=7, options=options)
    given = {f"player_{seat}": played.log.turns(seat) for seat in range(seats)}
    table = dealt(game, seats, seed=7, options=options)
    ends = {}
    for agent in table.agent_iter():
        seen, reward, over, truncated, info = table.last()
        assert not truncated
        if over:
            assert not seen["action_mask"].any()
            ends[agent] = info["rank"], info["score"]
            table.step(None)
            continue
        assert (reward, info) == (0, {})
        turn, decision = next(given[agent])
        assert table.view(agent) == turn.view
        assert seen["observation"].tolist() == pytest.approx(turn.match.game.encode(turn.view))
        assert legal(table) == sorted(turn.moves)
        for name, array in encoding.observe(turn).items():
            np.testing.assert_array_equal(array, seen[name], strict=True)
        table.step(encoding.action_id(turn, getattr(decision.action, game)))
    assert list(ends.values()) == [(seat.rank, seat.score) for seat in played.result.seats]
    assert [list(left) for left in given.values()] == [[]] * seats


def test_nothing_that_others_see_depends_on_a_sealed_choice():
    rules = games.get("quickdraw")
    table = dealt(rules, options={"fouls": "called"}, render_mode="ansi")
    rng = Random(0)
    compared = 0
    for _ in range(400):
        if any(table.terminations.values()):
            table.reset()
        moves, chooser = legal(table), table.agent_selection
        if len(table._dealt.actors) > 1 and len(moves) > 1:
            others = [agent for agent in table.agents if agent != chooser]
            before = [table.observe(agent)["observation"].tobytes() for agent in others]
            shown = []
            for move in rng.sample(moves, 2):
                twin = deepcopy(table, {id(rules): rules, id(table._dealt): table._dealt.copy()})
                twin.step(move)
                shown.append(all_that_shows(twin, others))
            assert shown[0] == shown[1]
            assert [observation for observation, _ in shown[0][0]] == before
            compared += 1
        table.step(rng.choice(moves))
    assert compared > 50


def test_only_the_selected_agent_has_a_mask():
    table = dealt("quickdraw")
    assert [table.observe(agent)["action_mask"].sum() for agent in table.agents] == [3, 0]


def test_rewards_count_the_seats_beaten_less_those_lost_to():
    expected = {
        (1, 2, 3): ([1, 0, -1], [1, 0, 0]),
        (1, 1, 3): ([0.5, 0.5, -1], [0.5, 0.5, 0]),
        (1, 2, 2): ([1, -0.5, -0.5], [1, 0, 0]),
    }
    table, rng = dealt("outlaws", 3, options={"max_rounds": 1}), Random(0)
    for _ in range(300):
        table.reset()
        ends = []
        for _ in table.agent_iter():
            _, reward, over, _, info = table.last(observe=False)
            if over:
                ends.append((info["rank"], reward, info["win_share"]))
            table.step(None if over else rng.choice(legal(table)))
        ranks, rewards, shares = zip(*sorted(ends), strict=True)
        assert sum(rewards) == 0
        if ranks in expected:
            assert (list(rewards), list(shares)) == expected.pop(ranks)
        if not expected:
            break
    assert not expected


def test_one_seed_fixes_a_run_of_different_deals():
    def hands(seed):
        table, found = dealt("gunslingers", seed=seed), []
        for _ in range(4):
            found.append(table.last()[0]["observation"].tobytes())
            table.reset()
        return found

    assert hands(1) == hands(np.int64(1))
    assert len({*hands(1), *hands(2)}) == 8


@pytest.mark.parametrize(
    ("action", "error", "words"),
    [
        (9, IllegalAction, r"player_\d may not play action 9 \(.*[Ff]old.*\) now"),
        (90, MalformedAction, "outlaws has no action with id 90"),
        (-1, MalformedAction, "no action with id -1"),
        (None, MalformedAction, "must give an action's id, not None"),
        (1.0, MalformedAction, "must give an action's id, not 1.0"),
    ],
)
def test_a_bad_action_is_refused_and_changes_nothing(action, error, words):
    table = dealt("outlaws", render_mode="ansi")
    before = all_that_shows(table, table.agents)
    with pytest.raises(error, match=words):
        table.step(action)
    assert all_that_shows(table, table.agents) == before
    table.step(np.array(legal(table)[0]))


def test_calls_out_of_order_say_what_to_do():
    table = env("gunslingers")
    for early in (table.last, table.agent_iter, lambda: table.step(0)):
        with pytest.raises(SixgunError, match=r"call reset\(\) first"):
            early()
    table.reset(seed=0)
    with pytest.raises(BadSetup, match="the agents are player_0, player_1, not 'player_2'"):
        table.observe("player_2")
    while not any(table.terminations.values()):
        table.step(legal(table)[0])
    with pytest.raises(IllegalAction, match="steps with None"):
        table.step(0)
    table.step(None)
    table.step(None)
    with pytest.raises(IllegalAction, match="the match is over"):
        table.step(None)


@pytest.mark.parametrize(
    ("game", "settings", "words"),
    [
        ("quickdraw", {"options": {"pace": "live"}}, "quickdraw with pace=live is a race"),
        ("quickdraw", {"seats": 3}, "takes 2 seats"),
        ("poker", {}, "unknown game"),
        ("outlaws", {"options": {"pace": "live"}}, "no option 'pace'"),
        ("outlaws", {"render_mode": "rgb_array"}, "render_mode is 'ansi' or None"),
    ],
)
def test_a_bad_setup_is_refused(game, settings, words):
    with pytest.raises(BadSetup, match=words):
        env(game, **settings)


def test_rendering_shows_the_spectators_table():
    opening = next(play("gunslingers", ["random"] * 2, seed=0).log.moments())
    assert dealt("gunslingers", render_mode="ansi").render() == str(opening.view(games.PUBLIC))
    assert dealt("gunslingers").render() is None


def test_the_layout_finds_a_feature_by_name():
    (turn,) = turns("gunslingers", count=1)
    hand = encoding.encode(turn)[encoding.layout("gunslingers")["hand"]]
    assert (np.flatnonzero(hand) + 1).tolist() == sorted(turn.view.seats[0].hand)


@pytest.mark.parametrize("game", games.NAMES)
def test_the_layout_covers_the_observation(game):
    numbers = dealt(game).last()[0]["observation"]
    parts = [numbers[part] for part in encoding.layout(game).values()]
    np.testing.assert_array_equal(np.concatenate(parts), numbers)


@pytest.mark.parametrize("module", ["pettingzoo", "encoding"])
def test_a_plain_install_names_the_extra(module):
    ran = without(["numpy", "gymnasium", "pettingzoo"], f"import sixgun.lab.{module}")
    assert f"sixgun.lab.{module} needs the 'rl' extra" in ran.stderr.splitlines()[-1]


def the_rest(table):
    """Play the highest legal id to the end, and on into the next episode."""
    seen = []
    for _ in table.agent_iter():
        numbers, reward, over, *_ = table.last()
        seen.append((numbers["observation"].tobytes(), reward))
        table.step(None if over else legal(table)[-1])
    table.reset()
    return seen, table.last()[0]["observation"].tobytes()


@pytest.mark.parametrize("game", ["gunslingers", "quickdraw"])
def test_a_copy_and_a_pickle_go_on_as_the_original_does(game):
    table = dealt(game)
    for _ in range(3):
        table.step(legal(table)[0])
    twins = deepcopy(table), pickle.loads(pickle.dumps(table))
    assert list(map(the_rest, twins)) == [the_rest(table)] * 2


def test_copies_of_an_unseeded_environment_deal_different_matches():
    tables = [deepcopy(table) for table in [env("gunslingers")] * 3]
    for table in tables:
        table.reset()
    assert len({table.last()[0]["observation"].tobytes() for table in tables}) > 1


def test_pettingzoos_own_wrappers_work():
    inner = wrappers.TerminateIllegalWrapper(env("outlaws"), illegal_reward=-5)
    table = wrappers.OrderEnforcingWrapper(wrappers.AssertOutOfBoundsWrapper(inner))
    table.reset(seed=1)
    agent = table.agent_selection
    table.step(int(table.last()[0]["action_mask"].argmin()))
    paid = {}
    for each in table.agent_iter():
        paid[each] = table.last()[1]
        table.step(None)
    assert (paid.pop(agent), *paid.values()) == (-5, 0)
    parallel = turn_based_aec_to_parallel(env("quickdraw"))
    (seen, _), rng = parallel.reset(seed=1), np.random.default_rng(1)
    while parallel.agents:
        moves = {
            agent: (rng.random(len(each["action_mask"])) + each["action_mask"]).argmax()
            for agent, each in seen.items()
        }
        seen, rewards, *_ = parallel.step(moves)
    assert sorted(rewards.values()) == [-1, 1]
