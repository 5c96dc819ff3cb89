"""Under any option, neither `champion` nor `review` prefers a move that surely loses."""

from random import Random

import pytest

from sixgun import analysis, lab
from sixgun.analysis._models import model_of
from sixgun.analysis._sure_losses import safe_best
from sixgun.games import Turn, gunslingers, outlaws, quickdraw
from sixgun.games.chance import RandomChance


def always_loses(turn, move, ended_by):
    """Whether, in many worlds, the match is lost within that many further random moves."""
    rng, seat = Random(move), turn.match.seat
    for _ in range(60):
        world = turn.match.game.sample(turn.view, rng)
        world.play(seat, move)
        world.rollout(rng, ended_by)
        if world.actors or world.ranks()[seat] == 1:
            return False
    return True


def can_win(turn, move):
    rng, seat = Random(move), turn.match.seat
    for _ in range(10):
        world = turn.match.game.sample(turn.view, rng)
        world.play(seat, move)
        world.rollout(rng)
        if world.ranks()[seat] == 1:
            return True
    return False


def check(turn):
    """Return whether this turn had both a sure loss and a way to avoid it."""
    losing = {move for move in turn.moves if always_loses(turn, move, 0)}
    if not losing:
        return False
    model = model_of(turn.match.game)
    for played in turn.moves[:: max(1, len(turn.moves) // 6)]:
        better, cost = safe_best(model, turn.view, turn.moves, played)
        assert better not in losing or cost < 0.001, str(turn)
    if not any(can_win(turn, move) for move in turn.moves if move not in losing):
        return False
    assert losing.isdisjoint(analysis.strategy(turn)), str(turn)
    return True


@pytest.mark.parametrize(
    ("game", "seats", "options", "count"),
    [
        ("outlaws", 2, {"max_rounds": 1}, 150),
        ("outlaws", 2, {"max_rounds": 2}, 200),
        ("outlaws", 4, {"max_rounds": 2}, 150),
        ("outlaws", 2, {}, 500),
        ("gunslingers", 2, {"rounds": 2}, 1200),
    ],
)
def test_no_move_that_loses_at_once_is_preferred(game, seats, options, count):
    turns = lab.turns(game, seats=seats, options=options, count=count)
    if game == "gunslingers":
        turns = [turn for turn in turns if sum(not at.face_up for at in turn.view.street) == 1]
    assert sum(map(check, turns))


def test_cowering_into_a_loss_costs_the_chance_of_the_fight_and_a_sure_win_is_kept():
    cowered = kept = 0
    model = model_of(outlaws.GAME)
    cower = outlaws.GAME.action_id(outlaws.Action(cower={}))
    for turn in lab.turns("outlaws", options={"max_rounds": 1}, count=400):
        view = turn.view
        mine, theirs = view.seats[view.seat], view.seats[1 - view.seat]
        if view.phase == view.PHASE_ANSWER and len(turn.moves) == 2:
            if always_loses(turn, cower, 0) and not always_loses(turn, cower + 1, 2):
                better, cost = safe_best(model, view, turn.moves, cower)
                assert str(turn.action(better)) == "fight"
                assert cost > 0.02
                cowered += 1
        elif view.phase == view.PHASE_HOLDUP and mine.money > theirs.money:
            (move,) = analysis.strategy(turn)
            world = turn.sample()
            world.play(view.seat, move)
            if turn.action(move).HasField("hold_up"):
                world.rollout(Random(0))
            assert world.ranks()[view.seat] == 1
            kept += 1
    assert cowered and kept


def test_a_seat_that_cannot_catch_up_in_gunslingers_has_no_chance():
    game = gunslingers.GAME
    state = game.start(game.options({"rounds": 5}), 2, RandomChance(Random(0)), None)
    state.round, state.points = 4, [180, 0]
    assert analysis.chances_of(game, [state]) == [[pytest.approx(1), 0]]


@pytest.mark.parametrize("pace", ["beats", "live"])
def test_behind_at_quick_draws_limit_it_rolls_for_the_whole_hand(pace):
    tried = 0
    for turn in lab.turns("quickdraw", options={"pace": pace}, count=500, bot="heuristic"):
        view = turn.view
        mine, theirs = view.seats[view.seat], view.seats[1 - view.seat]
        behind = theirs.gunslingers_left - mine.gunslingers_left
        if behind == 1 and mine.asked == view.QUESTION_MOVE and quickdraw.locks_needed(view) == 1:
            view.elapsed = view.limit - 2
            last = Turn(turn.match, 1, view, turn.moves, turn.default_move, ())
            (move,) = analysis.strategy(last)
            assert set(turn.action(move).reroll.dice) & set(quickdraw.helpful_faces(view))
            tried += 1
    assert tried
