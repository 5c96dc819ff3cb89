"""The library functions, samples, text and encoding."""

from itertools import combinations
from random import Random

import pytest

from sixgun.cards import parse, show
from sixgun.errors import BadSetup
from sixgun.games import EVERYTHING, quickdraw
from sixgun.games.chance import RandomChance
from sixgun.games.quickdraw import BUTTERFINGERS, DUCK, FAN_THE_HAMMER, GAME, HEAD_START, View
from tests.games.quickdraw.stacked import Stacked

CARDS = [HEAD_START, BUTTERFINGERS, FAN_THE_HAMMER, DUCK, DUCK, HEAD_START]


@pytest.fixture
def table():
    """Seat 0's Butterfingers hangs over seat 1's Ace of clubs."""
    table = Stacked("As Ts", "Ac", cards=CARDS)
    table.lock(0, "As")
    table.lock(1, "Ac")
    table.idle()
    table.lock(0)
    table.butterfingers(0, "Ac")
    table.reroll(1, "2h")
    return table


def test_the_target_and_the_dice_that_can_help(table):
    view = table.view(0)
    assert quickdraw.target(view) == parse("Ts Js Qs Ks As")
    assert quickdraw.target(view, 1) == parse("Ac Ad Ah As")
    assert (quickdraw.locks_needed(view), quickdraw.locks_needed(view, 1)) == (4, 3)
    helpful = {die: show(faces) for die, faces in quickdraw.helpful_faces(view).items()}
    assert helpful == {1: "10♠", 2: "K♠", 3: "Q♠", 4: "J♠", 7: "X1", 8: "X2"}


def test_a_die_may_help_in_two_ways():
    table = Stacked(pick=False)
    table.pick(0, 5)
    table.pick(1, 1)
    assert show(quickdraw.helpful_faces(table.view(1))[7]) == "2♠ X1"


def test_before_a_duel_there_is_nothing_to_aim_at():
    view = Stacked(pick=False).view(0)
    assert quickdraw.target(view) == quickdraw.matching_groups(view) == []
    assert (quickdraw.helpful_faces(view), quickdraw.locks_needed(view)) == ({}, 0)


def test_the_public_view_needs_a_seat(table):
    assert quickdraw.locks_needed(table.view(), 0) == 4
    with pytest.raises(BadSetup, match="which seat"):
        quickdraw.locks_needed(table.view())


@pytest.mark.parametrize("seat", [-1, 2])
def test_a_seat_that_is_not_at_the_table_is_refused(table, seat):
    with pytest.raises(BadSetup, match=f"0 or 1, not {seat}"):
        quickdraw.target(table.view(0), seat)


def test_the_matching_groups_are_the_largest_legal_rerolls():
    rng = Random(0)
    state = GAME.start(GAME.options({"action_cards": "off"}), 2, RandomChance(rng), None)
    while state.actors:
        seat = state.actors[0]
        view = state.view(seat)
        if view.seats[seat].asked == View.QUESTION_MOVE:
            groups = quickdraw.matching_groups(view)
            assert not any({*a} <= {*b} or {*b} <= {*a} for a, b in combinations(groups, 2))
            parts = {p for g in groups for size in range(9) for p in combinations(g, size + 1)}
            assert {GAME.action_id(quickdraw.reroll(p)) for p in parts} == set(state.legal(seat))
        state.rollout(rng, 1)


def test_actions_from_die_numbers():
    assert str(quickdraw.lock({3, 1})) == "lock dice 1 3"
    assert str(quickdraw.lock([])) == "lock nothing"
    assert str(quickdraw.reroll(range(2))) == "re-roll dice 0 1"


def test_unseen_cards(table):
    assert quickdraw.unseen_gunslingers(table.view(0)) == [2, *range(6, 13)]
    unseen = [HEAD_START] * 2 + [BUTTERFINGERS] * 2 + [FAN_THE_HAMMER] * 2 + [DUCK] * 3
    assert quickdraw.unseen_action_cards(table.view(0)) == unseen
    assert quickdraw.unseen_action_cards(Stacked().view(0)) == []


def test_samples_cover_all_that_is_unseen(table):
    rng = Random(0)
    rivals = [GAME.sample(table.view(0), rng).view(EVERYTHING).seats[1] for _ in range(60)]
    assert {one.number for side in rivals for one in side.reserve} == {2, *range(6, 13)}
    assert {DUCK in side.cards for side in rivals} == {True, False}


def test_a_sample_keeps_its_own_sealed_choice_and_forgets_the_other():
    table = Stacked()
    table.reroll(0, "2c")
    assert GAME.sample(table.view(0), Random(0)).actors == (1,)
    assert GAME.sample(table.view(1), Random(0)).actors == (0, 1)


def test_a_view_as_text(table):
    assert str(table.view(1)).splitlines() == [
        "Duel 1, 1 of 1000 beats",
        "Seat 0: 3 gunslingers left",
        "  target  10♠ J♠ Q♠ K♠ A♠",
        "  dice    [0:A♠] 1:10♠ 2:3♣ 3:3♥ 4:5♠ 5:4♣ 6:2♦ 7:2♠ 8:2♥",
        "  rolled  die 8 from 2♥",
        "  reserve ??, ??",
        "  cards   ??, ??",
        "  played  Butterfingers",
        "Seat 1 (you): 3 gunslingers left, to allow or Duck",
        "  target  A♣ A♦ A♥ A♠",
        "  dice    0:2♣ 1:6♦ 2:3♣ 3:3♥ 4:5♠ 5:4♣ [6:A♣] 7:2♠ 8:2♥",
        "  rolled  die 8 from 2♥",
        "  reserve 2 (5♥ 6♥ 7♥ 8♥ 9♥), 6 (K♣ K♦ K♥ 9♣ 9♦)",
        "  cards   Head Start, Duck, Duck",
        "Pending: seat 0's Butterfingers on die 6",
    ]
    assert str(quickdraw.Event()) == ""


def test_the_encoding_follows_the_layout_from_the_viewers_side(table):
    numbers = iter(GAME.encode(table.view(1)))
    parts = {name: [next(numbers) for _ in range(size)] for name, size, _ in GAME.layout()}
    marked = {name: {at: n for at, n in enumerate(part) if n} for name, part in parts.items()}
    assert marked.pop("my_faces") == {card - 1: 1 for card in table.side(1).faces}
    assert marked.pop("their_faces") == {card - 1: 1 for card in table.side(0).faces}
    assert {name: marks for name, marks in marked.items() if marks} == {
        "seat": {0: 1},
        "options": {2: 1},
        "elapsed": {0: 0.001},
        "my_locked": {6: 1},
        "my_helpful": dict.fromkeys([0, 1, 4, 7, 8], 0.5),
        "my_needed": {0: 0.6},
        "my_out": {0: 1},
        "my_reserve": {1: 1, 5: 1},
        "my_left": {0: 1},
        "my_cards": {1: 1 / 3, 4: 2 / 3},
        "my_before": {2: 1},
        "my_asked": {3: 1},
        "their_locked": {0: 1},
        "their_lockable": {1: 1},
        "their_helpful": dict.fromkeys([1, 2, 3, 4, 7, 8], 0.5),
        "their_needed": {0: 0.8},
        "their_out": {2: 1},
        "their_left": {0: 1},
        "their_cards": {0: 2 / 3},
        "their_played": {1: 1 / 3},
        "their_pending": {1: 1},
        "their_pending_die": {6: 1},
        "their_before": {2: 1},
    }
