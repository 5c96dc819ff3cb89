import random

import numpy as np
import pytest

from sixgun import games, lab
from sixgun.match import parse_clock
from sixgun.v1 import log_pb2
from tests.lab import bots
from tests.runtime.folders import PASSIVE, write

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


def test_with_no_seed_one_is_drawn_and_reported():
    played = [lab.play("gunslingers", ["random"] * 2) for _ in range(3)]
    assert len({each.log.header.match_id for each in played}) == 3
    assert (
        lab.play("gunslingers", ["random"] * 2, seed=played[0].seed).log.data == played[0].log.data
    )


def test_a_slow_move_is_told_of_the_flag_that_allows_it(tmp_path):
    slow = PASSIVE.replace("return", "__import__('time').sleep(600);")
    bot = write(tmp_path, {"b.py": slow}) + "/b.py"
    (fault,) = lab.play("gunslingers", [bot, "random"], seed=0, hang_after=0.1, on_fault=id).faults
    assert "in 0.1 s. If it is only slow, allow it longer with --hang-after" in fault.message


def test_a_bot_that_crashes_after_its_last_turn_keeps_its_place(tmp_path):
    bot = write(tmp_path, {"b.py": PASSIVE + "    def on_end(self, _): __import__('os')._exit(3)"})
    passive = write(tmp_path, {"passive.py": PASSIVE})
    crashed, sound = (
        lab.play("outlaws", [name, "random", "random"], seed=0, on_fault=id)
        for name in (f"{bot}/b.py", f"{passive}/passive.py")
    )
    (fault,) = crashed.faults
    assert (fault.after_result, fault.forfeited, crashed.result) == (True, False, sound.result)
