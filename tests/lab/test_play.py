import random

import numpy as np
import pytest

from sixgun import games, lab
from sixgun.match import parse_clock
from sixgun.v1 import log_pb2
from tests.lab import bots

pytestmark = pytest.mark.quick


def actions(played):
    return [moment.decision.action for moment in played.log.moments() if moment.decision]


@pytest.mark.parametrize("game", games.NAMES)
def test_sync_async_and_batch_bots_play_the_same_match(game):
    sync, waiting, batch = (
        actions(lab.play(game, [bot, "random"], seed=3))
        for bot in (bots.Steady, bots.Waiting, bots.Batching)
    )
    assert sync == waiting == batch
    assert sync != actions(lab.play(game, [bots.Steady, "random"], seed=4))


class NumPyLuck(games.AnyBot):
    def act(self, turn):
        return turn.legal[np.random.randint(len(turn.legal))]


def test_the_global_generators_follow_the_seed_and_are_put_back():
    def play():
        return lab.play("gunslingers", [bots.GlobalLuck, NumPyLuck], seed=1).log.data

    random.seed(1)
    np.random.seed(1)
    first = play()
    assert random.random() == random.Random(1).random()
    assert np.random.random() == np.random.RandomState(1).random()
    assert play() == first


def test_options_spelt_differently_give_the_same_log():
    first, second = (
        lab.play("gunslingers", ["random"] * 2, seed=0, options=options).log.data
        for options in ({"rounds": 2}, {"Rounds": " 2"})
    )
    assert first == second


@pytest.mark.parametrize("bot", [bots.Sleeping, bots.SleepingAsync])
def test_a_clock_cuts_a_slow_bot_short(bot):
    played = lab.play("quickdraw", [bot, bot], seed=0, clock=parse_clock("0.02+0"), on_fault=id)
    assert {fault.kind for fault in played.faults} == {"timeout"}
    causes = {moment.decision.cause for moment in played.log.moments() if moment.decision}
    assert causes == {log_pb2.CAUSE_TIMEOUT}
    assert any(seat.forfeited for seat in played.result.seats)


@pytest.mark.parametrize("game", games.NAMES)
def test_turns_are_real_varied_and_repeatable(game):
    turns = lab.turns(game, count=150, seed=1)
    assert len(turns) == 150
    assert {turn.match.seat for turn in turns} == {0, 1}
    assert all(tuple(turn.sample().legal(turn.match.seat)) == turn.moves for turn in turns)
    assert [turn.view for turn in lab.turns(game, count=5, seed=1)] == [t.view for t in turns[:5]]
    assert [turn.view for turn in lab.turns(game, count=5, seed=2)] != [t.view for t in turns[:5]]
