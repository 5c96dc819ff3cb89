"""What users do with the games in plain Python, which compiling could take away."""

import copy
import os
import pickle
from random import Random

import numpy as np
import pytest

from sixgun import cards, games, lab, poker
from sixgun.errors import IllegalAction
from sixgun.games import EVERYTHING, Bot, State, outlaws, quickdraw
from sixgun.games.chance import Chance, KeyedChance, RandomChance, Stream, turn_rng
from sixgun.games.story import Story
from sixgun.support.native import build_name


@pytest.fixture(params=games.NAMES)
def game(request):
    return games.get(request.param)


def midgame(game, story=None):
    state = game.start(game.options(), 2, KeyedChance(b"secret", []), story)
    state.rollout(Random(1), 6)
    return state


def ending(state):
    state.rollout(Random(2))
    return state.view(EVERYTHING)


def test_the_build_is_the_one_that_the_run_asked_for():
    assert build_name() == os.environ.get("EXPECTED_BUILD", build_name())
    assert (build_name() == "compiled") != hasattr(type(midgame(outlaws.GAME)).legal, "__code__")


def test_states_and_streams_are_instances_of_the_public_classes(game):
    assert isinstance(midgame(game), State)
    assert isinstance(KeyedChance(b"", []).stream("deck"), Stream)
    assert all(hasattr(midgame(game), name) for name in dir(State) if not name.startswith("_"))


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_state_and_its_story_can_be_copied_and_pickled(game, clone):
    story = Story()
    state = midgame(game, story)
    twin, twins_story = clone((state, story))
    assert ending(twin) == ending(state)
    assert [event.public for event in twins_story.events] == [it.public for it in story.events]


def test_a_shallow_copy_has_the_same_view(game):
    state = midgame(game)
    assert copy.copy(state).view(0) == state.view(0)


def test_a_turn_can_be_copied_and_pickled(game):
    turn, _ = next(lab.play(game, ["random"] * 2, seed=0).log.turns(0))
    for twin in (copy.deepcopy(turn), pickle.loads(pickle.dumps(turn))):
        assert (twin.view, twin.moves, twin.events) == (turn.view, turn.moves, turn.events)


@pytest.mark.parametrize("number", [np.int64, np.int32, np.uint16])
def test_numpy_integers_work_as_seats_moves_and_cards(game, number):
    story = Story()
    state, twin = midgame(game, story), midgame(game)
    seat = state.actors[0]
    move = state.default(number(seat))
    assert state.legal(number(seat)) == twin.legal(seat)
    state.play(number(seat), number(move))
    twin.play(seat, move)
    assert state.rollout(np.random.default_rng(0), number(2)) == 2
    twin.rollout(np.random.default_rng(0), 2)
    assert state.view(number(1)) == twin.view(1)
    assert story.events[0].seen_by(number(0)) == story.events[0].seen_by(0)
    assert game.action(number(move)) == game.action(move)
    assert game.start(game.options(), number(2), RandomChance(Random(0)), None).actors
    assert 0 <= KeyedChance(b"", []).stream("die").below(np.int64(6)) < 6
    hand = cards.parse("As Ad Kc Kh X1")
    assert poker.best_hand(np.array(hand, number)) == poker.best_hand(hand)


@pytest.mark.parametrize("move", [None, "fold", -1, 2**70, 0.5])
def test_any_wrong_move_is_an_illegal_action(game, move):
    state = midgame(game)
    with pytest.raises(IllegalAction):
        state.play(state.actors[0], move)


def test_a_users_own_chance_and_story_are_used(game):
    class Loaded(Chance, Stream):
        __slots__ = ()

        def stream(self, label):
            return self

        def below(self, bound):
            return np.int64(bound - 1)

        def copy(self):
            return self

    class Counting(Story):
        count = 0

        def retell(self, told):
            self.count += 1

    story = Counting()
    one, other = (game.start(game.options(), 2, Loaded(), each) for each in (story, None))
    for state in (one, other):
        state.rollout(Random(0), 4)
    assert one.view(EVERYTHING) == other.view(EVERYTHING)
    assert story.count > 0


def test_a_subclass_of_state_must_still_define_its_methods():
    with pytest.raises(TypeError, match="abstract"):
        type("Unfinished", (State,), {})()


def test_a_bot_may_keep_attributes_on_its_turn(game):
    class Marking(Bot):
        def act(self, turn):
            turn.mark = 1
            return turn.action(np.int64(turn.moves[0]))

    assert not lab.play(game, [Marking, "random"], seed=0).faults


def test_the_tables_of_cards_still_print_as_names():
    assert repr(outlaws.POKER_DECK[0]) == repr(next(iter(outlaws.WANTED_FOR))) == "10♣"
    assert repr(quickdraw.DICE[0][0]) == "2♣"
    assert repr(quickdraw.GUNSLINGERS[1][0]) == "10♠"


def test_a_turns_rng_is_an_ordinary_generator():
    rng = turn_rng(b"nonce", 1)
    twin = pickle.loads(pickle.dumps(rng))
    assert type(rng) is Random
    assert (rng.gauss(), rng.gauss()) == (twin.gauss(), twin.gauss())
