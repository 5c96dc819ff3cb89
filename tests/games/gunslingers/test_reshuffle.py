"""What the table remembers once the discards have become the deck."""

from random import Random

import pytest

from sixgun.cards import show
from sixgun.games import EVERYTHING, PUBLIC
from sixgun.games.gunslingers import GAME, win_chance
from tests.games.gunslingers.scene import Scene, cards

PILE = "3c 3d 3h 3s 4c 4d"


def reshuffled():
    """Seat 0's King draws two from a deck that is made of the pile. Seat 2 holds all the rest."""
    scene = Scene("Kc 7h", "Qh 6c", "", holsters=["[As]", "[Ah]"], pile=PILE, bare=True)
    scene.play(0, "play K♣")
    return scene


def test_everyone_remembers_the_pile_who_drew_from_it_and_what_lay_on_the_table():
    view = reshuffled().view(PUBLIC)
    assert list(view.reshuffled) == cards(PILE)
    assert [seat.reshuffled_held for seat in view.seats] == [2, 0, 0]
    assert all(place.predates_reshuffle for place in (*view.street, *view.seats[0].holster))


def test_sampled_worlds_keep_reshuffled_cards_to_the_deck_and_the_seat_that_drew():
    view, rng, drawn = reshuffled().view(1), Random(0), set()
    for _ in range(50):
        table = GAME.sample(view, rng).table
        held = set(table.hands[0]).intersection(cards(PILE))
        assert sorted([*table.deck, *held]) == cards(PILE)
        assert len(held) == 2
        drawn |= held
    assert drawn == set(cards(PILE))


def test_a_card_replaced_after_the_reshuffle_is_one_of_the_pile():
    scene, rng = reshuffled(), Random(0)
    scene.play(1, scene.choices(1, "play Q♥")[0])
    scene.play(1, next(words for words in scene.choices(1) if words != scene.default(1)))
    assert not scene.view(0).street[0].predates_reshuffle
    for _ in range(20):
        assert GAME.sample(scene.view(2), rng).table.street[0] in cards(PILE)


@pytest.mark.parametrize("drawn", [True, False])
def test_holstering_face_down_does_not_tell_whether_the_card_was_just_drawn(drawn):
    scene = reshuffled()
    for seat in (1, 2):
        scene.play(seat, scene.choices(seat, "holster")[0])
    card = next(card for card in scene.view(0).seats[0].hand if (card in cards(PILE)) == drawn)
    scene.play(0, f"holster {show(card)} face down")
    seat = scene.view(PUBLIC).seats[0]
    assert seat.reshuffled_held == 2
    assert [place.predates_reshuffle for place in seat.holster] == [True, False]


def test_a_guess_that_ignores_the_reshuffle_is_still_dealt():
    guess = reshuffled().view(0)
    guess.seats[1].holster[0].card = card = min(set(cards(PILE)) - set(guess.seats[0].hand))
    assert GAME.sample(guess, Random(0)).view(EVERYTHING).seats[1].holster[0].card == card


def test_win_chance_keeps_reshuffled_cards_out_of_an_older_holster():
    # Only another Ace or a Joker would match our pair, and all of those were in the pile.
    street, pile = "Ac 9d 7h 4s 2c", "Ad Ah X1 X2 9c 7c"
    scene = Scene("Kc", "", street=street, holsters=["[As] [Kd]", "[3d]"], pile=pile, bare=True)
    scene.state.table.draw(1, 1)
    assert win_chance(scene.view(0), Random(0)) == 1
