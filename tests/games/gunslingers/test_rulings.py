"""The points that the published rules leave open, and how rounds make a match."""

from random import Random

import pytest

from sixgun.errors import BadSetup
from sixgun.games import EVERYTHING, PUBLIC
from sixgun.games.chance import KeyedChance
from sixgun.games.gunslingers import GAME, View
from sixgun.games.story import Story
from tests.games.gunslingers.scene import Scene

ONE_UP = "2c [5d] [9h] [Jc] [Ks]"
ONE_LEFT = "2c 5d 9h Jc [Ks]"


def start(seats, rounds=1, story=None):
    return GAME.start(GAME.options({"rounds": rounds}), seats, KeyedChance(b"seed", []), story)


@pytest.mark.parametrize(("seats", "size"), [(2, 5), (3, 4), (4, 4), (5, 4), (6, 3)])
def test_the_deal(seats, size):
    view = start(seats).view(0)
    assert [(len(seat.hand), len(seat.holster)) for seat in view.seats] == [(size, 0)] * seats
    assert list(view.street) == [View.TableCard()] * 5
    assert (view.deck_size, list(view.to_act)) == (49 - seats * size, [0])


def test_an_empty_deck_is_made_anew_from_the_pile_without_the_card_in_play():
    table = Scene("Kh", "", deck="Qd", pile="3c", bare=True)
    table.play(0, "play K♥")
    assert (table.hand(0), table.pile) == ("3♣ Q♦", "K♥")
    assert table.told(1)[1] == "The discards are shuffled into a deck of a card."


def test_with_no_deck_and_no_pile_a_draw_gives_nothing():
    table = Scene("7h", "", bare=True)
    table.play(0, "play 7♥")
    assert (table.hand(0), table.pile, table.to_act) == ("", "7♥", [1])
    assert table.told(0) == ["Seat 0 plays 7♥."]


def test_the_card_given_up_is_discarded_before_the_rule_fires():
    table = Scene("2h", "", holsters=["[Ah] [As]"], bare=True)
    table.play(0, "holster 2♥ face up, giving up holster 1")
    assert table.hand(0) == "A♠"


def test_a_replaced_card_is_discarded_first_so_it_may_come_back():
    table = Scene("4h", "", street=ONE_UP, bare=True)
    table.play(0, "holster 4♥ face up on street 0")
    assert (table.street(), table.pile) == ("[2♣] [5♦] [9♥] [J♣] [K♠]", "")


def test_a_joker_that_an_8_puts_on_main_street_is_replaced():
    table = Scene("8h", "", street=ONE_UP, holsters=["[X1]"], deck="Qd")
    table.play(0, "play 8♥ on street 0 and your holster 0")
    assert (table.street(1), table.pile) == ("Q♦ [??] [??] [??] [??]", "X1 8♥")


def test_a_jokers_replacement_may_come_from_the_pile():
    table = Scene("", "", street="[X1] [5d] [9h] [Jc] [Ks]", deck="X2", pile="Qd", bare=True)
    table.play(0, "flip street 0")
    assert table.street(1) == "Q♦ [??] [??] [??] [??]"


@pytest.mark.parametrize("left", [{}, {"deck": "X2"}, {"pile": "X2"}])
def test_with_only_jokers_left_a_joker_stays_and_is_wild_for_everyone(left):
    table = Scene("", "", street="2c 5d 9h Kc [X1]", holsters=["", "Kd"], bare=True, **left)
    table.play(0, "flip street 4")
    assert table.street(PUBLIC) == "2♣ 5♦ 9♥ K♣ X1"
    hands = table.view().last_showdown.hands
    assert [hand.category for hand in hands] == [View.CATEGORY_PAIR, View.CATEGORY_THREE_OF_A_KIND]


def test_a_peek_does_not_turn_up_a_joker_and_may_be_repeated():
    table = Scene("10h 10s", "10d", street="[X1] [5d] [9h] [Jc] [Ks]")
    for seat, ten in ((0, "10♥"), (1, "10♦"), (0, "10♠")):
        table.play(seat, f"play {ten} on street 0")
    assert table.street(0) == table.street(1) == "[X1] [??] [??] [??] [??]"
    assert table.view(PUBLIC).street[0] == View.TableCard(peeked_by=[0, 1])


def test_a_rule_that_needs_a_target_cannot_be_used_without_one():
    table = Scene("4h 6h 8h 9s", "", holsters=["[Ah]", "3s"])
    assert table.choices(0)[5:] == [f"holster {c} face down" for c in ("4♥", "6♥", "8♥", "9♠")]
    assert Scene("8h", "", street=ONE_UP).choices(0, "play") == []


@pytest.mark.parametrize("move", ["holster 3♥ face up", "holster 5♥ face up", "play J♥"])
def test_a_3_a_5_or_a_jack_may_affect_nobody(move):
    table = Scene("3h 5h Jh", "")
    table.play(0, move)
    view = table.view()
    assert (list(view.to_act), view.phase, view.resolving) == ([1], View.PHASE_TURN, 0)


def test_a_memory_follows_a_card_as_its_holster_closes_up_and_ends_when_it_leaves():
    table = Scene("6h 4h", "Ah As", holsters=["", "[3s] [7d]"])
    table.play(0, "holster 6♥ face up on seat 1's holster 1")
    table.play(1, "holster A♥ face down, giving up holster 0")
    assert table.holster(1, 0) == "[7♦] [??]"
    table.play(0, "holster 4♥ face down")
    table.play(1, "holster A♠ face down, giving up holster 0")
    assert table.holster(1, 0) == "[??] [??]"


def test_a_card_that_leaves_and_comes_back_is_not_remembered():
    table = Scene("Qh", "", bare=True)
    table.play(0, "play Q♥ on street 0")
    table.play(0, "replace the card")
    assert table.street().startswith("[2♣]")
    assert table.view(0).street[0] == View.TableCard()


def test_the_last_flip_ends_the_round_shows_holsters_and_ignores_hands():
    table = Scene("Kh Kd", "", street=ONE_LEFT, holsters=["[Ah]", "[5s] [3d]"], deck="Qd")
    table.play(0, "flip street 4")
    assert table.told(PUBLIC)[2] == (
        "Showdown on 2♣ 5♦ 9♥ J♣ K♠. Seat 0 shows A♥ for high card (A K J 9 5). "
        "Seat 1 shows 5♠ 3♦ for pair (5 5 K J 9) and takes 60 points."
    )
    assert (table.holster(1, PUBLIC), table.hand(0, PUBLIC)) == ("5♠ 3♦", "?? ?? ??")
    assert (table.view().phase, table.to_act) == (View.PHASE_OVER, [])
    assert table.view().last_showdown.hands[1].ranks == [5, 5, 13, 11, 9]
    assert table.state.ranks() == [2, 1]


def test_the_best_hands_split_the_points_and_suits_break_no_tie():
    table = Scene("", "", "", street=ONE_LEFT, holsters=["[Ac]", "[Qs]", "[As]"])
    table.play(0, "flip street 4")
    assert (table.state.scores(), table.state.ranks()) == ([30, 0, 30], [1, 3, 1])


def test_extra_turns_are_lost_when_the_round_ends():
    table = Scene("Ah", "", street=ONE_LEFT, rounds=2)
    table.play(0, "play A♥")
    table.play(0, "flip street 4")
    view = table.view(1)
    assert (view.round, view.extra_turns, view.turns_taken, table.to_act) == (2, 0, 0, [1])
    assert (view.last_showdown.round, table.pile, view.deck_size) == (1, "", 39)


def test_after_200_turns_extra_ones_included_main_street_turns_up_from_the_left():
    table = Scene("Ah 3h", "", street="2c [X1] 9h [X2] Ks", deck="Qd 3c")
    table.state.turns_taken = 198
    table.play(0, "play A♥")
    table.play(0, "holster 3♥ face down")
    assert table.told(1)[1:-1] == [
        "The round has reached its turn limit.",
        "Street 1 turns up: Joker.",
        "Joker leaves street 1 for Q♦.",
        "Street 3 turns up: Joker.",
        "Joker leaves street 3 for 3♣.",
    ]
    assert (table.hand(0), table.to_act, table.state.scores()) == ("", [], [60, 0])


def test_the_200th_turn_is_answered_before_the_round_ends():
    table = Scene("Jh", "", holsters=["", "[Kh]"])
    table.state.turns_taken = 199
    table.play(0, "play J♥")
    table.play(1, "surrender holster 0")
    assert (table.to_act, table.state.scores()) == ([], [30, 30])


@pytest.mark.parametrize(
    ("move", "default"),
    [
        ("holster A♦ face down", "flip street 1"),
        ("play Q♥ on street 1", "keep the card"),
        ("holster 3♥ face up", "discard 4♦"),
        ("holster 5♥ face up", "reveal holster 1"),
        ("play J♥", "surrender holster 1"),
    ],
)
def test_the_default_is_to_flip_the_leftmost_to_keep_or_to_give_the_lowest(move, default):
    table = Scene("Ad Qh 3h 5h Jh", "X1 Ah 4s 4d", street=ONE_UP, holsters=["", "[X2] [As]"])
    table.play(0, move)
    assert table.default(table.to_act[0]) == default


def deals(seed):
    story = Story()
    state = start(3, rounds=4, story=story)
    state.rollout(Random(seed))
    assert sum(state.scores()) == 240
    events = [told.seen_by(EVERYTHING) for told in story.events]
    firsts = [event.round_started.first_seat for event in events if event.HasField("round_started")]
    assert firsts == [0, 1, 2, 0]
    return [tuple(event.dealt.cards) for event in events if event.HasField("dealt")]


def test_rounds_start_with_each_seat_in_turn_and_are_dealt_alike_however_they_are_played():
    assert deals(1) == deals(2)
    assert len(set(deals(1))) == 12


def test_the_number_of_rounds():
    assert (GAME.options().rounds, GAME.options({"rounds": "1000"}).rounds) == (1, 1000)
    for rounds in (0, 1001):
        with pytest.raises(BadSetup, match=f"from 1 to 1000, not {rounds}"):
            GAME.options({"rounds": rounds})
