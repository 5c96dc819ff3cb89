"""The draft, and step 1 of a round."""

import pytest

from sixgun import cards
from sixgun.errors import IllegalAction
from sixgun.games import EVERYTHING
from tests.games.outlaws.scene import Scene

CALL = "check or call"


def test_seats_pick_in_seat_order_from_the_gangs_that_are_left():
    scene = Scene(5, draft=False)
    assert scene.view().bank == 1500
    scene.play(0, "pick gang 3 (1 3 3 3 5)")
    scene.play(1, "pick gang 0 (1 2 3 4 5)")
    scene.play(2, "pick gang 4 (2 2 2 3 6)")
    assert scene.choices == ["pick gang 1 (2 2 3 4 4)", "pick gang 2 (1 1 3 5 5)"]
    scene.play_default()
    assert (scene.asked, scene.choices) == ((4, "draft"), ["pick gang 2 (1 1 3 5 5)"])
    scene.play_default()
    assert scene.told()[-1] == "Round 1: Seat 0 deals."
    assert scene.view().bank == 0
    assert scene.money(4) == [100, 100, 100]


def test_only_its_own_seat_knows_a_row_and_who_was_put_away():
    scene = Scene(draft=False)
    scene.play(0, "pick gang 4 (2 2 2 3 6)")
    assert scene.told(0) == [
        "Seat 0 picks gang 4 (2 2 2 3 6), stands 2 2 2 in a row and puts away 3 6."
    ]
    assert scene.told(1) == scene.told() == ["Seat 0 picks gang 4 (2 2 2 3 6)."]
    scene.skip_to("holdup")
    mine, theirs = scene.view(0).seats[0], scene.view(1).seats[0]
    assert ([o.speed for o in mine.outlaws], mine.put_away) == ([2, 2, 2], [3, 6])
    assert ([o.speed for o in theirs.outlaws], theirs.put_away) == ([0, 0, 0], [0, 0])


def test_picks_start_after_the_dealer_and_are_public():
    scene = Scene(3)
    scene.play(1, "play the hand with outlaw 2")
    assert scene.view(2).seats[1].playing == 2
    assert scene.outlaw((1, 2)).played
    scene.play_default()
    assert scene.asked == (0, "pick")


def test_marks_are_cleared_once_every_living_outlaw_has_played():
    scene = Scene()
    scene.set_money(1, 100, None, 100)
    offered = []
    while len(offered) < 3:
        if scene.asked == (1, "pick"):
            offered.append([choice[-1] for choice in scene.choices])
        scene.play_default()
    assert offered == [["0", "2"], ["2"], ["0", "2"]]


def test_everyone_antes_and_sees_only_its_own_cards():
    scene = Scene()
    scene.stack("10h As", "Qc Qd", shared="Js")
    scene.skip_to("bet")
    assert scene.told(0)[1:] == [
        "Seat 1 antes $10 and is dealt two cards.",
        "Seat 0 antes $10 and is dealt A♠ 10♥.",
        "The shared card is J♠.",
    ]
    assert (scene.hand(0, 0), scene.hand(0, 1), scene.hand(0)) == ("A♠ 10♥", "?? ??", "?? ??")
    assert scene.hand(1, EVERYTHING) == "Q♦ Q♣"
    assert (scene.view().pot, scene.view().stake, scene.money(0)) == (20, 0, [90, 100, 100])


def test_a_seat_folds_only_when_it_owes_and_raises_only_up_to_50():
    scene = Scene()
    scene.skip_to("bet")
    assert scene.choices == [CALL, *(f"raise to ${stake}" for stake in (10, 20, 30, 40, 50))]
    scene.play(1, "raise to $30")
    assert scene.choices == ["fold", CALL, "raise to $40", "raise to $50"]
    scene.play(0, "raise to $50")
    assert scene.choices == ["fold", CALL]
    assert scene.money(0) == [40, 100, 100]


def test_a_raise_reopens_the_betting_for_those_still_in():
    scene = Scene(4)
    scene.skip_to("bet")
    scene.play(1, CALL)
    scene.play(2, "raise to $10")
    scene.play(3, "fold")
    scene.play(0, "raise to $30")
    scene.play(1, CALL)
    assert scene.told() == ["Seat 1 calls $30."]
    scene.play(2, CALL)
    assert scene.told()[0] == "Seat 2 calls $20."
    assert scene.asked == (1, "buy")


def test_the_last_seat_left_takes_the_pot_unseen():
    scene = Scene(3)
    scene.skip_to("bet")
    scene.play(1, CALL)
    scene.play(2, "raise to $20")
    scene.play(0, "fold")
    scene.play(1, "fold")
    assert scene.told() == ["Seat 1 folds.", "Seat 2's outlaw 0 takes $50 without showing."]
    assert scene.hand(2, 0) == "?? ??"
    assert scene.money(2) == [120, 100, 100]


def test_hands_still_in_are_shown_and_the_best_takes_the_pot_for_its_outlaw():
    scene = Scene(3)
    scene.stack("Ah Ad", "Qs Js", "Kc Qd", shared="As")
    scene.play(1, "play the hand with outlaw 2")
    scene.skip_to("bet")
    scene.play(1, "raise to $10")
    scene.play(2, CALL)
    scene.play(0, "fold")
    assert scene.told()[1] == (
        "Seat 1's outlaw 2 shows Q♠ J♠ for a flush and takes $50. "
        "Seat 2's outlaw 0 shows K♣ Q♦ for a straight."
    )
    assert [scene.hand(seat) for seat in range(3)] == ["?? ??", "Q♠ J♠", "K♣ Q♦"]
    assert scene.money(1) == [100, 100, 130]
    scene.skip_to("pick")
    assert scene.hand(1) == ""
    assert cards.show(scene.view().showdown.hands[0].cards) == "Q♠ J♠"


def test_tied_winners_share_chip_by_chip_from_the_dealers_left():
    scene = Scene(3)
    scene.stack("Kc Kd", "Qc 10d", "Kh Ks", shared="As")
    scene.skip_to("buy")
    assert [scene.money(seat)[0] for seat in range(3)] == [100, 90, 110]


@pytest.mark.parametrize(
    ("row", "left"),
    [
        ((20, 60, 40), [0, 30, 30]),
        ((10, 50, 50), [0, 20, 30]),
        ((0, None, 100), [0, None, 40]),
        ((60, 20, 20), [0, 20, 20]),
    ],
)
def test_the_richest_gangmate_pays_each_chip_that_the_player_cannot(row, left):
    scene = Scene()
    scene.set_money(1, *row)
    scene.skip_to("bet")
    scene.play(1, "raise to $50")
    assert scene.money(1) == left


def test_the_default_moves_check_fold_pass_and_cower():
    scene = Scene()
    scene.skip_to("bet")
    scene.play_default()
    assert scene.told() == ["Seat 1 checks."]
    scene.play(0, "raise to $10")
    scene.play_default()
    assert scene.told()[0] == "Seat 1 folds."
    scene.play_default()
    assert scene.told() == ["Seat 1 buys nothing."]
    scene.skip_to("holdup")
    scene.play_default()
    assert scene.told()[0] == "Seat 0 holds up nobody."
    scene.hold_up((1, 0), (0, 2))
    scene.play_default()
    assert scene.told()[0] == "Seat 0's outlaw 2 cowers and hands over $50."


def test_a_seat_that_is_not_asked_has_no_default_move():
    with pytest.raises(IllegalAction, match="seat 0 is not asked"):
        Scene().table.default(0)


def test_the_view_keeps_the_order_of_the_betting_until_the_next_round():
    scene = Scene(3)
    scene.skip_to("bet")
    check, fold, to_20, to_40 = 8, 9, 11, 13
    for seat, move in [(1, check), (2, to_20), (0, to_40), (1, fold), (2, check)]:
        scene.table.play(seat, move)
    assert [(bet.seat, bet.Kind.Name(bet.kind), bet.stake) for bet in scene.view().betting] == [
        (1, "KIND_CHECK", 0),
        (2, "KIND_RAISE", 20),
        (0, "KIND_RAISE", 40),
        (1, "KIND_FOLD", 40),
        (2, "KIND_CALL", 40),
    ]
    scene.skip_to("pick")
    assert not scene.view().betting
