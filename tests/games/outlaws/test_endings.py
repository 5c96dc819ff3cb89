"""Going out, the passing of the deal, and the end of the game."""

import pytest

from sixgun.errors import BadSetup
from sixgun.games.outlaws import GAME
from tests.games.outlaws.scene import Scene, reward, wanted


def ranks(scene):
    assert scene.asked == (None, "over")
    assert [seat.rank for seat in scene.view().seats] == scene.table.ranks()
    return scene.table.ranks()


def finish_round(scene):
    round = scene.view().round
    while scene.table.actors and scene.view().round == round:
        scene.play_default()


def test_a_seat_with_less_than_100_goes_out_at_the_end_of_the_round():
    scene = Scene(3)
    scene.skip_to("holdup")
    scene.set_money(1, 50, 40, None)
    scene.set_money(2, 50, 50, None)
    scene.give((1, 0), "Dead Eye")
    scene.want((1, 1), "red Ten")
    bank = scene.view().bank
    scene.play(0, "decline")
    assert scene.told()[1] == "Seat 1 is out, leaving $90, Dead Eye, wanted cards (red 10)."
    view = scene.view()
    assert [seat.out_in_round for seat in view.seats] == [0, 1, 0]
    assert (view.bank, view.reward_discards) == (bank + 90, [reward("Dead Eye")])
    assert view.wanted_discards == [wanted("red Ten")]

    scene.skip_to("holdup")
    assert scene.hand(1) == ""
    assert scene.hand(2) == "K♥ 10♠"
    assert not any("seat 1" in choice for choice in scene.choices)


def test_a_seat_short_of_100_plays_out_the_round_and_a_bank_job_saves_it():
    scene = Scene(3)
    scene.skip_to("buy")
    scene.set_money(0, 20, None, None)
    scene.give((0, 0), "Bank Job")
    scene.skip_to("holdup")
    scene.use((0, 0), "Bank Job")
    scene.play(0, "decline")
    assert (scene.view().round, scene.view().seats[0].out_in_round) == (2, 0)


def test_the_deal_passes_to_the_next_lower_seat_still_in():
    scene = Scene(4)
    scene.skip_to("holdup")
    scene.set_money(2, 90, 0, 0)
    dealers_and_first_asked = []
    for _ in range(4):
        finish_round(scene)
        dealers_and_first_asked.append((scene.view().dealer, scene.asked[0]))
    assert dealers_and_first_asked == [(3, 0), (1, 3), (0, 1), (3, 0)]


def test_the_game_never_stops_while_money_lies_in_the_pot_not_even_on_a_free_card():
    scene = Scene()
    scene.stack("Kc Kd", "Ah Ad", shared="As")
    scene.set_money(1, 100, 0, 0)
    scene.give((0, 1), "Bank Job")
    scene.skip_to("bet")
    scene.play(1, "raise to $50")
    scene.use((0, 1), "Bank Job")
    scene.play(0, "check or call")
    assert (scene.money(1), scene.asked) == ([160, 0, 0], (1, "buy"))


def test_the_game_stops_when_the_pot_is_paid_before_any_sheriff():
    scene = Scene()
    scene.stack("Ah Ad", "Kc Kd", shared="As")
    scene.set_money(1, 100, 0, 0)
    scene.want((0, 0), "black Ace")
    scene.give((1, 0), "Bank Job")
    finish_round(scene)
    assert scene.told()[-1] == "The game is over: 1. Seat 0 $310, 2. Seat 1 $90."
    assert not scene.view().HasField("duel")
    assert ranks(scene) == [1, 2]


def test_the_game_stops_after_a_sheriff():
    scene = Scene()
    scene.set_money(0, 200, 90, 0)
    scene.want((0, 0), "black Ace")
    scene.dice(6, 1)
    finish_round(scene)
    assert scene.told()[-2] == "Seat 0's outlaw 0 dies, leaving $200."
    assert ranks(scene) == [2, 1]


def test_the_game_stops_on_a_purchase_even_of_a_bank_job():
    scene = Scene()
    scene.set_money(1, 120, 0, 0)
    scene.skip_to("buy")
    scene.play(1, "buy a reward card for outlaw 0")
    assert scene.outlaw((1, 0), viewer=1).reward == reward("Bank Job")
    assert ranks(scene) == [1, 2]
    assert not scene.outlaw((1, 0), viewer=0).reward


def test_the_game_stops_after_a_holdup_before_the_wanted_card():
    scene = Scene()
    scene.set_money(1, 180, 0, 0)
    scene.hold_up((0, 0), (1, 0))
    scene.play(1, "cower")
    assert ranks(scene) == [1, 2]
    assert (scene.view().wanted_deck_size, scene.table.scores()) == (10, [390, 90])


def test_seats_at_the_table_rank_above_those_that_went_out_later_before_earlier():
    scene = Scene(5)
    scene.skip_to("holdup")
    scene.set_money(3, 90, 0, 0)
    scene.set_money(2, 10, 0, 0)
    scene.skip_to("holdup")
    scene.set_money(1, 0, 0, 0)
    scene.skip_to("holdup")
    scene.set_money(4, 100, None, None)
    scene.dice(6, 1)
    scene.hold_up((0, 0), (4, 0))
    scene.play(4, "fight")
    assert scene.table.scores()[1:] == [0, 0, 0, 0]
    assert ranks(scene) == [1, 3, 4, 4, 2]


def test_seats_still_at_the_table_rank_by_money_at_a_sudden_end():
    scene = Scene(3)
    scene.skip_to("buy")
    scene.set_money(2, 80, 0, 0)
    scene.set_money(1, 100, 0, 0)
    scene.play(1, "buy a reward card for outlaw 0")
    assert ranks(scene) == [1, 3, 2]


def test_after_the_last_round_the_seats_still_in_rank_by_money():
    scene = Scene(4, max_rounds=2)
    finish_round(scene)
    scene.skip_to("holdup")
    scene.set_money(1, 200, 200, 0)
    scene.set_money(2, 90, 0, 0)
    finish_round(scene)
    assert (ranks(scene), scene.table.scores()) == ([2, 1, 4, 2], [300, 400, 0, 300])
    assert scene.view().round == 2


def test_max_rounds_is_100_unless_set_and_at_most_1000():
    assert GAME.options().max_rounds == 100
    assert GAME.options({"max_rounds": "1000"}).max_rounds == 1000
    for rounds in (0, 1001):
        with pytest.raises(BadSetup, match=f"from 1 to 1000, not {rounds}"):
            GAME.options({"max_rounds": rounds})
