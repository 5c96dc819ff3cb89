"""Buying reward cards, and each of the seven."""

from random import Random

import pytest

from sixgun import cards
from sixgun.games import EVERYTHING, outlaws
from tests.games.outlaws.scene import Scene, reward, wanted

SWAP_HIGHER = "use outlaw 0's Up the Sleeve to swap the higher card"
SWAP_LOWER = "use outlaw 0's Up the Sleeve to swap the lower card"


def test_a_seat_buys_one_card_a_round_face_down():
    scene = Scene()
    scene.skip_to("buy")
    scene.play(1, "buy a reward card for outlaw 2")
    assert scene.told(1) == ["Seat 1's outlaw 2 buys a reward card: Bank Job."]
    assert scene.told(0) == ["Seat 1's outlaw 2 buys a reward card."]
    assert scene.outlaw((1, 2), viewer=1).reward == reward("Bank Job")
    assert scene.outlaw((1, 2), viewer=0).has_reward and not scene.outlaw((1, 2), viewer=0).reward
    assert (scene.money(1), scene.view().bank) == ([100, 100, 70], 930)
    assert scene.asked == (0, "buy")


def test_a_buyer_has_30_of_its_own_and_no_card():
    scene = Scene()
    scene.set_money(1, 100, 20, 30)
    scene.give((1, 0), "Dead Eye")
    scene.skip_to("buy")
    assert scene.choices == ["decline", "buy a reward card for outlaw 2"]


def test_a_seat_with_no_buyer_is_not_asked_even_if_a_free_card_would_make_one():
    scene = Scene()
    scene.set_money(1, 100, 20, None)
    scene.give((1, 0), "Bank Job")
    scene.skip_to("buy")
    assert scene.asked == (0, "buy")


def rebuild_rewards_while_seat_0_holds(*names):
    scene = Scene()
    for place, name in enumerate(names):
        scene.give((0, place), name)
    scene.table.reward_discards, scene.table.reward_deck = tuple(scene.table.reward_deck), []
    scene.skip_to("buy")
    scene.play(1, "buy a reward card for outlaw 0")
    return scene


def test_an_empty_reward_deck_is_rebuilt_from_its_discards():
    scene = rebuild_rewards_while_seat_0_holds("Dead Eye")
    assert scene.told()[0] == "The discarded reward cards are shuffled into a new deck."
    assert (scene.view().reward_deck_size, scene.view().reward_discards) == (23, [])


def test_a_view_remembers_which_cards_were_missing_from_the_rebuilt_deck():
    scene = rebuild_rewards_while_seat_0_holds("Pardon", "Dead Eye")
    missing = (reward("Dead Eye"), reward("Pardon"))
    assert scene.outlaw((0, 0), viewer=1).reward_among == list(missing)
    assert not scene.outlaw((1, 0), viewer=0).reward_among
    worlds = [outlaws.GAME.sample(scene.view(1), Random(seed)) for seed in range(20)]
    rows = [world.view(EVERYTHING).seats[0].outlaws for world in worlds]
    assert {(row[0].reward, row[1].reward) for row in rows} == {missing, missing[::-1]}


@pytest.mark.parametrize(
    ("card", "bonus"), [("Hair Trigger", 1), ("Steady Hand", 2), ("Dead Eye", 3)]
)
def test_a_bonus_card_adds_to_one_duel(card, bonus):
    scene = Scene()
    scene.give((0, 1), card)
    scene.give((1, 0), card)
    scene.hold_up((0, 1), (1, 0))
    assert scene.choices == ["cower", "fight"]
    scene.play(1, "fight")
    scene.use((0, 1), card)
    assert scene.told(1) == [f"Seat 0's outlaw 1 uses {card} for +{bonus}."]
    assert scene.view(1).duel.attacker.bonus == bonus
    scene.dice(1, 2)
    scene.use((1, 0), card)
    assert f"Seat 1's outlaw 0 wins the duel {4 + bonus} to {3 + bonus}" in scene.told()[1]
    assert scene.view().reward_discards == [reward(card)] * 2
    assert scene.outlaw((1, 0)).speed == 2


def test_a_bonus_card_counts_against_a_sheriff():
    scene = Scene()
    scene.want((1, 2), "black Ace")
    scene.give((1, 2), "Dead Eye")
    scene.skip_to("sheriff")
    scene.dice(3, 3)
    scene.use((1, 2), "Dead Eye")
    assert scene.told()[1] == "Seat 1's outlaw 2 wins the duel 9 to 8, rolling 3 against 3."


def test_a_fast_horse_escapes_a_holdup_and_the_robber_is_still_wanted():
    scene = Scene()
    scene.give((1, 1), "Fast Horse")
    scene.give((1, 2), "Fast Horse")
    scene.hold_up((0, 0), (1, 2))
    assert scene.choices == ["cower", "fight", "use outlaw 2's Fast Horse"]
    scene.use((1, 2), "Fast Horse")
    assert (scene.money(1), scene.outlaw((1, 2)).speed) == ([100, 100, 100], 0)
    assert len(scene.outlaw((0, 0)).wanted) == 1


def test_a_fast_horse_escapes_a_sheriff_after_the_speed_is_shown():
    scene = Scene()
    scene.want((0, 1), "black Ace")
    scene.give((0, 1), "Fast Horse")
    scene.skip_to("sheriff")
    scene.use((0, 1), "Fast Horse")
    assert scene.told() == [
        "Seat 0's outlaw 1 uses Fast Horse and gets away.",
        "The sheriff leaves empty-handed.",
    ]
    rider = scene.outlaw((0, 1))
    assert (rider.money, rider.speed, rider.wanted, scene.asked) == (100, 2, [], (1, "buy"))


def test_a_pardon_clears_its_own_outlaw_in_time_to_keep_the_sheriff_away():
    scene = Scene()
    scene.give((1, 1), "Pardon")
    scene.want((1, 2), "red Ten")
    assert not any("Pardon" in choice for choice in scene.choices)
    scene.want((1, 1), "black Ace", "red Jack")
    scene.skip_to("bet")
    scene.use((1, 1), "Pardon")
    assert scene.told() == [
        "Seat 1's outlaw 1 uses Pardon and is no longer wanted (red Jack, black Ace)."
    ]
    assert scene.asked == (1, "bet")
    assert scene.outlaw((1, 2)).wanted == [wanted("red Ten")]
    scene.skip_to("buy")
    assert not scene.view().HasField("duel")


def test_a_pardon_does_not_stop_a_sheriffs_duel():
    scene = Scene()
    scene.give((1, 1), "Pardon")
    scene.want((1, 1), "black Ace", "red Jack")
    scene.skip_to("sheriff")
    scene.use((1, 1), "Pardon")
    assert (scene.asked, scene.choices) == ((1, "sheriff"), ["decline"])
    scene.dice(6, 1)
    scene.play(1, "decline")
    assert scene.money(1) == [100, None, 100]


@pytest.mark.parametrize(
    ("swap", "aside", "hand"), [(SWAP_HIGHER, "Q♦", "A♣ 10♥"), (SWAP_LOWER, "10♥", "A♣ Q♦")]
)
def test_up_the_sleeve_swaps_a_card_that_only_its_seat_remembers(swap, aside, hand):
    scene = Scene()
    scene.stack("Kc Kd", "Qd 10h", shared="As", then="Ac")
    scene.give((1, 0), "Up the Sleeve")
    scene.skip_to("bet")
    scene.play(1, swap)
    assert scene.told(1) == [f"Seat 1's outlaw 0 uses Up the Sleeve and swaps {aside} for A♣."]
    assert scene.told(0) == ["Seat 1's outlaw 0 uses Up the Sleeve and swaps a card."]
    assert (scene.asked, scene.hand(1, viewer=1)) == ((1, "bet"), hand)
    assert cards.parse(aside)[0] not in outlaws.unseen_cards(scene.view(1))

    scene.skip_to("buy")
    assert scene.hand(1) == hand
    assert scene.money(1)[0] == 110
    assert cards.show(scene.view(1).seats[1].set_aside) == aside
    assert cards.show(scene.view(0).seats[1].set_aside) == "??"


def test_up_the_sleeve_is_only_for_the_playing_outlaw_while_it_bets():
    scene = Scene()
    scene.give((1, 0), "Up the Sleeve")
    scene.give((1, 1), "Up the Sleeve")
    offers = []
    while scene.view().round == 1:
        offers += [(scene.asked, choice) for choice in scene.choices if "Sleeve" in choice]
        scene.play_default()
    assert offers == [((1, "bet"), SWAP_HIGHER), ((1, "bet"), SWAP_LOWER)]


def test_a_bank_job_takes_100_and_a_wanted_card_that_can_bring_this_rounds_sheriff():
    scene = Scene()
    scene.give((1, 2), "Bank Job")
    scene.top_wanted("black Ace")
    scene.skip_to("bet")
    scene.use((1, 2), "Bank Job")
    assert scene.told() == [
        "Seat 1's outlaw 2 uses Bank Job and takes $100.",
        "Seat 1's outlaw 2 is wanted: black Ace.",
    ]
    assert (scene.asked, scene.money(1), scene.view().bank) == ((1, "bet"), [90, 100, 200], 800)
    scene.dice(6, 1)
    scene.skip_to("buy")
    assert scene.money(1) == [100, 100, None]


def test_a_bank_job_takes_what_there_is_and_needs_something_to_take():
    scene = Scene(5)
    scene.give((1, 0), "Bank Job")
    scene.give((1, 1), "Bank Job")
    assert len(scene.choices) == 3
    scene.set_money(0, 100, 100, 70)
    assert scene.choices[3:] == ["use outlaw 0's Bank Job", "use outlaw 1's Bank Job"]
    scene.use((1, 1), "Bank Job")
    assert (scene.money(1), len(scene.choices)) == ([100, 130, 100], 3)


def test_after_a_free_card_the_choices_are_worked_out_afresh():
    scene = Scene()
    scene.set_money(1, 100, 0, None)
    scene.give((1, 1), "Bank Job")
    scene.skip_to("buy")
    assert scene.choices == ["decline", "buy a reward card for outlaw 0", "use outlaw 1's Bank Job"]
    scene.use((1, 1), "Bank Job")
    assert scene.choices[1:] == ["buy a reward card for outlaw 0", "buy a reward card for outlaw 1"]


def test_a_gangmates_free_card_can_be_used_in_a_duel_without_losing_the_question():
    scene = Scene()
    scene.give((0, 0), "Hair Trigger")
    scene.give((0, 1), "Bank Job")
    scene.give((0, 2), "Dead Eye")
    scene.give((1, 0), "Dead Eye")
    scene.hold_up((0, 0), (1, 0))
    scene.play(1, "fight")
    assert scene.choices == ["decline", "use outlaw 0's Hair Trigger", "use outlaw 1's Bank Job"]
    scene.use((0, 1), "Bank Job")
    assert (scene.asked, scene.choices[1:]) == ((0, "duel"), ["use outlaw 0's Hair Trigger"])
    scene.use((0, 0), "Hair Trigger")
    assert scene.asked == (1, "duel")


def test_a_rival_who_spent_its_card_before_fighting_is_not_asked_in_the_duel():
    scene = Scene()
    scene.give((1, 0), "Bank Job")
    scene.hold_up((0, 2), (1, 0))
    scene.use((1, 0), "Bank Job")
    assert (scene.asked, scene.choices) == ((1, "answer"), ["cower", "fight"])
    scene.dice(6, 1)
    scene.play(1, "fight")
    assert scene.money(0) == [100, 100, 300]
