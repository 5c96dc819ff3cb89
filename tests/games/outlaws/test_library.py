"""The three-card evaluator, the tables and the functions for bots."""

from collections import Counter
from itertools import combinations, pairwise
from random import Random

import pytest

from sixgun import cards
from sixgun.errors import BadSetup
from sixgun.games import EVERYTHING, outlaws
from sixgun.games.chance import RandomChance
from sixgun.games.outlaws import View
from sixgun.games.outlaws._strength import strength
from sixgun.poker import BadHand
from tests.games.outlaws.scene import Scene, reward


def value(hand):
    return outlaws.hand_value(cards.parse(hand))


def test_the_1140_hands_are_counted_as_in_the_rules():
    hands = combinations(outlaws.POKER_DECK, 3)
    counts = Counter(outlaws.hand_value(hand).category for hand in hands)
    assert [(View.Category.Name(kind), counts[kind]) for kind in sorted(counts, reverse=True)] == [
        ("CATEGORY_STRAIGHT_FLUSH", 12),
        ("CATEGORY_THREE_OF_A_KIND", 20),
        ("CATEGORY_FLUSH", 28),
        ("CATEGORY_STRAIGHT", 180),
        ("CATEGORY_PAIR", 480),
        ("CATEGORY_HIGH_CARD", 420),
    ]


def test_hands_order_by_category_then_rank_then_kickers():
    best_first = [
        *("As Ks Qs", "Qh Jh 10h", "As Ah Ad", "10s 10h 10d", "As Ks Js", "As Ks 10s"),
        *("Kd Jd 10d", "As Kd Qs", "Qs Jd 10s", "As Ad Kc", "As Ad 10c", "Ks Kd Ac"),
        *("10s 10d Jc", "As Kd Jc", "As Kd 10c", "As Qd Jc", "As Jd 10c", "Ks Jd 10c"),
    ]
    assert all(value(better) > value(worse) for better, worse in pairwise(best_first))


def test_suits_and_order_break_no_tie():
    assert value("As Kd 10c") == value("10h Ac Ks")


def test_straights_do_not_wrap():
    assert value("Ks Ad 10c").category == value("Ad 10c Js").category == View.CATEGORY_HIGH_CARD


@pytest.mark.parametrize("hand", ["As Ks", "As Ks Qs Js", "As As Ks", "As Ks 9s", "As Ks X1"])
def test_anything_but_three_cards_of_the_pack_is_refused(hand):
    with pytest.raises(BadHand, match="three different cards from 10 to Ace"):
        value(hand)


def test_the_tables_are_those_of_the_rules():
    gangs = ["".join(map(str, gang)) for gang in outlaws.GANGS]
    assert gangs == ["12345", "22344", "11355", "13335", "22236"]
    assert list(outlaws.REWARD_COUNTS.values()) == [6, 5, 2, 4, 3, 3, 2]
    assert sorted(Counter(outlaws.WANTED_FOR.values()).items()) == [(n, 2) for n in range(1, 11)]


def test_hand_strength_is_the_share_of_showdowns_won_in_sampled_worlds():
    scene = Scene()
    scene.stack("Kc Kd", "Ah Qd", shared="Qs")
    scene.skip_to("bet")
    view, rng, won = scene.view(1), Random(0), 0
    for _ in range(1000):
        world = outlaws.GAME.sample(view, rng)
        world.play(1, world.default(1))
        world.play(0, world.default(0))
        won += world.view(EVERYTHING).showdown.hands[0].won / 20
    assert len(outlaws.unseen_cards(view)) == 17
    assert outlaws.hand_strength(view) == pytest.approx(won / 1000, abs=0.04)


def test_hand_strength_agrees_with_a_count_of_every_rival_hand():
    rng = Random(1)
    for _ in range(300):
        high, low, shared, *unseen = rng.sample(outlaws.POKER_DECK, rng.randint(5, 20))
        own = outlaws.hand_value([high, low, shared])
        rivals = [outlaws.hand_value([*two, shared]) for two in combinations(unseen, 2)]
        won = sum((own > rival) + (own == rival) / 2 for rival in rivals)
        assert strength(high, low, shared, sum(1 << card for card in unseen)) == won / len(rivals)


def test_hand_strength_is_1_for_a_hand_that_nothing_beats_and_needs_a_hand():
    scene = Scene()
    scene.stack("Kc Kd", "As Ks", shared="Qs")
    with pytest.raises(BadSetup, match="has been dealt a hand"):
        outlaws.hand_strength(scene.view(1))
    scene.skip_to("bet")
    assert outlaws.hand_strength(scene.view(1)) == 1


@pytest.mark.parametrize(("lead", "odds"), [(0, 1 / 2), (1, 21 / 31), (2, 26 / 32), (5, 1), (8, 1)])
def test_duel_odds(lead, odds):
    assert outlaws.duel_odds(1 + lead, 1) == pytest.approx(odds)
    assert outlaws.duel_odds(1, 1 + lead) == pytest.approx(1 - odds)


def test_a_duel_narrows_the_speeds_that_are_possible():
    scene = Scene()
    assert outlaws.possible_speeds(scene.view(0), 1, 0) == [2, 2, 3, 4, 4]
    assert outlaws.possible_speeds(scene.view(1), 1, 0) == [2]
    scene.hold_up((0, 0), (1, 2))
    scene.dice(6, 1)
    scene.play(1, "fight")
    assert outlaws.possible_speeds(scene.view(0), 1, 0) == [2, 2, 4, 4]
    assert outlaws.fight_odds(scene.view(0), 4, 1, 0) == pytest.approx((26 / 32 + 1 / 2) / 2)


def test_unseen_rewards_leave_out_the_discards_and_your_own():
    scene = Scene()
    scene.give((1, 0), "Bank Job")
    scene.give((1, 1), "Bank Job")
    scene.use((1, 0), "Bank Job")
    unseen = [outlaws.unseen_rewards(scene.view(seat)) for seat in (0, 1)]
    assert [(len(left), left.count(reward("Bank Job"))) for left in unseen] == [(24, 1), (23, 0)]


def test_a_seat_that_has_yet_to_pick_its_gang_has_no_speeds_to_ask_about():
    state = outlaws.GAME.start(outlaws.GAME.options(), 2, RandomChance(Random(0)), None)
    state.play(0, state.default(0))
    view = state.view(1)
    assert outlaws.possible_speeds(view, 0, 2) == [1, 2, 3, 4, 5]
    with pytest.raises(BadSetup, match="seat 1 has not picked its gang"):
        outlaws.fight_odds(view, 3, 1, 0)


@pytest.mark.parametrize(("seat", "outlaw"), [(2, 0), (-1, 0), (1, 3), (1, -1)])
def test_an_outlaw_that_is_not_at_the_table_is_refused(seat, outlaw):
    with pytest.raises(BadSetup, match=f"no outlaw {outlaw} at seat {seat}"):
        outlaws.possible_speeds(Scene().view(0), seat, outlaw)
