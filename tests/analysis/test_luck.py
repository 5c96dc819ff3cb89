"""Luck has a mean of 0 whatever the estimate of chances is, and explains most of a result."""

from functools import cache

import numpy as np
import pytest

from sixgun import analysis, games, lab
from sixgun.analysis._models import model_of
from sixgun.games import gunslingers
from sixgun.games.quickdraw.model import chances as quickdraw_chances


@cache
def logs(game, bots, count, **options):
    return [lab.play(game, bots, seed=seed, options=options).log for seed in range(count)]


def errors_from_zero(matches):
    luck = np.array([analysis.luck(log)[0] for log in matches])
    return abs(luck.mean()) / luck.std() * len(luck) ** 0.5


def nonsense(view):
    """Far from any chance of winning, and moved by every card that is dealt, seen or not."""
    if isinstance(view, gunslingers.View):
        return sum(view.seats[0].hand) / 50 - sum(place.card for place in view.street) / 80
    seat = view.seats[0]
    held = sum(outlaw.speed + outlaw.reward + 3 * outlaw.alive for outlaw in seat.outlaws)
    return sum(seat.cards) / 30 + held / 5 + seat.money / 200


@pytest.fixture
def bad_model(monkeypatch):
    def spoil(game):
        model = model_of(games.get(game))

        def chances(views):
            return [[nonsense(view) / 20] * len(view.seats) for view in views]

        monkeypatch.setattr(model, "chances", chances)
        return model

    return spoil


@pytest.mark.parametrize(
    ("game", "bots", "count", "options"),
    [
        ("gunslingers", ("heuristic", "random"), 200, {}),
        ("gunslingers", ("random",) * 5, 40, {"rounds": 2}),
        ("outlaws", ("heuristic", "random"), 200, {}),
    ],
)
@pytest.mark.slow
def test_a_bad_value_function_adds_no_bias(game, bots, count, options, bad_model):
    bad_model(game)
    assert errors_from_zero(logs(game, bots, count, **options)) < 3


@pytest.mark.parametrize("game", ["gunslingers", "outlaws"])
@pytest.mark.slow
def test_that_check_catches_other_outcomes_that_are_drawn_unfairly(game, bad_model, monkeypatch):
    model = bad_model(game)
    fair = model.redeals

    def stacked(state, rng, count):
        twins = fair(state, rng, count)
        for twin in twins:
            (twin.table.deck if game == "gunslingers" else twin.reward_deck).sort()
        return twins

    monkeypatch.setattr(model, "redeals", stacked)
    assert errors_from_zero(logs(game, ("heuristic", "random"), 200)[:120]) > 3


@pytest.mark.parametrize("options", [{}, {"fouls": "called", "pace": "live"}])
@pytest.mark.slow
def test_a_bad_table_of_chances_adds_no_bias_in_quick_draw(options, monkeypatch):
    stages = np.arange(len(quickdraw_chances._duel_wins()))
    table = (np.sqrt(stages[:, None]) + (stages[:, None] * stages) % 3) / 50
    monkeypatch.setattr(quickdraw_chances, "_by_stages", lambda a, b: table)
    assert errors_from_zero(logs("quickdraw", ("heuristic", "random"), 100, **options)) < 3


def test_a_quick_draw_deal_favours_neither_seat():
    for log in logs("quickdraw", ("heuristic", "random"), 100)[:20]:
        view = next(log.moments()).view()
        swapped = type(view)(phase=view.phase, seats=view.seats[::-1])
        assert quickdraw_chances.chance(view) + quickdraw_chances.chance(swapped) == pytest.approx(
            1
        )


@pytest.mark.parametrize(("game", "times"), [("gunslingers", 2), ("outlaws", 2), ("quickdraw", 8)])
def test_luck_explains_most_of_a_result(game, times):
    matches = logs(game, ("heuristic", "heuristic"), 40)
    won = np.array([log.result.seats[0].rank == 1 for log in matches])
    luck = np.array([analysis.luck(log) for log in matches])
    assert np.allclose(luck.sum(axis=1), 0, atol=1e-4)
    assert (won - luck[:, 0]).var() < won.var() / times
    assert analysis.luck(matches[0]) == list(luck[0])


def test_luck_stops_adding_up_before_it_can_pass_its_bound(monkeypatch):
    (log,) = logs("outlaws", ("random", "random"), 1)
    monkeypatch.setattr(model_of(log.game), "swings", lambda *_: [[0.5, -0.5]] * 2 + [[1, -1]] * 9)
    assert analysis.luck(log) == [analysis.MOST_LUCK, -analysis.MOST_LUCK]
