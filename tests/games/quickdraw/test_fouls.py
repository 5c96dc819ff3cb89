"""Calling fouls, in beats."""

from sixgun.games.quickdraw import BUTTERFINGERS, DUCK, FAN_THE_HAMMER, HEAD_START, is_foul
from tests.games.quickdraw.stacked import Stacked

CARDS = [HEAD_START, BUTTERFINGERS, FAN_THE_HAMMER, DUCK, DUCK, DUCK]


def after_a_foul_by_seat_0():
    table = Stacked("Ks", fouls="called")
    table.lock(0, "Ks")
    table.reroll(0, "2c 6d", gets="As Ts")
    table.reroll(1, "2h")
    table.told()
    return table


def test_any_unlocked_dice_may_be_rolled_and_both_are_asked_before_locking():
    table = after_a_foul_by_seat_0()
    assert table.asked() == {0: "call", 1: "call"}
    assert table.default(1) == "let the re-roll go"
    assert [is_foul(side.last_reroll) for side in table.view().seats] == [True, False]


def test_a_foul_that_is_not_called_stands():
    table = after_a_foul_by_seat_0()
    table.play(0, let_go={})
    table.play(1, let_go={})
    table.lock(0, "As Ts")
    assert table.locked(0) == "A♠ 10♠ K♠"
    assert "call a foul" not in table.legal(1)


def test_a_right_call_turns_the_dice_back_stops_the_offender_and_rolls_one_unlocked_die():
    table = after_a_foul_by_seat_0()
    table.play(1, call_foul={})
    assert table.told() == []
    table.will_fumble(0, gets="Kc", place=2)  # die 2 is locked, so this is die 3
    table.play(0, let_go={})
    assert table.told() == [
        "Seat 0 calls no foul.",
        "Seat 1 calls a foul on 2♣ 6♦, rightly: those dice go back.",
        "Seat 0 must wait 1 roll.",
        "Seat 0 fumbles die 3, which rolls from 3♥ to K♣.",
    ]
    assert table.shows(0, "2c 6d Ks Kc")
    assert (table.waits(), table.asked()) == ([1, 0], {1: "move"})


def test_a_call_is_judged_on_the_faces_before_and_a_wrong_one_costs_a_roll():
    table = Stacked(fouls="called")
    table.reroll(0, "2c 3c", gets="Td 6h")
    table.reroll(1, "2h")
    table.play(0, let_go={})
    table.play(1, call_foul={})
    assert table.told()[-2:] == [
        "Seat 1 calls a foul on 2♣ 3♣, wrongly.",
        "Seat 1 must wait 1 roll.",
    ]
    assert table.shows(0, "Td 6h")
    assert (table.waits(), table.asked()) == ([0, 1], {0: "move"})


def test_a_right_call_and_a_wrong_one_add_up():
    table = after_a_foul_by_seat_0()
    table.will_fumble(0, gets="2c", place=0)
    table.play(0, call_foul={})
    table.play(1, call_foul={})
    assert table.waits() == [2, 0]


def test_two_wrong_calls_cancel_before_the_beat():
    table = Stacked(fouls="called")
    table.idle()
    table.play(0, call_foul={})
    table.play(1, call_foul={})
    assert (table.waits(), table.asked()) == ([0, 0], {0: "move", 1: "move"})


def test_a_fans_roll_is_never_a_foul():
    table = Stacked(cards=CARDS, fouls="called")
    table.play(0, fan_the_hammer={})
    table.reroll(1, "2c 6d")
    assert table.asked() == {0: "move", 1: "move"}, "nobody has re-rolled"
    table.reroll(0, "2c 6d")
    table.reroll(1, "2h")
    assert not is_foul(table.side(0).last_reroll)
    table.play(0, let_go={})
    table.play(1, call_foul={})
    assert table.waits() == [0, 1]


def test_a_waiting_seat_is_asked_and_its_opponent_is_not():
    table = Stacked(cards=CARDS, fouls="called")
    table.play(0, head_start={})
    table.reroll(1, "2h")
    table.play(1, allow={})
    table.idle()
    assert (table.waits(), table.asked()) == ([0, 1], {1: "call"})
