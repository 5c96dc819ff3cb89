from random import Random

import pytest

from sixgun.games import EVERYTHING, PUBLIC
from sixgun.games.chance import KeyedChance
from sixgun.games.outlaws import GAME
from sixgun.games.outlaws._choices import ask_again
from tests.games.conformance import Conformance, Subject, sent_to
from tests.games.outlaws.secrets_and_sums import check, scramble, scramble_rewards


class TestOutlaws(Conformance):
    subject = Subject(
        GAME,
        [
            (2, {}),
            (3, {"max_rounds": 1}),
            (3, {}),
            (4, {"max_rounds": 3}),
            (5, {"max_rounds": 1000}),
        ],
        check,
        scramble,
    )


@pytest.mark.parametrize("seats", GAME.seats)
def test_the_money_totals_1500_in_every_view(seats):
    for seed in range(25):
        rng = Random(seed)
        state = GAME.start(GAME.options(), seats, KeyedChance(b"%d" % seed, []), None)
        while state.rollout(rng, 1):
            check(state)
            view = state.view(PUBLIC)
            assert view.bank + view.pot + sum(seat.money for seat in view.seats) == 1500
            assert [sum(o.money for o in seat.outlaws) for seat in view.seats] == state.scores()


@pytest.mark.parametrize("seats", GAME.seats)
@pytest.mark.slow
def test_cards_held_over_from_earlier_decks_stay_secret_and_sample_true(seats):
    """Random games end before a deck runs out, so all but two cards of each are turned up."""
    rng, most_decks = Random(0), 0
    for seed in range(150 // seats**2):
        state = GAME.start(GAME.options(), seats, KeyedChance(b"%d" % seed, []), None)
        while state.rollout(rng, 1):
            state.reward_discards += tuple(state.reward_deck[2:])
            del state.reward_deck[2:]
            viewer = rng.randrange(PUBLIC, seats)
            twin, world = state.copy(), GAME.sample(state.view(viewer), rng)
            scramble(twin, viewer, rng)
            for other in (twin, world):
                check(other)
                assert sent_to(other, viewer) == sent_to(state, viewer)
            whole = state.view(EVERYTHING)
            assert GAME.sample(whole, rng).view(EVERYTHING) == whole
            earlier = {
                o.reward_deck for gang in whole.seats for o in gang.outlaws if o.reward_among
            }
            most_decks = max(most_decks, len(earlier))
    assert most_decks >= 2


def test_a_copy_plays_on_like_its_original_and_leaves_it_alone():
    for seed in range(20):
        state = GAME.start(GAME.options(), 4, KeyedChance(b"%d" % seed, []), None)
        state.rollout(Random(seed), 5 * seed)
        before, twin = state.view(EVERYTHING), state.copy()
        twin.rollout(Random(1))
        assert state.view(EVERYTHING) == before
        state.rollout(Random(1))
        assert state.view(EVERYTHING) == twin.view(EVERYTHING)


@pytest.mark.parametrize("seats", GAME.seats)
def test_who_is_asked_next_never_depends_on_a_face_down_card(seats):
    rng = Random(0)
    for seed in range(20):
        state = GAME.start(GAME.options(), seats, KeyedChance(b"%d" % seed, []), None)
        while state.actors:
            (seat,), twin = state.actors, state.copy()
            scramble_rewards(twin, range(seats), rng)
            ask_again(twin, seat)
            move = rng.choice(state.legal(seat))
            state.play(seat, move)
            if move in twin.legal(seat):
                twin.play(seat, move)
                assert (twin.actors, twin.phase) == (state.actors, state.phase)
