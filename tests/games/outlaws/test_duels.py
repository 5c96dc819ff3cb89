"""Sheriffs, holdups, duels and wanted cards."""

import pytest

from sixgun.games.outlaws import View
from tests.games.outlaws.scene import Scene, reward, wanted

pytestmark = pytest.mark.quick


def test_the_sheriff_comes_for_the_shared_cards_rank_and_colour():
    scene = Scene()
    scene.want((1, 2), "black Ace", "red King")
    scene.want((0, 0), "red Ace")
    scene.dice(1, 4)
    scene.skip_to("buy")
    assert scene.told()[2:] == [
        "The sheriff (speed 5) comes for Seat 1's outlaw 2 (speed 3), wanted on the black Ace.",
        "Seat 1's outlaw 2 wins the duel 7 to 6, rolling 4 against 1.",
    ]
    survivor = scene.outlaw((1, 2))
    assert (survivor.speed, survivor.money, survivor.wanted) == (3, 100, [wanted("red King")])
    assert scene.view().wanted_discards == [wanted("black Ace")]


def test_no_sheriff_comes_for_the_other_colour():
    scene = Scene()
    scene.want((0, 0), "red Ace", "black King")
    scene.skip_to("buy")
    assert not scene.view().HasField("duel")


def test_the_sheriff_comes_even_for_a_seat_that_folded():
    scene = Scene()
    scene.want((0, 1), "black Ace")
    scene.dice(6, 1)
    scene.skip_to("bet")
    scene.play(1, "raise to $10")
    scene.play(0, "fold")
    assert scene.money(0) == [90, None, 100]


@pytest.mark.parametrize(
    ("shared", "card", "speed"),
    [
        ("10h", "red Ten", 2),
        ("Jc", "black Jack", 3),
        ("Qd", "red Queen", 3),
        ("Ks", "black King", 4),
        ("Ah", "red Ace", 5),
    ],
)
def test_a_sheriffs_speed_follows_the_rank(shared, card, speed):
    scene = Scene()
    scene.stack("Kc 10d", "Kd 10c", shared=shared)
    scene.want((0, 1), card)
    scene.dice(1, 6)
    scene.skip_to("buy")
    assert scene.view().duel.attacker.speed == speed


def test_who_loses_to_a_sheriff_leaves_its_money_to_the_bank_and_its_cards_face_up():
    scene = Scene()
    scene.want((1, 2), "black Ace", "red King")
    scene.give((1, 2), "Dead Eye")
    scene.dice(3, 3)
    scene.skip_to("sheriff")
    scene.play(1, "decline")
    assert scene.told()[-1] == (
        "Seat 1's outlaw 2 dies, leaving $100, Dead Eye, wanted cards (red King)."
    )
    assert (scene.money(1), scene.view().bank) == ([100, 100, None], 1000)
    assert scene.view().reward_discards == [reward("Dead Eye")]


def test_the_dealer_pairs_any_living_outlaw_with_any_living_rival():
    scene = Scene(3)
    scene.set_money(0, 100, None, 0)
    scene.set_money(1, None, 100, None)
    scene.set_money(2, None, None, 100)
    scene.skip_to("holdup")
    assert scene.asked == (0, "holdup")
    assert scene.choices == [
        "decline",
        "hold up seat 1's outlaw 1 with outlaw 0",
        "hold up seat 1's outlaw 1 with outlaw 2",
        "hold up seat 2's outlaw 2 with outlaw 0",
        "hold up seat 2's outlaw 2 with outlaw 2",
    ]


def test_a_dealer_with_no_living_outlaw_is_not_asked():
    scene = Scene(3)
    scene.set_money(0, 100, None, None)
    scene.want((0, 0), "black Ace")
    scene.dice(6, 1)
    scene.skip_to("buy")
    scene.play(1, "decline")
    scene.play(2, "decline")
    assert scene.told()[1:] == ["Seat 0 is out, leaving $0.", "Round 2: Seat 2 deals."]


@pytest.mark.parametrize(("money", "handed"), [(100, 50), (70, 30), (10, 0), (0, 0)])
def test_cowering_costs_half_rounded_down_and_the_robber_is_wanted(money, handed):
    scene = Scene()
    scene.set_money(1, 100, money, 100)
    scene.top_wanted("red Queen")
    scene.hold_up((0, 2), (1, 1))
    assert scene.choices == ["cower", "fight"]
    scene.play(1, "cower")
    assert (scene.money(0)[2], scene.money(1)[1]) == (100 + handed, money - handed)
    assert scene.outlaw((0, 2)).wanted == [wanted("red Queen")]
    assert scene.outlaw((0, 2)).speed == scene.outlaw((1, 1)).speed == 0


def test_a_duel_shows_both_speeds_and_the_winner_takes_the_money():
    scene = Scene()
    scene.top_wanted("red Queen")
    scene.hold_up((0, 0), (1, 2))
    scene.dice(6, 3)
    scene.play(1, "fight")
    assert scene.told()[:4] == [
        "Seat 0's outlaw 0 (speed 1) duels Seat 1's outlaw 2 (speed 3).",
        "Seat 0's outlaw 0 wins the duel 7 to 6, rolling 6 against 3.",
        "Seat 1's outlaw 2 dies, leaving $100.",
        "Seat 0's outlaw 0 is wanted: red Queen.",
    ]
    assert (scene.money(0), scene.money(1)) == ([200, 100, 100], [100, 100, None])
    assert [outlaw.speed for outlaw in scene.view(1).seats[0].outlaws] == [1, 0, 0]
    assert [outlaw.speed for outlaw in scene.view(0).seats[1].outlaws] == [0, 0, 3]


def test_a_dead_robber_draws_no_wanted_card():
    scene = Scene()
    scene.hold_up((0, 0), (1, 2))
    scene.dice(1, 1)
    scene.play(1, "fight")
    assert (scene.money(0), scene.money(1)) == ([None, 100, 100], [100, 100, 200])
    assert scene.view().wanted_deck_size == 10


def test_a_tie_is_rolled_again_with_the_same_bonuses():
    scene = Scene()
    scene.give((0, 0), "Steady Hand")
    scene.hold_up((0, 0), (1, 2))
    scene.play(1, "fight")
    scene.dice(2, 2, 5, 5, 4, 3)
    scene.use((0, 0), "Steady Hand")
    assert scene.told()[1] == (
        "Seat 0's outlaw 0 wins the duel 7 to 6, rolling 4 against 3 after 2 ties."
    )
    duel = scene.view().duel
    assert (duel.attacker.rolls, duel.defender.rolls) == ([2, 5, 4], [2, 5, 3])
    assert duel.outcome == View.Duel.OUTCOME_ATTACKER_WON


@pytest.mark.parametrize("card", ["Hair Trigger", "Fast Horse", "Pardon", "Up the Sleeve"])
def test_duellists_who_hold_any_card_are_asked_the_attacker_first(card):
    scene = Scene()
    scene.give((0, 0), card)
    scene.give((1, 2), card)
    scene.hold_up((0, 0), (1, 2))
    scene.play(1, "fight")
    usable = card == "Hair Trigger"
    assert (scene.asked, len(scene.choices)) == ((0, "duel"), 1 + usable)
    assert scene.outlaw((1, 2), viewer=0).speed == 3
    scene.play(0, "decline")
    assert (scene.asked, len(scene.choices)) == ((1, "duel"), 1 + usable)


def test_a_gangmates_card_does_not_get_a_duellist_asked():
    scene = Scene()
    scene.give((0, 1), "Bank Job")
    scene.give((1, 1), "Dead Eye")
    scene.hold_up((0, 0), (1, 2))
    scene.dice(1, 1)
    scene.play(1, "fight")
    assert scene.asked == (0, "pick")


def test_an_empty_wanted_deck_is_rebuilt_from_its_discards():
    scene = Scene()
    scene.table.wanted_discards, scene.table.wanted_deck = tuple(scene.table.wanted_deck), []
    scene.hold_up((0, 0), (1, 0))
    scene.play(1, "cower")
    assert scene.told()[1] == "The discarded wanted cards are shuffled into a new deck."
    assert (scene.view().wanted_deck_size, scene.view().wanted_discards) == (9, [])


def test_no_wanted_card_is_drawn_when_all_ten_are_held():
    scene = Scene()
    scene.skip_to("holdup")
    ranks = ("Ten", "Jack", "Queen", "King", "Ace")
    scene.want((1, 1), *(f"{colour} {rank}" for rank in ranks for colour in ("red", "black")))
    scene.hold_up((0, 0), (1, 0))
    scene.play(1, "cower")
    assert scene.told()[1] == "No wanted card is left for Seat 0's outlaw 0."
