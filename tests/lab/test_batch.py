from copy import deepcopy
from functools import partial

import numpy as np
import pytest

from sixgun import games
from sixgun.errors import BadSetup, IllegalAction, MalformedAction
from sixgun.games import outlaws
from sixgun.games.game import Game
from sixgun.lab._learning.observations import observation
from sixgun.lab._learning.stepping import step_tables
from sixgun.lab.batch import Tables
from sixgun.lab.encoding import encode_view, layout, mask_of

SETTINGS = [
    *[("gunslingers", seats, {"rounds": 2}) for seats in range(2, 7)],
    *[("outlaws", seats, {"max_rounds": 150}) for seats in range(2, 6)],
    ("quickdraw", 2, {}),
    ("quickdraw", 2, {"fouls": "called"}),
    ("quickdraw", 2, {"action_cards": False}),
]


def random_actions(tables, rng):
    return (rng.random(tables.action_mask.shape) + tables.action_mask).argmax(axis=1)


@pytest.mark.parametrize("game", games.NAMES)
def test_each_row_is_the_encoded_view_and_so_holds_no_secret(game):
    rules, used = games.get(game), 0
    by_view = object.__new__(type(rules))
    vars(by_view).update(vars(rules), observe=partial(Game.observe, rules))
    for _, seats, options in (each for each in SETTINGS if each[0] == game):
        tables, rng = Tables(game, 3, seats, seed=1, options=options), np.random.default_rng(1)
        matches = 0
        while matches < 6:
            states = tables._states[:]
            for table, state in enumerate(states):
                seat, view = tables.seat[table], tables.view(table)
                assert view.seat == seat == state.actors[0]
                assert np.array_equal(tables.observation[table], encode_view(game, view))
                assert np.array_equal(tables.action_mask[table], mask_of(game, state.legal(seat)))
            matches += tables.step(random_actions(tables, rng))[1].sum()
            # The Gymnasium environment also observes finished matches, from any seat.
            for state in states:
                seat = int(rng.integers(seats))
                quick = observation(rules, state, seat)
                plain = observation(by_view, state, seat)
                assert np.array_equal(quick, plain)
                assert np.array_equal(plain, encode_view(game, state.view(seat)))
                used += quick
    never = [name for name, part in layout(game).items() if not used[part].any()]
    assert never == (["their_reserve"] if game == "quickdraw" else [])


def test_a_finished_table_pays_by_place_and_is_dealt_again():
    tables, rng = Tables("outlaws", 8, 3, 0, options={"max_rounds": 1}), np.random.default_rng(0)
    paid = set()
    for _ in range(100):
        before = tables._states[:]
        rewards, ended = tables.step(random_actions(tables, rng))
        assert not rewards[~ended].any()
        for table in np.flatnonzero(ended):
            paid.add(tuple(sorted(zip(before[table].ranks(), rewards[table], strict=True))))
            assert tables.view(table).phase == outlaws.View.PHASE_DRAFT
    assert {((1, 1), (2, 0), (3, -1)), ((1, 1), (2, -0.5), (2, -0.5))} <= paid


def test_a_tables_deals_depend_on_the_seed_and_its_number_alone():
    few, many, other = (Tables("gunslingers", n, seed=s) for n, s in [(2, 5), (9, 5), (2, 6)])
    assert np.array_equal(few.observation, many.observation[:2])
    assert not np.array_equal(few.observation, other.observation)
    assert not np.array_equal(*few.observation)


def test_a_step_leaves_the_arrays_before_it_as_they_were():
    tables = Tables("outlaws", 2, seed=0)
    kept, copy = tables.observation, tables.observation.copy()
    tables.step(tables.action_mask.argmax(axis=1))
    assert np.array_equal(kept, copy)
    assert not np.array_equal(tables.observation, copy)


def test_a_bad_action_is_named_and_no_table_moves():
    tables = Tables("outlaws", 3, seed=0)
    before, legal = [tables.view(table) for table in range(3)], tables.action_mask.argmax(axis=1)
    for bad in (int(tables.action_mask[2].argmin()), -90, 90):
        with pytest.raises(IllegalAction, match=f"of table 2 may not play action {bad} now"):
            tables.step([*legal[:2], bad])
    for malformed in (legal[:2], legal.astype(float), legal[:, None], None):
        with pytest.raises(MalformedAction, match="step takes 3 whole numbers"):
            tables.step(malformed)
    assert [tables.view(table) for table in range(3)] == before


def test_moves_are_checked_against_tables_that_an_interrupted_step_moved(monkeypatch):
    def interrupted(*args):
        step_tables(*args)
        raise KeyboardInterrupt

    tables = Tables("gunslingers", 20, seed=1)
    moves = tables.action_mask.argmax(axis=1)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("sixgun.lab.batch.step_tables", interrupted)
        tables.step(moves)
    with pytest.raises(IllegalAction):
        tables.step(moves)
    tables.step(tables.action_mask.argmax(axis=1))


def test_changing_the_mask_does_not_make_a_move_legal():
    tables = Tables("outlaws", 1, seed=1)
    illegal = tables.action_mask.argmin(axis=1)
    tables.action_mask[:] = 1
    with pytest.raises(IllegalAction):
        tables.step(illegal)


def test_settings_that_cannot_be_stepped_are_refused():
    with pytest.raises(BadSetup, match="count must be more than 0"):
        Tables("outlaws", 0)
    with pytest.raises(BadSetup, match="is a race"):
        Tables("quickdraw", 1, options={"pace": "live"})


def test_without_a_seed_one_is_drawn_and_kept():
    first, second = Tables("gunslingers", 4), Tables("gunslingers", 4)
    assert not np.array_equal(first.observation, second.observation)
    assert np.array_equal(first.observation, Tables("gunslingers", 4, seed=first.seed).observation)


@pytest.mark.parametrize("game", games.NAMES)
def test_a_copy_has_the_same_luck_and_leaves_the_originals_alone(game):
    tables = Tables(game, 2, seed=1)
    for each in (twin := deepcopy(tables)), tables:
        for _ in range(40):
            each.step(each.action_mask.argmax(axis=1))
    assert np.array_equal(twin.observation, tables.observation)
