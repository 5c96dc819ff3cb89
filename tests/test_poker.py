from collections import Counter
from itertools import combinations, combinations_with_replacement, pairwise
from math import comb, prod
from random import Random

import pytest
from phevaluator import evaluate_cards

from sixgun.cards import DECK, JOKERS, card, is_joker, parse, rank, suit
from sixgun.poker import BadHand, Category, best_hand


def test_the_number_of_five_card_hands_of_each_kind():
    """A hand's kind depends only on its ranks and on whether it is all of one suit."""
    counts = Counter()
    for jokers in range(3):
        wild, ways = JOKERS[:jokers], comb(2, jokers)
        for ranks in combinations_with_replacement(range(2, 15), 5 - jokers):
            hands = prod(comb(4, count) for count in Counter(ranks).values())
            if len(set(ranks)) == len(ranks):
                counts[best_hand([*wild, *(card(each, 0) for each in ranks)]).category] += 4 * ways
                hands -= 4
            if hands:
                mixed = [card(each, at % 4) for at, each in enumerate(ranks)]
                counts[best_hand([*wild, *mixed]).category] += hands * ways
    assert counts == {
        Category.FIVE_OF_A_KIND: 78,
        Category.STRAIGHT_FLUSH: 624,
        Category.FOUR_OF_A_KIND: 9_360,
        Category.FULL_HOUSE: 9_360,
        Category.FLUSH: 11_388,
        Category.STRAIGHT: 34_704,
        Category.THREE_OF_A_KIND: 232_968,
        Category.TWO_PAIR: 123_552,
        Category.PAIR: 1_437_936,
        Category.HIGH_CARD: 1_302_540,
    }


def outside_value(hand):
    """By phevaluator, trying every card for each Joker. It knows no five of a kind."""
    natural = [each - 1 for each in hand if not is_joker(each)]
    jokers = len(hand) - len(natural)
    fives = [r for r, count in Counter(map(rank, hand)).items() if r and count + jokers >= 5]
    if fives:
        return max(fives)
    others = [each for each in range(52) if each not in natural]
    return -min(evaluate_cards(*natural, *stand_ins) for stand_ins in combinations(others, jokers))


def test_hands_are_ordered_as_by_an_outside_evaluator():
    rng, natural = Random(1), DECK[:52]
    # Narrow decks make the rare hands common.
    decks = [
        natural,
        [each for each in natural if suit(each) < 2],
        [each for each in natural if rank(each) in (2, 3, 4, 5, 6, 14)],
        [each for each in natural if rank(each) > 11],
    ]
    values = set()
    for jokers, count in enumerate((6000, 2400, 360)):
        for at in range(count):
            hand = [*JOKERS[:jokers], *rng.sample(decks[at % 4], 5 + at % 3 - jokers)]
            values.add((best_hand(hand), outside_value(hand)))
    assert {ours.category for ours, _ in values} == set(Category)
    for lower, higher in pairwise(sorted(values)):
        assert lower[0] < higher[0] and lower[1] < higher[1]


def test_a_long_hand_is_worth_its_best_five():
    rng = Random(2)
    for size in [8, 9, 10, 11] * 40:
        hand = rng.sample(DECK[-26:] if size % 2 else DECK, size)
        assert best_hand(hand) == max(map(best_hand, combinations(hand, 5)))


WORST_TO_BEST = [
    ("", "no cards"),
    ("Kd", "high card (K)"),
    ("X1", "high card (A)"),
    ("Qc Kd Ah 2s 3s", "high card (A K Q 3 2)"),
    ("As Ks Qs Js", "high card (A K Q J)"),
    ("2c 2d", "pair (2 2)"),
    ("X1 X2", "pair (A A)"),
    ("Kc Kd 9c 9d 4c 4d 2s", "two pair (K K 9 9 4)"),
    ("X1 X2 2c", "three of a kind (2 2 2)"),
    ("Ac 2d 3h 4s 5s", "straight (5 4 3 2 A)"),
    ("2d 3h 4s 5s X1", "straight (6 5 4 3 2)"),
    ("Ah 9h 7h 2h X1", "flush (A K 9 7 2)"),
    ("Ah Kh 9h 7h 2h X1", "flush (A K Q 9 7)"),
    ("3c 3d 3h 2c 2d 2h", "full house (3 3 3 2 2)"),
    ("Kc Kd 9c 9d X1", "full house (K K K 9 9)"),
    ("2c 2d 2h 2s Kc Kd Kh", "four of a kind (2 2 2 2 K)"),
    ("As Ks Qs X1 X2", "straight flush (A K Q J 10)"),
    ("2c 2d 2h 2s X1", "five of a kind (2 2 2 2 2)"),
    ("2c 2d 2h 2s 3c 3d 3h X1 X2", "five of a kind (3 3 3 3 3)"),
]


def test_hands_print_readably_and_in_order():
    values = [best_hand(parse(hand)) for hand, _ in WORST_TO_BEST]
    assert [f"{value}" for value in values] == [words for _, words in WORST_TO_BEST]
    assert all(lower < higher for lower, higher in pairwise(values))


def test_suits_break_no_tie_and_any_iterable_or_text_will_do():
    assert best_hand("As Ks 9s 4s 2s") == best_hand(iter(parse("Ac Kc 9c 4c 2c")))
    assert best_hand(DECK).ranks == (14,) * 5


@pytest.mark.parametrize(
    ("hand", "message"),
    [
        ("As Kd as", "A♠ is in the hand more than once"),
        ("X1 X1", "X1 is in the hand more than once"),
        ([1, 0], "unknown card"),
        ([1, 55], "55 is not a card"),
        ([-1], "-1 is not a card"),
        ([1.0], "1.0 is not a card"),
        (["As"], "'As' is not a card"),
        ([[1, 2]], "is not a card"),
        ("As Zz", "'Zz' is not a card"),
    ],
)
def test_a_bad_hand_is_refused_with_the_cause(hand, message):
    with pytest.raises(BadHand, match=message):
        best_hand(hand)
