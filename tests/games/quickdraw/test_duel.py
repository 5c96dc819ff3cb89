"""Picks, locks, re-rolls and the end of a match, in beats."""

import pytest

from sixgun.games import EVERYTHING, PUBLIC
from sixgun.games.quickdraw import DUCK, FAN_THE_HAMMER, HEAD_START, View
from tests.games.quickdraw.stacked import ACES, ROYAL, Stacked

pytestmark = pytest.mark.quick


def test_only_a_seat_sees_its_own_deal():
    cards = [DUCK, HEAD_START, DUCK] + [FAN_THE_HAMMER] * 3
    table = Stacked(cards=cards, pick=False)
    assert table.told(0) == [
        "Seat 0 is dealt gunslingers 3 (A♣ A♦ A♥ A♠), 4 (7♣ 7♦ 7♥ 7♠), 5 (2♣ 2♠ J♦ J♥ J♠)"
        " and the cards Head Start, Duck, Duck.",
        "Seat 1 is dealt 3 gunslingers and 3 action cards.",
    ]
    for viewer in 0, EVERYTHING:
        assert [one.number for one in table.side(0, viewer).reserve] == [3, 4, 5]
        assert table.side(0, viewer).cards == [HEAD_START, DUCK, DUCK]
    for viewer in 1, PUBLIC:
        assert list(table.side(0, viewer).reserve) == [View.Gunslinger()] * 3
        assert table.side(0, viewer).cards == [View.ACTION_CARD_UNSPECIFIED] * 3


def test_with_action_cards_off_none_are_dealt():
    assert [side.cards for side in Stacked().view(EVERYTHING).seats] == [[], []]


@pytest.mark.parametrize("pace", ["beats", "live"])
def test_the_first_picks_are_sealed(pace):
    table = Stacked(pick=False, pace=pace)
    table.told()
    assert table.default(1) == "pick gunslinger 1 (10♠ J♠ Q♠ K♠ A♠)"
    before = table.view(0), table.view(PUBLIC)
    table.pick(1, 2)
    assert (table.view(0), table.view(PUBLIC)) == before
    assert table.told() == []
    assert table.side(1, viewer=1).sealed.pick.gunslinger == 2
    table.pick(0, 4)
    assert table.told() == [
        "Seat 0 sends out gunslinger 4 (7♣ 7♦ 7♥ 7♠).",
        "Seat 1 sends out gunslinger 2 (5♥ 6♥ 7♥ 8♥ 9♥).",
        "Seat 0 rolls 2♣ 6♦ 3♣ 3♥ 5♠ 4♣ 2♦ 2♠ 2♥ to begin duel 1.",
        "Seat 1 rolls 2♣ 6♦ 3♣ 3♥ 5♠ 4♣ 2♦ 2♠ 2♥ to begin duel 1.",
    ]


def test_a_seat_locks_the_cards_of_the_opponents_gunslinger_or_jokers():
    table = Stacked("Ts Ad X1", "Ts")
    assert table.asked() == {0: "lock"}
    assert table.legal(0) == ["lock nothing", "lock die 1", "lock die 7", "lock dice 1 7"]
    table.lock(0, "X1")
    assert table.locked(0) == "X1"
    assert table.asked() == {0: "move", 1: "move"}


def test_a_die_left_unlocked_is_offered_again():
    table = Stacked("Ts")
    table.lock(0)
    assert table.told() == ["Seat 0 locks nothing."]
    table.idle()
    assert table.legal(0) == ["lock nothing", "lock die 1"]


def test_no_more_dice_are_locked_than_the_hand_has_cards():
    table = Stacked("", f"{ACES} X1 X2")
    assert table.default(1) == "lock dice 0 1 4 6"
    assert len(table.legal(1)) == 1 + 6 + 15 + 20 + 15
    table.lock(1, "Ac X1 X2")
    table.reroll(0, "2h")
    table.reroll(1, "3c")
    assert table.legal(1) == ["lock nothing", "lock die 0", "lock die 1", "lock die 4"]


def test_a_reroll_shares_a_rank_or_a_suit_and_part_of_a_group_will_do():
    table = Stacked()
    for matched in "2c 3c 4c", "2c 4c", "2c 2d 2h 2s", "2d 2s", "6d":
        assert table.can_reroll(0, matched)
    for mismatched in "2c 6d", "2c 3c 3h":
        assert not table.can_reroll(0, mismatched)


def test_a_joker_joins_any_group():
    table = Stacked("X1 X2")
    table.lock(0)
    for matched in "2c 3c 4c X1 X2", "3c 3h X2", "X1 X2", "X1":
        assert table.can_reroll(0, matched)
    assert not table.can_reroll(0, "2c 6d X1")


def test_a_locked_die_cannot_be_rerolled():
    table = Stacked("As")
    table.lock(0, "As")
    assert table.can_reroll(0, "5s 2s")
    assert not table.can_reroll(0, "As 5s 2s")
    assert not table.can_reroll(0, "As")


def test_rerolls_are_sealed_and_then_public_with_their_earlier_faces():
    table = Stacked()
    table.reroll(1, "6d", gets="Jd")
    assert table.told() == []
    assert table.shows(1, "6d")
    table.reroll(0, "2c 3c", gets="Kh Qd")
    assert table.told() == [
        "Seat 0 re-rolls 2♣ 3♣ and gets K♥ Q♦.",
        "Seat 1 re-rolls 6♦ and gets J♦.",
    ]
    assert table.shows(0, "Kh Qd")
    assert table.side(0).last_reroll == View.Reroll(dice=[0, 2], before=["CARD_2C", "CARD_3C"])
    assert table.view().elapsed == 1


@pytest.mark.parametrize("fouls", ["refused", "called"])
def test_the_default_is_the_largest_matching_reroll_of_the_lowest_dice(fouls):
    table = Stacked(fouls=fouls)
    assert table.default(0) == "re-roll dice 0 6 7 8"
    table = Stacked("8h 7d 3d 3s 8d", fouls=fouls)
    assert table.default(0) == "re-roll dice 1 5 6 7"
    table = Stacked("7d 3d 3s 7s", fouls=fouls)  # three each of clubs, diamonds, spades and threes
    assert table.default(0) == "re-roll dice 0 2 5"


def test_bang_kills_the_gunslinger_and_the_survivor_stays_out():
    table = Stacked(ROYAL, "Ac")
    table.lock(0, ROYAL)
    table.lock(1, "Ac")
    assert table.told()[-1] == (
        "Bang! Seat 0 kills gunslinger 1 (10♠ J♠ Q♠ K♠ A♠) with A♠ 10♠ K♠ Q♠ J♠."
    )
    assert table.asked() == {1: "pick"}
    assert (table.view().phase, table.state.scores()) == (View.PHASE_PICK, [3, 2])
    table.pick(1, 6)
    view = table.view()
    assert [side.out.number for side in view.seats] == [3, 6]
    assert table.locked(0) == table.locked(1) == ""
    assert (view.duel, view.elapsed) == (2, 1)
    assert (view.last_duel.winner, view.last_duel.fallen.number) == (0, 1)


def test_when_both_finish_at_once_nobody_dies_and_all_dice_are_rolled():
    table = Stacked(ROYAL, ACES)
    table.lock(0, ROYAL)
    table.lock(1, ACES)
    assert table.told()[2] == "Both finish at once, and nobody dies."
    view = table.view()
    assert [side.out.number for side in view.seats] == [3, 1]
    assert table.shows(0, "") and table.shows(1, "")
    assert table.locked(0) == table.locked(1) == ""
    assert (view.duel, view.elapsed) == (2, 1)
    assert view.HasField("last_duel") and not view.last_duel.HasField("winner")


@pytest.mark.parametrize("pace", ["beats", "live"])
def test_losing_three_gunslingers_loses_the_match(pace):
    table = Stacked(ROYAL, pace=pace)
    table.lock(0, ROYAL)
    table.openings[0] = "6h 7h 8h X1 X2"
    table.pick(1, 2)
    table.lock(0, "6h 7h 8h X1 X2")
    table.openings[0] = "Kc Kd Kh 9c 9d"
    assert table.legal(1) == ["pick gunslinger 6 (K♣ K♦ K♥ 9♣ 9♦)"]
    table.pick(1, 6)
    table.lock(0, "Kc Kd Kh 9c 9d")
    assert table.told()[-1] == "Seat 0 wins the match."
    assert (table.state.actors, table.state.ranks()) == ((), [1, 2])
    assert table.view().phase == View.PHASE_OVER
    assert table.locked(0) == "K♥ K♣ 9♦ K♦ 9♣"


@pytest.mark.parametrize("pace", ["beats", "live"])
def test_the_match_is_tied_after_1000_beats_or_2000_moves(pace):
    table = Stacked(pace=pace)
    for _ in range(1000):
        assert table.state.actors == (0, 1)
        table.idle()
    assert table.told()[-1] == "Time is up. The seats tie the match."
    assert (table.state.actors, table.state.ranks()) == ((), [1, 1])


def test_more_gunslingers_win_when_time_is_up():
    table = Stacked("", ACES)
    table.state.elapsed = 999
    table.lock(1, ACES)
    assert table.told()[-1] == "Time is up. Seat 1 wins the match."
    assert (table.state.actors, table.state.ranks()) == ((), [2, 1])


@pytest.mark.parametrize("viewer", [PUBLIC, EVERYTHING, 2])
def test_a_viewer_with_no_seat_has_no_moves(viewer):
    assert not Stacked().state.legal(viewer)
