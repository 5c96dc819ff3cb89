import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from google.protobuf.json_format import ParseDict

from sixgun import games
from sixgun.client import connect
from sixgun.lab import arena, turns
from sixgun.lab.encoding import encode_view
from sixgun.loading import bot_version, load_bot
from sixgun.match import read_logs
from sixgun_server.testing import server
from tests.cli.local import sixgun

EXAMPLES = Path(__file__).parents[2] / "examples"
GAME = games.get("outlaws")


def train(folder, *flags):
    for name in ("train_policy.py", "policy_bot.py"):
        shutil.copy(EXAMPLES / name, folder)
    subprocess.run([sys.executable, folder / "train_policy.py", *flags], check=True)
    return load_bot(str(folder / "policy_bot.py"), GAME)


@pytest.fixture(scope="module")
def policy(tmp_path_factory):
    bot = train(tmp_path_factory.mktemp("trained"))
    bot.setup()
    return bot


def test_it_learns_to_beat_random(policy):
    assert arena(GAME.name, [policy, "random"], matches=300, seed=1, workers=1).bots[0].low > 0.6


def test_other_weights_are_another_version(policy, tmp_path):
    assert bot_version(train(tmp_path, "--batches", "0")) != bot_version(policy)


def test_a_batch_gets_the_answers_that_its_turns_get_alone(policy):
    batch = turns(GAME, count=40)
    assert policy.act_batch(batch) == [policy.act_batch([turn])[0] for turn in batch]


def test_it_plays_on_a_ladder_and_its_matches_export_by_id(policy, tmp_path):
    with server(ladders={"club": {"game": "outlaws", "clock": "60+60"}}) as running:
        place = {"server": running.address, "ladder": "club", "token": running.add_bot("mine")}
        connect(policy, matches=2, concurrency=2, save_logs=tmp_path, **place)
        ids = [log.header.match_id for log in read_logs(tmp_path)]
        done = sixgun(tmp_path, "export", "nothing", *ids, "--server", running.address, status=1)
    assert done.stderr.startswith("error: nothing: ")
    rows = [row for row in map(json.loads, done.stdout.splitlines()) if row["bot"] == "mine"]
    assert len({row["match_id"] for row in rows}) == 2
    for row in rows:
        assert (row["ladder"], row["cause"], row["version"]) == ("club", "bot", bot_version(policy))
        scores = policy.weights @ encode_view(GAME, ParseDict(row["view"], GAME.view_type()))
        assert scores[row["action_id"]] == pytest.approx(np.max(scores[row["legal_ids"]]), abs=1e-5)
