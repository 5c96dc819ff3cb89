"""The live pace."""

from random import Random

import pytest

from sixgun.games.chance import KeyedChance
from sixgun.games.quickdraw import BUTTERFINGERS, DUCK, FAN_THE_HAMMER, GAME, HEAD_START
from sixgun.games.story import Story
from tests.games.quickdraw.stacked import ACES, ROYAL, Stacked

CARDS = [HEAD_START, BUTTERFINGERS, FAN_THE_HAMMER, DUCK, DUCK, DUCK]


def test_each_seat_goes_through_its_own_lock_and_move_with_nothing_sealed():
    table = Stacked("", "Ac", pace="live")
    assert table.asked() == {0: "move", 1: "lock"}
    table.reroll(0, "2c", gets="As")
    assert table.told() == ["Seat 0 re-rolls 2♣ and gets A♠."]
    assert table.asked() == {0: "lock", 1: "lock"}
    table.lock(0)
    assert table.asked() == {0: "move", 1: "lock"}
    table.lock(1, "Ac")
    table.reroll(0, "2h")
    assert table.asked() == {0: "lock", 1: "move"}
    assert (table.story.withdrawn, table.view().elapsed) == (set(), 2)


def test_the_first_to_finish_shoots_and_withdraws_the_other_turn():
    table = Stacked(ROYAL, ACES, pace="live")
    table.lock(1, ACES)
    assert table.story.withdrawn == {0}
    assert (table.asked(), table.state.scores()) == ({0: "pick"}, [2, 3])


def test_a_card_withdraws_the_opponents_turn_and_is_settled_before_either_goes_on():
    table = Stacked("", "Ac", cards=CARDS, pace="live")
    table.lock(1, "Ac")
    table.butterfingers(0, "Ac")
    assert (table.story.withdrawn, table.asked()) == ({1}, {1: "duck"})
    table.will_fumble(1, gets="Ac")
    table.play(1, allow={})
    assert table.asked() == {0: "move", 1: "lock"}
    assert table.view().elapsed == 1


def test_a_fan_withdraws_the_turn_too():
    table = Stacked(cards=CARDS, pace="live")
    table.play(0, fan_the_hammer={})
    assert (table.story.withdrawn, table.asked()) == ({1}, {0: "move", 1: "move"})


def test_a_wait_drops_with_each_reroll_that_the_opponent_chooses():
    table = Stacked(cards=CARDS, pace="live")
    table.play(0, head_start={})
    table.play(1, allow={})
    table.play(0, fan_the_hammer={})
    for wait in 2, 1:
        assert (table.waits(), table.asked()) == ([0, wait], {0: "move"})
        table.reroll(0, "2h")
    assert table.asked() == {0: "move", 1: "move"}


def test_a_call_is_a_move_once_for_the_latest_reroll():
    table = Stacked(pace="live", fouls="called")
    assert "call a foul" not in table.legal(1)
    table.reroll(0, "2c 6d")
    table.reroll(0, "2h")
    table.play(1, call_foul={})
    assert table.told()[-2] == "Seat 1 calls a foul on 2♥, wrongly."
    assert (table.story.withdrawn, table.asked()) == (set(), {0: "move"})
    assert (table.waits(), table.view().elapsed) == ([0, 1], 3)


def test_a_right_call_unlocks_the_fouled_dice_and_withdraws_the_offenders_turn():
    table = Stacked("Ks", pace="live", fouls="called")
    table.lock(0, "Ks")
    table.reroll(0, "2c 6d", gets="As Ts")
    table.lock(0, "As Ts")
    table.will_fumble(0, gets="8h", place=0)
    table.play(1, call_foul={})
    assert table.shows(0, "8h 6d Ks")
    assert table.locked(0) == "K♠"
    assert (table.story.withdrawn, table.waits(), table.asked()) == ({0}, [1, 0], {1: "move"})
    assert "call a foul" not in table.legal(1)


def test_when_both_wait_the_shorter_wait_comes_off_both():
    table = Stacked(cards=CARDS, pace="live", fouls="called")
    table.reroll(1, "2h")
    table.play(0, head_start={})
    table.play(1, allow={})
    table.play(0, call_foul={})
    assert (table.waits(), table.asked()) == ([0, 1], {0: "move"})


def test_a_reroll_of_the_last_duel_cannot_be_called():
    table = Stacked("As Ts Ks Qs", pace="live", fouls="called")
    table.lock(0, "As Ts Ks Qs")
    table.reroll(0, "5s 4c", gets="Js 7h")
    table.lock(0, "Js")
    table.pick(1, 2)
    assert "call a foul" not in table.legal(1)


@pytest.mark.parametrize("fouls", ["refused", "called"])
def test_a_turn_that_stays_open_keeps_its_dice_and_all_its_moves(fouls):
    options = GAME.options({"pace": "live", "fouls": fouls})
    grew = 0
    for seed in range(12):
        rng, story = Random(seed), Story()
        state = GAME.start(options, 2, KeyedChance(bytes([seed]), []), story)
        while state.actors:
            seat = rng.choice(state.actors)
            other, legal = 1 - seat, state.legal(seat)
            offered, before = set(state.legal(other)), state.view(other).seats[other]
            story.withdrawn.clear()
            # Cards and calls come last in the list, and would otherwise be rare.
            state.play(seat, legal[-1] if rng.random() < 0.3 else rng.choice(legal))
            if offered and state.actors and other not in story.withdrawn:
                after = state.view(other).seats[other]
                assert offered <= set(state.legal(other))
                assert (after.faces, after.locked) == (before.faces, before.locked)
                grew += offered < set(state.legal(other))
    assert grew
