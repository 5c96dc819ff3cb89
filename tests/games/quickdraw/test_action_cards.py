"""Each action card, in beats."""

from sixgun.games.quickdraw import BUTTERFINGERS, DUCK, FAN_THE_HAMMER, HEAD_START, View
from tests.games.quickdraw.stacked import Stacked

ONE_OF_EACH = [HEAD_START, BUTTERFINGERS, FAN_THE_HAMMER]
DUCKS = [DUCK] * 3


def head_start_on_seat_1(table):
    table.play(0, head_start={})
    table.reroll(1, "2h")
    table.play(1, allow={})


def test_each_kind_held_is_one_action_but_butterfingers_is_one_per_lock_and_duck_none():
    table = Stacked("", "Ah Ac", cards=[*ONE_OF_EACH, HEAD_START, HEAD_START, DUCK])
    table.lock(1, "Ah Ac")
    plays = [[text for text in table.legal(seat) if text.startswith("play")] for seat in (0, 1)]
    assert plays[0] == [
        "play Head Start",
        "play Butterfingers on die 1",
        "play Butterfingers on die 6",
        "play Fan the Hammer",
    ]
    assert plays[1] == ["play Head Start"]


def test_a_card_stops_the_beat_and_the_chosen_reroll_is_never_shown():
    table = Stacked(cards=ONE_OF_EACH + DUCKS)
    table.reroll(1, "2c", gets="As")
    table.play(0, fan_the_hammer={})
    assert table.told(1) == ["Seat 0 plays Fan the Hammer."]
    assert table.shows(1, "2c")
    assert not table.side(1, viewer=1).HasField("last_reroll")
    assert not table.side(1, viewer=1).HasField("sealed")
    assert (table.asked(), table.view().elapsed) == ({0: "move", 1: "move"}, 1)


def test_head_start_makes_the_opponent_skip_two_rolls_and_their_locks():
    table = Stacked("", "Ac", cards=ONE_OF_EACH + DUCKS)
    table.lock(1)
    head_start_on_seat_1(table)
    assert table.told()[-3:] == [
        "Seat 0 plays Head Start.",
        "Seat 1 allows the Head Start.",
        "Seat 1 must wait 2 rolls.",
    ]
    for wait in 2, 1:
        assert (table.waits(), table.asked()) == ([0, wait], {0: "move"})
        table.idle()
    assert (table.waits(), table.asked()) == ([0, 0], {1: "lock"})


def test_waits_add_up_and_do_not_drop_in_a_beat_with_a_card():
    table = Stacked(cards=[HEAD_START] * 3 + DUCKS)
    head_start_on_seat_1(table)
    table.play(0, head_start={})
    assert table.asked() == {1: "duck"}, "a waiting seat is still asked"
    table.play(1, allow={})
    assert table.waits() == [0, 4]


def test_when_both_wait_the_shorter_wait_comes_off_both():
    table = Stacked(cards=ONE_OF_EACH * 2)
    table.play(0, head_start={})
    table.play(1, head_start={})
    table.play(1, allow={})
    table.play(0, allow={})
    assert (table.waits(), table.asked()) == ([0, 0], {0: "move", 1: "move"})


def test_butterfingers_unlocks_and_rerolls_the_named_die():
    table = Stacked("", "Ah Ac", cards=ONE_OF_EACH + DUCKS)
    table.lock(1, "Ah Ac")
    table.butterfingers(0, "Ac")
    table.reroll(1, "2h")
    assert list(table.view().pending) == [View.Play(seat=0, card=BUTTERFINGERS, die=6)]
    table.will_fumble(1, gets="9c")
    table.play(1, allow={})
    assert table.told()[-1] == "Seat 1 fumbles die 6, which rolls from A♣ to 9♣."
    assert table.shows(1, "Ah 9c")
    assert table.locked(1) == "A♥"


def test_fan_the_hammer_frees_the_next_reroll_only():
    table = Stacked("As", cards=ONE_OF_EACH + DUCKS)
    table.lock(0, "As")
    table.play(0, fan_the_hammer={})
    table.reroll(1, "2h")
    assert table.side(0).fan
    assert sum(text.startswith("re-roll") for text in table.legal(0)) == 2**8 - 1
    assert table.default(0) == "re-roll dice 6 7 8"
    table.reroll(0, "6d 3c", gets="Jd Jh")
    table.reroll(1, "2h")
    assert table.told()[-2] == "Seat 0 fans 6♦ 3♣ and gets J♦ J♥."
    assert not table.side(0).fan
    assert not table.can_reroll(0, "Jd 4c")


def test_a_second_fan_adds_nothing_and_a_matched_reroll_uses_it_up():
    table = Stacked(cards=[FAN_THE_HAMMER] * 3 + DUCKS)
    for _ in range(2):
        table.play(0, fan_the_hammer={})
        table.reroll(1, "2h")
    table.idle()
    assert not table.can_reroll(0, "2c 6d")
    assert table.side(0, viewer=0).cards == [FAN_THE_HAMMER]


def test_a_fan_outlasts_a_reroll_that_a_card_stopped():
    table = Stacked(cards=ONE_OF_EACH * 2)
    table.play(0, fan_the_hammer={})
    table.reroll(1, "2h")
    table.reroll(0, "2c 6d")
    table.play(1, fan_the_hammer={})
    assert table.side(0).fan


def test_duck_cancels_a_head_start_and_cannot_be_ducked():
    table = Stacked(cards=[HEAD_START, DUCK, DUCK, DUCK, BUTTERFINGERS, BUTTERFINGERS])
    table.play(0, head_start={})
    table.reroll(1, "2h")
    assert (table.legal(1), table.default(1)) == (["allow the card", "play Duck"], "allow the card")
    table.play(1, duck={})
    assert table.told() == ["Seat 0 plays Head Start.", "Seat 1 Ducks the Head Start."]
    assert (table.waits(), table.asked()) == ([0, 0], {0: "move", 1: "move"})
    assert [side.played for side in table.view().seats] == [[HEAD_START], [DUCK]]


def test_duck_cancels_butterfingers():
    table = Stacked("", "Ac", cards=ONE_OF_EACH + DUCKS)
    table.lock(1, "Ac")
    table.butterfingers(0, "Ac")
    table.reroll(1, "2h")
    table.play(1, duck={})
    assert table.locked(1) == "A♣"


def test_a_target_with_no_duck_is_asked_all_the_same():
    table = Stacked(cards=ONE_OF_EACH * 2)
    table.play(0, head_start={})
    table.reroll(1, "2h")
    assert table.legal(1) == ["allow the card"]


def test_both_cards_leave_the_hands_and_then_seat_0s_resolves_first():
    table = Stacked(cards=[HEAD_START, DUCK, DUCK, HEAD_START, FAN_THE_HAMMER, FAN_THE_HAMMER])
    for _ in range(2):
        table.reroll(0, "2h")
        table.play(1, fan_the_hammer={})
    table.told()
    table.play(1, head_start={})
    table.play(0, head_start={})
    # Seat 1 has just played its last card, so it is not asked.
    assert table.told() == [
        "Seat 0 plays Head Start.",
        "Seat 1 plays Head Start.",
        "Seat 1 must wait 2 rolls.",
    ]
    table.play(0, duck={})
    assert table.waits() == [0, 2]


def test_a_new_duel_clears_effects_and_does_not_replace_cards():
    table = Stacked("As Ts Ks Qs", cards=ONE_OF_EACH * 2)
    table.lock(0, "As Ts Ks Qs")
    table.play(0, head_start={})
    table.play(1, fan_the_hammer={})
    table.play(1, allow={})
    table.reroll(0, "5s", gets="Js")
    table.lock(0, "Js")
    table.pick(1, 2)
    assert table.waits() == [0, 0]
    assert not table.side(1).fan
    assert not table.side(0).HasField("last_reroll")
    assert table.side(0, viewer=0).cards == [BUTTERFINGERS, FAN_THE_HAMMER]
