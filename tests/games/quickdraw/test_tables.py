import hashlib
from collections import Counter
from itertools import combinations
from random import Random

import pytest

from sixgun import cards
from sixgun.errors import BadSetup, MalformedAction
from sixgun.games.quickdraw import (
    ACTION_DECK,
    DICE,
    GAME,
    GUNSLINGERS,
    Action,
    Options,
    _dice,
    _moves,
)
from tests.games.quickdraw.stacked import die


def can_show(hand):
    return len(set(map(die, hand))) == len(hand)


def test_nine_dice_carry_each_card_once_and_two_jokers():
    assert [len(faces) for faces in DICE] == [6] * 9
    assert sorted(card for faces in DICE for card in faces) == list(cards.DECK)


def test_the_dice_can_show_every_four_of_a_kind():
    assert all(can_show([cards.card(rank, suit) for suit in range(4)]) for rank in range(2, 15))


def test_the_dice_can_show_all_40_straight_flushes():
    ranks = [cards.ACE, *range(2, 15)]
    hands = [
        [cards.card(rank, suit) for rank in ranks[low : low + 5]]
        for low in range(10)
        for suit in range(4)
    ]
    assert sum(map(can_show, hands)) == 40


def test_twelve_gunslingers_have_their_cards_on_different_dice():
    assert len(set(GUNSLINGERS.values())) == 12
    assert all(map(can_show, GUNSLINGERS.values()))


def test_the_deck_has_three_of_each_action_card():
    assert Counter(ACTION_DECK) == {1: 3, 2: 3, 3: 3, 4: 3}


def test_matched_rerolls_agree_with_trying_every_set():
    rng = Random(0)
    for _ in range(150):
        faces = {n: rng.choice(DICE[n]) for n in rng.sample(range(9), rng.randint(4, 9))}
        faces |= {die(joker): joker for joker in cards.JOKERS if rng.random() < 0.3}
        expected = []
        for size in range(1, len(faces) + 1):
            for group in combinations(sorted(faces), size):
                plain = [faces[n] for n in group if not cards.is_joker(faces[n])]
                matched = any(len(set(map(part, plain))) <= 1 for part in (cards.rank, cards.suit))
                assert _dice.is_matched(_dice.face_mask(faces[n] for n in group)) == matched
                expected += [group] * matched
        moves = _moves.matched_rerolls(_dice.STANDARD, _dice.face_mask(faces.values()))
        assert sorted(tuple(GAME.action(move).reroll.dice) for move in moves) == sorted(expected)


def test_action_ids_never_change():
    spellings = [GAME.action(move).SerializeToString() for move in range(GAME.action_count)]
    assert len(spellings) == 1050
    assert hashlib.sha256(b"\n".join(spellings)).hexdigest()[:16] == "9a31f471a8252e46"


@pytest.mark.parametrize("kind", ["lock", "reroll"])
def test_dice_may_be_named_in_any_order(kind):
    action = Action(**{kind: {"dice": [8, 0, 3]}})
    assert getattr(GAME.action(GAME.action_id(action)), kind).dice == [0, 3, 8]
    assert getattr(action, kind).dice == [8, 0, 3]


@pytest.mark.parametrize(
    "kind",
    [
        {},
        {"reroll": {}},
        {"reroll": {"dice": [9]}},
        {"lock": {"dice": [1, 1]}},
        {"pick": {"gunslinger": 0}},
        {"pick": {"gunslinger": 13}},
        {"butterfingers": {"die": 9}},
    ],
)
def test_what_is_no_action_is_refused_but_can_be_described(kind):
    with pytest.raises(MalformedAction):
        GAME.action_id(Action(**kind))
    assert str(Action(**kind))


def test_options():
    defaults = {"pace": "beats", "fouls": "refused", "action_cards": "on"}
    others = {"pace": "live", "fouls": "called", "action_cards": "off"}
    assert GAME.option_words(GAME.options()) == defaults
    assert GAME.option_words(GAME.options(others)) == others
    assert GAME.is_fair_online(GAME.options({"fouls": "called"}))
    assert not GAME.is_fair_online(GAME.options({"pace": "live"}))


@pytest.mark.parametrize("name", ["pace", "fouls"])
def test_an_unknown_enum_value_is_refused(name):
    with pytest.raises(BadSetup, match=name):
        GAME.settle(Options(**{name: 7}))
