from collections import Counter

import numpy as np
import pytest

from sixgun import analysis, games, lab
from sixgun.games import outlaws, quickdraw
from tests.lab.plain_install import without

TABLES = [
    *((name, seats, {}) for name in games.NAMES for seats in games.get(name).seats),
    ("gunslingers", 2, {"rounds": 3}),
    ("outlaws", 3, {"max_rounds": 2}),
    ("quickdraw", 2, {"fouls": "called"}),
    ("quickdraw", 2, {"fouls": "called", "pace": "live"}),
    ("quickdraw", 2, {"action_cards": False}),
]


@pytest.mark.parametrize(("game", "seats", "options"), TABLES)
def test_it_plays_every_table_without_a_fault_and_repeats(game, seats, options):
    bots = (["champion", "random", "champion", "heuristic"] * 2)[:seats]
    first, again = (lab.play(game, bots, seed=seats, options=options) for _ in range(2))
    assert not first.faults
    assert first.log.data == again.log.data


@pytest.mark.parametrize("game", games.NAMES)
@pytest.mark.slow
def test_it_beats_the_heuristic(game):
    shares = []
    for number in range(40 if game == "quickdraw" else 100):
        seat = number % 2
        bots = ["champion", "heuristic"][:: 1 - 2 * seat]
        log = lab.play(game, bots, seed=number // 2).log
        ranks = [each.rank for each in log.result.seats]
        shares.append((ranks[seat] == 1) / ranks.count(1) - analysis.luck(log)[seat])
    assert np.mean(shares) > 0.55


def test_it_mixes_its_bets_and_nothing_else():
    mixed = Counter()
    for turn in lab.turns("outlaws", count=200, bot="champion"):
        odds = analysis.strategy(turn)
        assert sum(odds.values()) == pytest.approx(1)
        assert set(odds) <= set(turn.moves)
        mixed[turn.view.phase] += len(odds) > 1
    assert list(+mixed) == [outlaws.View.PHASE_BET]


@pytest.mark.parametrize("pace", ["beats", "live"])
def test_it_locks_only_a_whole_hand_and_calls_fouls_but_commits_none(pace):
    calls = 0
    log = lab.play(
        "quickdraw", ["champion", "random"], seed=0, options={"fouls": "called", "pace": pace}
    ).log
    for turn, decision in log.turns(0):
        mine, theirs = turn.view.seats
        assert not quickdraw.is_foul(mine.last_reroll)
        if decision is not None:
            action = decision.action.quickdraw
            assert len(action.lock.dice) in (0, len(theirs.out.hand))
            if quickdraw.Action(call_foul={}) in turn.legal:
                assert action.HasField("call_foul") == quickdraw.is_foul(theirs.last_reroll)
                calls += action.HasField("call_foul")
    assert calls


@pytest.mark.parametrize("words", ["play outlaws champion random", "review match.sglog"])
def test_without_numpy_the_extra_is_named(words):
    done = without(["numpy"], "from sixgun.cli import main; main()", *words.split())
    assert done.returncode == 1
    assert "pip install '.[analysis]'" in done.stderr
    assert "Traceback" not in done.stderr
