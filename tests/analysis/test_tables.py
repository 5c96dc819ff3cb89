"""The shipped tables agree with the rules, and the scripts that make them still run."""

from dataclasses import replace
from itertools import product
from random import Random

import numpy as np
import pytest

from sixgun import analysis, games, lab
from sixgun.analysis._network import Groups, Network, floats
from sixgun.games import outlaws, quickdraw
from sixgun.games.gunslingers.model.boards import PAIRS, Boards
from sixgun.games.outlaws.model import betting
from sixgun.games.outlaws.model.files import arrays
from sixgun.games.quickdraw.model.race import ROLL, Target, race
from sixgun.poker import best_hand
from train_champion import selfplay
from train_champion.betting import Hand
from train_champion.exploiter import Exploiter
from train_champion.learner import gradient, new_network
from train_champion.quickdraw import solve
from train_champion.recipes import RECIPES


@pytest.mark.parametrize("name", games.NAMES)
def test_a_game_s_data_is_under_2_mb(name):
    sizes = [file.stat().st_size for file in analysis.model_files(games.get(name))]
    assert 0 < sum(sizes) < 2_000_000


def test_looked_up_strengths_order_hands_as_the_evaluator_does():
    rng, streets, slots = Random(0), [], []
    for number in range(150):
        # Half the tables come from two suits, for flushes.
        deck = [card for card in range(1, 53) if number % 2 or card % 4 < 2]
        street = rng.sample(deck, 5)
        streets.append(street)
        slots.append([*rng.sample([c for c in [*deck, 53, 54] if c not in street], 7), 0])
    found = Boards(np.array(streets), np.ones((150, 55), bool), 1).of_pairs(np.array(slots))
    true = [
        best_hand([*street, *filter(None, (cards[a], cards[b]))])
        for street, cards in zip(streets, slots, strict=True)
        for a, b in PAIRS
    ]
    assert len({hand.category for hand in true}) >= 9
    orders = [np.unique(each, return_inverse=True)[1] for each in (found.ravel(), true)]
    assert np.array_equal(*orders)


def test_the_rolls_to_go_are_one_more_than_after_the_best_legal_reroll():
    checked = set()
    for turn in lab.turns("quickdraw", count=600, bot="heuristic", options={"action_cards": False}):
        mine, theirs = (turn.view.seats[at] for at in (turn.view.seat, 1 - turn.view.seat))
        if mine.asked == quickdraw.View.QUESTION_MOVE:
            table = race(theirs.out.number)
            best = min(table.rolls_left(mine.faces, action.reroll.dice) for action in turn.legal)
            assert table.rolls_left(mine.faces) == pytest.approx(1 + best, abs=1.1 / ROLL)
            checked.add(theirs.out.number)
    assert len(checked) >= 6


def test_the_solver_gives_the_shipped_table():
    rolls, _ = solve(Target(3))
    for faces in list(product(*quickdraw.DICE[:5]))[::50]:
        faces += tuple(die[0] for die in quickdraw.DICE[5:])
        assert rolls[race(3).index(faces)] == pytest.approx(race(3).rolls_left(faces), abs=1 / ROLL)


@pytest.mark.parametrize("rank", range(5))
def test_a_best_response_wins_under_20_cents_a_hand_from_the_solved_betting(rank):
    mix = arrays("outlaws-betting")["mix"][rank].astype(float)
    strategy = {}
    for line in filter(betting.answers, [(), *betting.LINES]):
        shares = mix[:, [betting.LINES[*line, answer] for answer in betting.answers(line)]]
        strategy[line] = shares / shares.sum(axis=1, keepdims=True)
    assert 0 <= Hand(rank).weakness(strategy) < 0.02
    evenly = {line: np.full(each.shape, 1 / each.shape[1]) for line, each in strategy.items()}
    assert Hand(rank).weakness(evenly) > 0.5


def test_the_solved_betting_offers_the_legal_bets_and_knows_the_hand_in_any_suit():
    checked = 0
    for turn in lab.turns("outlaws", count=1500, bot="random"):
        if betting.is_solved(turn.view, range(outlaws.GAME.action_count)):
            solved = betting.solution(turn.view)
            assert set(solved) == {move for move in turn.moves if 8 <= move <= 14}
            strength = outlaws.hand_strength(turn.view)
            if turn.view.stake == 50 and not 0.05 < strength < 0.95:
                call, fold = solved[8], solved[9]
                assert (call[1] < fold[1]) == (strength > 0.5)
                checked += 1
    assert checked >= 5


def test_the_gradient_is_the_slope_of_the_loss():
    rng = np.random.default_rng(0)
    groups = Groups(
        floats(rng.normal(size=(2, 3))), floats(rng.normal(size=(5, 4))), np.array([2, 3])
    )
    network = Network(*(w + rng.normal(0, 0.1, w.shape) for w in new_network(groups, 2, rng)))
    slopes = gradient(network, groups, lambda outputs: outputs)
    for weights, slope in zip(network, slopes, strict=True):
        nudge = rng.normal(0, 1e-7, weights.shape)
        before = (network(groups) ** 2).sum() / 4
        weights += nudge
        change = (network(groups) ** 2).sum() / 4 - before
        assert change == pytest.approx((slope * nudge).sum(), rel=1e-3)


@pytest.mark.parametrize("name", RECIPES)
def test_self_play_repeats_from_its_seed_and_fits_the_shipped_weights(name, monkeypatch):
    monkeypatch.setattr(selfplay, "STEPS", 8)
    runs = [selfplay.SelfPlay(replace(RECIPES[name], seats=(2, 3, 5)), 1) for _ in range(3)]
    for run in runs[:2]:
        run.update()
    first, second, untrained = (run.weights() for run in runs)
    (file,) = [file for file in analysis.model_files(games.get(name)) if file.stem == name]
    with np.load(file) as shipped:
        assert {k: w.shape for k, w in first.items()} == {k: w.shape for k, w in shipped.items()}
    assert all(np.array_equal(first[part], second[part]) for part in first)
    assert not any(np.array_equal(first[part], untrained[part]) for part in first)


@pytest.mark.parametrize("name", games.NAMES)
def test_a_learner_against_champion_learns_its_own_seat_alone_and_then_plays(name, monkeypatch):
    monkeypatch.setattr(selfplay, "STEPS", 8)
    learner = Exploiter(name, 1, tables=4)
    for step in (learner._step() for _ in range(20)):
        assert step.learned.tolist() == [seat == at % 2 for at, seat in enumerate(step.seats)]
    before = {part: weights.copy() for part, weights in learner.weights().items()}
    learner.update()
    assert not np.array_equal(before["policy_direct"], learner.weights()["policy_direct"])
    played = lab.play(name, [learner.bot(), "random"], seed=1)
    assert (played.faults, played.result.seats[0].rank) == ([], 1)
