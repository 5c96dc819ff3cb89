"""The rules over JSON lines."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest

from sixgun import games, lab, simulator
from sixgun.simulator import Simulator
from sixgun.support.json_form import as_dict
from tests import needs

BOT = str(Path(__file__).parents[2] / "examples/rollout_bot")
KING_FACING_A_BET = {"kuhn": {"seat": 1, "cards": [0, "CARD_KING"], "bets": [True]}}


@pytest.fixture
def node():
    if not shutil.which("node"):
        needs.missing("Node.js")


def test_rollouts_give_each_moves_share_of_the_wins(kuhn):
    reply = Simulator(kuhn).answer({"rollouts": {"view": KING_FACING_A_BET, "worlds": 9}})
    assert reply == {"rollouts": {"action_ids": [0, 1], "win_shares": [0.0, 1.0]}}


def test_rollouts_stop_at_a_time_limit(kuhn):
    fields = {"view": KING_FACING_A_BET, "worlds": 9, "max_ms": 0, "action_ids": [1]}
    reply = Simulator(kuhn).answer({"rollouts": fields})
    assert reply == {"rollouts": {"action_ids": [1], "win_shares": [1.0], "worlds": 1}}


@pytest.mark.parametrize("name", games.NAMES)
def test_a_world_goes_as_it_does_in_python(name):
    game, turn = games.get(name), list(lab.turns(name, count=5))[-1]
    world, ask = game.sample(turn.view, Random(7)), Simulator(game).answer
    view = {name: as_dict(turn.view)}
    assert ask({"sample": {"view": view, "seed": 7, "into": 3}})["sample"]["world"] == 3
    assert ask({"view": {"world": 3, "seat": turn.match.seat}}) == {"view": view}
    kept = ask({"copy": {"world": 3}})["copy"]["world"]
    for _ in range(20):
        if world.actors:
            legal = ask({"legal": {"world": 3}})["legal"]
            assert legal["action_ids"] == list(world.legal(world.actors[0]))
            world.play(legal["seat"], legal["action_ids"][-1])
            played = ask({"play": {"world": 3, "action_id": legal["action_ids"][-1]}})["play"]
            assert (played["actors"], played["scores"]) == ([*world.actors], [*world.scores()])
    for seat, viewer in ("public", games.PUBLIC), ("everything", games.EVERYTHING):
        assert ask({"view": {"world": 3, "seat": seat}})["view"][name] == as_dict(
            world.view(viewer)
        )
    assert ask({"view": {"world": kept, "seat": turn.match.seat}}) == {"view": view}
    assert ask({"rollout": {"world": kept}})["rollout"]["actors"] == []
    assert len(ask({"actions": {}})["actions"]["actions"]) == game.action_count
    same = {"rollouts": {"view": view, "worlds": 1, "seed": 2}}
    assert ask(same) == ask(same)
    assert ask(same)["rollouts"]["action_ids"] == list(turn.moves)


BAD = [
    ("{", "not JSON"),
    (b"\xff", "not JSON"),
    ("[" * 100_000, "not JSON"),
    (3, "a request is"),
    ({"deal": {}}, "one of rollouts"),
    ({"rollouts": {}}, "missing a required argument: 'view'"),
    ({"legal": {"world": 1, "side": 0}}, "it takes world, seat"),
    ({"rollouts": {"view": {"outlaws": {}}}}, 'written {"kuhn"'),
    ({"rollouts": {"view": {"kuhn": {"crads": []}}}}, "crads"),
    ({"rollouts": {"view": {"kuhn": {"cards": [0] * 4}}}}, "no world has this view"),
    ({"rollouts": {"view": {"kuhn": {"seat": 1, "cards": [0, 1]}}}}, "has no move to make"),
    ({"rollouts": {"view": KING_FACING_A_BET, "worlds": 0}}, "worlds is a whole number"),
    ({"rollouts": {"view": KING_FACING_A_BET, "seed": "a"}}, "seed is a whole number"),
    ({"rollouts": {"view": KING_FACING_A_BET, "action_ids": [5]}}, "not legal"),
    ({"play": {"world": 9, "action_id": 0}}, "no world 9"),
    ({"play": {"world": 1, "action_id": 0, "seat": 0}}, "not legal for seat 0"),
    ({"view": {"world": 1, "seat": 2}}, "from 0 to 1"),
    ({"view": {"world": 1, "seat": "mine"}}, '"public"'),
]


def test_a_bad_request_gets_an_error_and_the_process_carries_on(kuhn):
    first = [{"sample": {"view": KING_FACING_A_BET}}, {"copy": {"world": 2}}]
    last = [{"play": {"world": 1, "action_id": 1}}, {"free": {"world": 1}}, {"copy": {"world": 1}}]
    lines = [first, *(request for request, _ in BAD), last]
    lines = [line if isinstance(line, str | bytes) else json.dumps(line) for line in lines]
    sent = b"\r\n".join(line if isinstance(line, bytes) else line.encode() for line in lines)
    command = [sys.executable, "-m", "sixgun.simulator", "kuhn"]
    done = subprocess.run(command, input=sent, capture_output=True, check=True)
    sampled, *errors, played = map(json.loads, done.stdout.splitlines())
    assert [next(iter(reply)) for reply in sampled + played] == [
        *("sample", "error"),
        *("play", "free", "error"),
    ]
    assert played[0]["play"] == {"actors": [], "scores": [-2, 2], "ranks": [2, 1]}
    for reply, (_, cause) in zip(errors, BAD, strict=True):
        assert cause in reply["error"]["message"]


def test_it_keeps_only_so_many_worlds(kuhn, monkeypatch):
    monkeypatch.setattr(simulator, "MOST_WORLDS", 1)
    ask, sample = Simulator(kuhn).answer, {"sample": {"view": KING_FACING_A_BET}}
    assert "sample" in ask(sample)
    assert "free some" in ask(sample)["error"]["message"]
    ask({"free": {}})
    assert "sample" in ask(sample)


def test_a_game_that_cannot_be_sampled_says_so(bare_kuhn):
    reply = Simulator(bare_kuhn).answer({"sample": {"view": {"bare": {}}}})
    assert "no `sample` method" in reply["error"]["message"]


@pytest.mark.parametrize(
    ("game", "matches"), [("kuhn", 120), pytest.param("gunslingers", 60, marks=pytest.mark.slow)]
)
def test_the_javascript_bot_beats_random(kuhn, node, game, matches):
    report = lab.arena(game, [BOT, "random"], matches=matches, seed=1)
    assert not report.faults
    assert report.bots[0].low > 0.5


def test_it_works_in_the_sandbox(kuhn, node):
    needs.sandbox()
    command = [sys.executable, "-c", "from sixgun.cli import main; main()", "try", "kuhn", BOT]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "In the sandbox it loaded" in done.stdout
