"""The four moves, and each card's rule."""

import pytest

from sixgun.games import PUBLIC
from sixgun.games.gunslingers import View
from tests.games.gunslingers.scene import Scene

pytestmark = pytest.mark.quick

ONE_UP = "2c [5d] [9h] [Jc] [Ks]"


def test_a_flip_reveals_a_card_and_draws_one():
    table = Scene("4h", "4s", deck="Qd")
    table.play(0, "flip street 2")
    assert table.street(1) == "[??] [??] 9♥ [??] [??]"
    assert (table.hand(0, 0), table.hand(0, 1)) == ("4♥ Q♦", "?? ??")
    assert table.told(0) == ["Seat 0 flips street 2: 9♥.", "Seat 0 draws Q♦."]
    assert table.told(1) == ["Seat 0 flips street 2: 9♥.", "Seat 0 draws a card."]
    assert table.choices(1, "flip") == [f"flip street {at}" for at in (0, 1, 3, 4)]


def test_a_card_holstered_face_down_fires_no_rule():
    table = Scene("2h", "4s")
    table.play(0, "holster 2♥ face down")
    assert (table.holster(0, 0), table.holster(0, 1), table.hand(0)) == ("[2♥]", "[??]", "")
    assert table.told(0) == ["Seat 0 holsters 2♥ face down."]
    assert table.told(PUBLIC) == ["Seat 0 holsters a card face down."]


def test_low_cards_go_face_up_high_cards_are_played_and_jokers_do_neither():
    assert Scene("2h Kh X1", "4s").choices(0)[5:] == [
        "holster 2♥ face down",
        "holster 2♥ face up",
        "holster K♥ face down",
        "play K♥",
        "holster Joker face down",
    ]


def test_a_full_holster_gives_up_a_card_first_and_closes_up():
    table = Scene("Ah", "4s", holsters=["[7d] 3s"])
    assert table.choices(0, "holster") == [
        "holster A♥ face down, giving up holster 0",
        "holster A♥ face down, giving up holster 1",
    ]
    table.play(0, "holster A♥ face down, giving up holster 0")
    assert (table.holster(0, 1), table.pile) == ("3♠ [??]", "7♦")
    assert table.told(1) == [
        "Seat 0 discards 7♦ from holster 0.",
        "Seat 0 holsters a card face down.",
    ]


def test_2_draws_two():
    table = Scene("2h", "4s", deck="Qd 3c")
    table.play(0, "holster 2♥ face up")
    assert (table.holster(0, 1), table.hand(0), table.pile) == ("2♥", "3♣ Q♦", "")
    assert table.told(0)[1] == "Seat 0 draws 3♣ Q♦."


def test_3_makes_the_others_discard_in_order_passing_over_empty_hands():
    table = Scene("4h 6h", "3h Ah", "", "7s 8s")
    table.play(0, "holster 4♥ face down")
    table.play(1, "holster 3♥ face up")
    seen = table.view(PUBLIC)
    assert (list(seen.to_act), seen.turn_seat, seen.phase) == ([3, 0], 1, View.PHASE_DISCARD)
    assert (table.choices(3), table.choices(0)) == (["discard 7♠", "discard 8♠"], [])
    table.play(3, "discard 8♠")
    assert table.choices(0) == ["discard 6♥"]
    table.play(0, "discard 6♥")
    assert (table.pile, table.hand(1), table.to_act) == ("8♠ 6♥", "A♥", [2])


def test_4_replaces_a_face_up_card_with_one_that_nobody_sees():
    table = Scene("4h", "4s", street=ONE_UP, deck="Qd")
    assert table.choices(0, "holster 4♥ face up") == ["holster 4♥ face up on street 0"]
    table.play(0, "holster 4♥ face up on street 0")
    assert table.street() == "[Q♦] [5♦] [9♥] [J♣] [K♠]"
    assert (table.street(0), table.pile) == ("[??] [??] [??] [??] [??]", "2♣")
    assert table.told(0)[1:] == ["2♣ leaves street 0 for a face-down card."]


def test_5_makes_the_others_turn_up_a_card_which_fires_no_rule():
    table = Scene("5h", "", "", "", holsters=["[Ah]", "[2h] [7d]", "3s", "4s [8d]"])
    table.play(0, "holster 5♥ face up")
    assert table.to_act == [1, 3]
    table.play(1, "reveal holster 0")
    assert table.told(PUBLIC) == ["Seat 1 turns up holster 0: 2♥."]
    assert table.choices(3) == ["reveal holster 1"]
    table.play(3, "reveal holster 1")
    assert [table.holster(seat, PUBLIC) for seat in range(4)] == [
        "[??] 5♥",
        "2♥ [??]",
        "3♠",
        "4♠ 8♦",
    ]
    assert (table.hand(1), table.pile, table.to_act) == ("", "", [1])


def test_6_peeks_into_another_holster():
    table = Scene("6h", "", "", holsters=["[Ah]", "3s [7d]"])
    assert table.choices(0, "holster 6♥ face up") == ["holster 6♥ face up on seat 1's holster 1"]
    table.play(0, "holster 6♥ face up on seat 1's holster 1")
    assert (table.holster(1, 0), table.holster(1, 2), table.hand(0)) == ("3♠ [7♦]", "3♠ [??]", "")
    assert table.told(0)[1:] == ["Seat 0 looks at Seat 1's holster 1 and sees 7♦."]
    assert table.told(2)[1:] == ["Seat 0 looks at Seat 1's holster 1."]
    assert table.view(2).seats[1].holster[1].peeked_by == [0]


def test_7_draws_two_and_discards_one_before_it_is_discarded_itself():
    table = Scene("7h Ah", "", deck="Qd 3c")
    table.play(0, "play 7♥")
    assert table.choices(0) == ["discard 3♣", "discard Q♦", "discard A♥"]
    assert table.pile == ""
    table.play(0, "discard Q♦")
    assert (table.hand(0), table.pile, table.to_act) == ("3♣ A♥", "Q♦ 7♥", [1])


def test_8_trades_places_and_both_cards_end_face_up_firing_no_rule():
    table = Scene("8h", "", street=ONE_UP, holsters=["[Ah] [3s]"])
    assert len(table.choices(0, "play")) == 2
    table.play(0, "play 8♥ on street 0 and your holster 0")
    assert (table.street(1), table.holster(0, 1)) == ("A♥ [??] [??] [??] [??]", "2♣ [??]")
    assert (table.hand(0), table.pile) == ("", "8♥")
    assert table.told(1)[1:] == ["Seat 0 trades A♥ in holster 0 for 2♣ on street 0."]


def test_9_hides_a_card_that_everyone_remembers_and_draws_one():
    table = Scene("9s", "", street=ONE_UP, deck="Qd")
    table.play(0, "play 9♠ on street 0")
    assert table.street(1) == table.street(PUBLIC) == "[2♣] [??] [??] [??] [??]"
    assert table.view(1).street[0].turned_down
    assert (table.hand(0), table.pile) == ("Q♦", "9♠")
    assert "flip street 0" in table.choices(1)


def test_10_looks_at_any_hidden_card_its_own_included_and_draws_one():
    table = Scene("10h", "", street="2c 5d 9h [Jc] Ks", holsters=["[Ah]", "3s [7d]"], deck="Qd")
    assert table.choices(0, "play") == [
        "play 10♥ on street 3",
        "play 10♥ on seat 0's holster 0",
        "play 10♥ on seat 1's holster 1",
    ]
    table.play(0, "play 10♥ on street 3")
    assert (table.street(0), table.street(1)) == ("2♣ 5♦ 9♥ [J♣] K♠", "2♣ 5♦ 9♥ [??] K♠")
    assert table.hand(0) == "Q♦"


def test_jack_takes_a_card_from_every_holster_starting_with_its_own():
    table = Scene("4h", "Jh", "", "", holsters=["", "[Ah] 3s", "", "6s [7d]"])
    table.play(0, "holster 4♥ face down")
    table.play(1, "play J♥")
    assert table.to_act == [1, 3, 0]
    table.play(1, "surrender holster 1")
    table.play(3, "surrender holster 0")
    assert table.choices(0) == ["surrender holster 0"]
    table.play(0, "surrender holster 0")
    assert [table.holster(seat, PUBLIC) for seat in range(4)] == ["", "[??]", "", "[??]"]
    assert (table.pile, table.to_act) == ("3♠ 6♠ 4♥ J♥", [2])


def test_queen_may_keep_the_card_and_then_draws():
    table = Scene("Qh", "", street=ONE_UP, deck="Qd")
    assert table.choices(0, "play") == [f"play Q♥ on street {at}" for at in (1, 2, 3, 4)]
    table.play(0, "play Q♥ on street 2")
    assert (table.choices(0), table.hand(0)) == (["keep the card", "replace the card"], "")
    assert str(table.view(1)).startswith(
        "Round 1 of 1: turn 1, seat 0 to keep or replace street 2 for Q♥"
    )
    table.play(0, "keep the card")
    assert table.street(0) == "2♣ [??] [9♥] [??] [??]"
    assert table.street(1) == "2♣ [??] [??] [??] [??]"
    assert (table.hand(0), table.pile) == ("Q♦", "Q♥")
    assert not table.view().resolving and not table.view().HasField("resolving_position")


def test_queen_may_replace_the_card_unseen_and_then_draws():
    table = Scene("Qh", "", deck="Qd 3c")
    table.play(0, "play Q♥ on street 0")
    table.play(0, "replace the card")
    assert table.street(0) == "[??] [??] [??] [??] [??]"
    assert table.street() == "[Q♦] [5♦] [9♥] [J♣] [K♠]"
    assert (table.hand(0), table.pile) == ("3♣", "2♣ Q♥")


def test_king_draws_two():
    table = Scene("Kh", "", deck="Qd 3c")
    table.play(0, "play K♥")
    assert (table.hand(0), table.pile, table.to_act) == ("3♣ Q♦", "K♥", [1])


def test_ace_gives_two_more_turns_in_which_an_ace_may_only_be_holstered():
    table = Scene("Ah As Ad 7h", "Ac", deck="Qd 3c")
    table.play(0, "play A♥")
    assert (table.view(1).extra_turns, table.pile) == (2, "A♥")
    assert table.choices(0, "play") == ["play 7♥"]
    table.play(0, "play 7♥")
    table.play(0, "discard 3♣")
    assert (table.view(1).extra_turns, table.choices(0, "play A")) == (1, [])
    table.play(0, "holster A♠ face down")
    assert (table.view().extra_turns, table.view().turns_taken) == (0, 3)
    assert table.choices(1, "play") == ["play A♣"]


def test_a_joker_is_wild_in_a_holster():
    table = Scene("", "", street="2c 5d 9h Kc [Ks]", holsters=["[X1]", "[Ah] [As]"])
    table.play(0, "flip street 4")
    assert table.state.scores() == [60, 0]


def test_main_street_replaces_a_joker_and_then_its_twin_face_up():
    table = Scene("", "", street="[X1] [5d] [9h] [Jc] [Ks]", deck="X2 Qd 3c")
    table.play(0, "flip street 0")
    assert table.told(0) == [
        "Seat 0 flips street 0: Joker.",
        "Joker leaves street 0 for Joker.",
        "Joker leaves street 0 for Q♦.",
        "Seat 0 draws 3♣.",
    ]
    assert (table.street(1), table.pile) == ("Q♦ [??] [??] [??] [??]", "X1 X2")
