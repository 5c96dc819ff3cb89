import pytest

from sixgun import cards
from sixgun.v1.cards_pb2 import Card


def test_every_card_agrees_with_its_name_in_the_protocol():
    for card in cards.DECK[:52]:
        rank, suit = cards.rank(card), cards.suit(card)
        assert Card.Name(card) == f"CARD_{'23456789TJQKA'[rank - 2]}{'CDHS'[suit]}"
        assert cards.card(rank, suit) == card
        assert not cards.is_joker(card)
    assert [Card.Name(joker) for joker in cards.JOKERS] == ["CARD_X1", "CARD_X2"]


def test_jokers_and_unknown_cards_have_no_rank_or_suit():
    for card in (*cards.JOKERS, cards.UNKNOWN):
        assert (cards.rank(card), cards.suit(card)) == (0, None)
        assert cards.is_joker(card) == (card != cards.UNKNOWN)


def test_what_is_shown_can_be_parsed():
    assert cards.parse(cards.show(cards.DECK)) == list(cards.DECK)


@pytest.mark.parametrize(
    "text",
    ["As 10h K♦ X1", "aS TH kd x1", " as,10H,\tKd,\nX1 ", "A♠\ufe0f 10♥\ufe0f K♢ X1"],
)
def test_cards_are_read_as_people_type_them(text):
    assert cards.parse(text) == [Card.CARD_AS, Card.CARD_TH, Card.CARD_KD, Card.CARD_X1]


def test_no_text_is_no_cards():
    assert cards.parse("  ") == []


@pytest.mark.parametrize("word", ["1s", "11h", "A", "Ax", "X3", "??", "AsKd"])
def test_a_word_that_is_no_card_is_named(word):
    with pytest.raises(ValueError, match="is not a card") as error:
        cards.parse(f"2c {word}")
    assert repr(word) in str(error.value)


@pytest.mark.parametrize(("rank", "suit"), [(1, 0), (15, 0), (2, -1), (2, 4)])
def test_a_rank_or_suit_out_of_range_is_refused(rank, suit):
    with pytest.raises(ValueError, match="no card has"):
        cards.card(rank, suit)


def test_cards_print_by_name():
    assert str(cards.parse("as th")) == "[A♠, 10♥]"
    assert (cards.show(Card.CARD_2C), cards.show([0, 54])) == ("2♣", "?? X2")
