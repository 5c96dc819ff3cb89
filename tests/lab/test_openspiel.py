import pickle
import re
from collections import Counter
from pathlib import Path
from random import Random

import numpy as np
import pyspiel
import pytest
from open_spiel.python import policy
from open_spiel.python.algorithms import cfr, expected_game_score, exploitability

from sixgun import games, lab
from sixgun.errors import BadSetup, IllegalAction
from sixgun.lab.encoding import encode_view
from sixgun.lab.openspiel import load, state_of
from sixgun.loading import load_bot
from tests.lab.plain_install import without

ROOT = Path(__file__).parents[2]
TABLES = [
    ("gunslingers", 2, {}),
    ("gunslingers", 4, {"rounds": 2}),
    ("outlaws", 2, {"max_rounds": 2}),
    ("outlaws", 3, {"max_rounds": 1}),
    ("quickdraw", 2, {}),
]


def random_states(game, seed):
    """Yield each state of one random match."""
    rng, state = Random(seed), game.new_initial_state()
    while not state.is_terminal():
        yield state
        state = state.child(rng.choice(state.legal_actions()))
    yield state


def decisions(game, seed):
    return [state for state in random_states(game, seed) if state.current_player() >= 0]


@pytest.mark.parametrize(("game", "seats", "options"), TABLES)
def test_it_passes_openspiels_own_checks(game, seats, options):
    pyspiel.random_sim_test(load(game, seats, options), 1, serialize=False, verbose=False)


@pytest.mark.slow
@pytest.mark.parametrize("returns", ["win_share", "score"])
@pytest.mark.parametrize("game", games.NAMES)
def test_whole_games_pass_them_and_can_be_stored(game, returns):
    pyspiel.random_sim_test(load(game, returns=returns), 1, serialize=True, verbose=False)


@pytest.mark.parametrize("name", ["kuhn", "bare"])
@pytest.mark.parametrize("returns", ["win_share", "score"])
def test_a_plug_in_passes_them_with_or_without_its_optional_parts(bare_kuhn, name, returns):
    game = load(name, returns=returns)
    assert game.get_type().provides_observation_tensor == (name == "kuhn")
    pyspiel.random_sim_test(game, 20, serialize=True, verbose=False)


def test_cfr_solves_kuhn_poker_as_it_does_openspiels_own(kuhn):
    ours, theirs = load("kuhn", returns="score"), pyspiel.load_game("kuhn_poker")
    assert len(policy.TabularPolicy(ours).state_lookup) == 12
    found = []
    for game in ours, theirs:
        solver = cfr.CFRSolver(game)
        for _ in range(100):
            solver.evaluate_and_update_policy()
        average = solver.average_policy()
        value = expected_game_score.policy_value(game.new_initial_state(), [average] * 2)
        found.append((exploitability.exploitability(game, average), value[0]))
    assert found[0] == pytest.approx(found[1], abs=1e-9)
    assert found[0][1] == pytest.approx(-1 / 18, abs=1e-3)


@pytest.mark.slow
def test_the_manuals_example_runs(kuhn, capsys):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/training.md").read_text(), re.DOTALL)
    (code,) = (block for block in blocks if "open_spiel" in block)
    exec(code, {})
    assert 0 < float(capsys.readouterr().out) < 0.01


@pytest.mark.parametrize(("game", "seats", "options"), TABLES)
def test_a_seat_forgets_nothing_and_its_tensor_is_its_view(game, seats, options):
    known = [""] * seats
    for state in decisions(load(game, seats, options), 1):
        for seat in range(seats):
            before, known[seat] = known[seat], state.information_state_string(seat)
            assert known[seat].startswith(before)
        seat = state.current_player()
        view = state.node.state.view(seat)
        assert np.array_equal(state.observation_tensor(seat), encode_view(game, view))


def test_a_sealed_move_is_known_to_its_maker_alone():
    sealed = [
        state
        for state in decisions(load("quickdraw"), 1)
        if len(state.node.state.actors) == 2 and len(state.legal_actions()) > 1
    ]
    assert sealed
    for state in sealed[:10]:
        children = [state.child(action) for action in state.legal_actions()[:3]]
        assert len({child.information_state_string(0) for child in children}) == len(children)
        assert len({child.information_state_string(1) for child in children}) == 1


@pytest.mark.parametrize(("game", "seats", "options"), TABLES)
def test_a_resampled_state_looks_the_same_to_its_seat_and_can_be_played_out(game, seats, options):
    rng, others = Random(1), set()
    states = decisions(load(game, seats, options), 2)
    for state in states[:: len(states) // 5 + 1]:
        seat = state.current_player()
        twin = state.resample_from_infostate(seat, rng.random)
        assert twin.current_player() == seat
        assert twin.information_state_string() == state.information_state_string()
        assert twin.legal_actions() == state.legal_actions()
        assert twin.observation_tensor() == state.observation_tensor()
        others.add(twin.observation_string(1 - seat % 2) == state.observation_string(1 - seat % 2))
        while not twin.is_terminal():
            twin.apply_action(rng.choice(twin.legal_actions()))
        assert sum(twin.returns()) == pytest.approx(0)
    assert False in others


def test_a_tiny_game_is_resampled_evenly_with_whole_histories(bare_kuhn):
    rng, game = Random(1), load("bare")
    state = decisions(game, 1)[1]
    twins = [state.resample_from_infostate(1, rng.random) for _ in range(200)]
    assert {twin.information_state_string() for twin in twins} == {state.information_state_string()}
    counts = Counter(tuple(twin.history()) for twin in twins)
    assert tuple(state.history()) in counts
    assert len(counts) == 2
    assert min(counts.values()) > 75


def test_a_game_and_a_state_can_be_pickled():
    game = load("gunslingers", 3, {"rounds": 2})
    state = decisions(game, 1)[3]
    assert pickle.loads(pickle.dumps(game)) is game
    twin = pickle.loads(pickle.dumps(state))
    assert twin.information_state_string() == state.information_state_string()
    assert twin.child(twin.legal_actions()[0]).history()[:-1] == state.history()


def test_a_bots_turn_becomes_a_state():
    for turn in lab.turns("quickdraw", count=150)[::7]:
        state = state_of(turn)
        assert state.current_player() == turn.match.seat
        assert state.legal_actions() == sorted(turn.moves)


def test_the_ismcts_example_calls_with_a_king_and_folds_a_jack(kuhn):
    bot = load_bot(f"{ROOT}/examples/ismcts_bot.py,returns=score", kuhn)()
    calls = {
        (turn.view.cards[turn.view.seat], bot.act(turn).bet)
        for turn in lab.turns("kuhn", count=60)
        if any(turn.view.bets) and turn.view.cards[turn.view.seat] != 2
    }
    assert calls == {(1, False), (3, True)}


@pytest.mark.slow
def test_the_ismcts_example_beats_random():
    bot = f"{ROOT}/examples/ismcts_bot.py,simulations=50"
    report = lab.arena("gunslingers", [bot, "random"], matches=60, seed=1, hang_after=99)
    assert (report.faults, report.bots[0].low > 0.5) == ([], True)


def test_mistakes_are_named():
    with pytest.raises(BadSetup, match="returns is 'win_share' or 'score'"):
        load("outlaws", returns="chips")
    with pytest.raises(BadSetup, match="is a race"):
        load("quickdraw", options={"pace": "live"})
    with pytest.raises(IllegalAction, match="this draw is from 0 to"):
        load("outlaws").new_initial_state().apply_action(999)
    ran = without(["pyspiel"], "import sixgun.lab.openspiel")
    assert "needs the 'openspiel' extra" in ran.stderr.splitlines()[-1]
