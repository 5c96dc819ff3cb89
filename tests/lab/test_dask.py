"""Runs on a real scheduler with two worker processes, on loopback."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

from sixgun import lab
from sixgun.errors import BadSetup
from sixgun.lab._arena import dask_client
from sixgun.match import read_logs
from sixgun_bots.uniform import Uniform
from tests import needs
from tests.lab.bots import NOSY, spec
from tests.lab.meetings import meetings
from tests.runtime.folders import write

BOT = """
import os, pathlib, time
from helper import pick
from sixgun.games import gunslingers

class Picky(gunslingers.Bot):
    step = 1
    hold = ""

    def act(self, turn):
        hold = pathlib.Path(self.hold)
        if self.hold and hold.exists():
            (hold / str(os.getppid())).touch()
            for _ in range(600):
                time.sleep(0.05 * hold.exists())
        return pick(turn, self.step)
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        local_directory=tmp_path_factory.mktemp("dask"),
    ) as running:
        yield running


@pytest.fixture(autouse=True)
def bots(tmp_path, monkeypatch):
    """The workers have another working folder, so they find these only if they are sent."""
    monkeypatch.chdir(tmp_path)
    for folder in (tmp_path, tmp_path / "folder"):
        folder.mkdir(exist_ok=True)
        (folder / "bot.py").write_text(BOT)
        (folder / "helper.py").write_text(
            "def pick(turn, step):\n    return turn.rng.choice(turn.legal[::step])\n"
        )
    (tmp_path / "folder/bot.toml").write_text('bot = "bot.py"\n')


def outcome(*arguments):
    command = [Path(sys.executable).with_name("sixgun"), *arguments, "--seed", "4", "--json"]
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    bots = [(bot["name"], bot["win_share"], bot["low"], bot["faults"]) for bot in report["bots"]]
    return bots, report["matches"], report["decisions"]


@pytest.mark.parametrize(
    "command",
    [
        "arena gunslingers bot.py,step=2 folder heuristic --matches 30",
        "compare gunslingers heuristic bot.py --margin 0.2",
        "league gunslingers bot.py folder,step=3 random --matches 6",
    ],
)
@pytest.mark.slow
def test_a_cluster_gives_the_local_result(cluster, command):
    remote = outcome(*command.split(), "--dask", cluster.scheduler_address)
    assert remote == outcome(*command.split(), "--workers", "1")


def test_a_lost_workers_matches_are_played_again(cluster, tmp_path):
    hold = tmp_path / "hold"
    bots = [lab.with_params("bot.py", hold=str(hold)), "random"]
    lab.arena("gunslingers", bots, matches=24, seed=0, workers=1, logs="local")
    with Client(cluster, set_as_default=False) as client:
        workers = set(client.run(os.getpid).values())
    killed = []

    def kill_a_worker_in_mid_match():
        for _ in range(1200):
            if busy := workers.intersection(int(file.name) for file in hold.iterdir()):
                killed.append(busy.pop())
                os.kill(killed[0], signal.SIGKILL)
                break
            time.sleep(0.05)
        hold.rename(tmp_path / "released")

    hold.mkdir()
    killer = threading.Thread(target=kill_a_worker_in_mid_match)
    killer.start()
    lab.arena(
        "gunslingers", bots, matches=24, seed=0, dask=cluster.scheduler_address, logs="remote"
    )
    killer.join()
    local, remote = (
        {file.name: file.read_bytes() for file in Path(folder).iterdir()}
        for folder in ("local", "remote")
    )
    assert (len(killed), len(remote)) == (1, 24)
    assert remote == local


def test_what_a_cluster_cannot_play_is_named(cluster, monkeypatch):
    def arena(bot="random", **more):
        lab.arena("outlaws", [bot, "random"], matches=2, dask=cluster.scheduler_address, **more)

    with pytest.raises(BadSetup, match="workers or dask, not both"):
        arena(workers=2)
    with pytest.raises(BadSetup, match="a cluster is sent a bot's files"):
        arena(Uniform)
    monkeypatch.setattr(dask_client, "source_digest", lambda: "another")
    with pytest.raises(BadSetup, match="has another Sixgun"):
        arena()


def test_no_process_meets_a_deal_twice_and_dasks_hash_seed_changes_nothing(cluster):
    players, found = [spec("Signing"), spec("Untidy")], []
    for logs, place in ("local", {"workers": 1}), ("remote", {"dask": cluster.scheduler_address}):
        lab.arena("gunslingers", players, matches=12, seed=1, logs=logs, **place)
        found.append([log.data for log in read_logs(logs)])
    assert found[0] == found[1]
    assert list(meetings(Path("remote")).values()) == [1] * 12


def test_a_worker_needs_the_same_version_of_a_plug_in(kuhn, monkeypatch, cluster, tmp_path):
    def arena(address):
        return lab.arena("kuhn", ["random"] * 2, matches=4, seed=1, dask=address).matches

    with pytest.raises(BadSetup, match=r"has no such game, and you have kuhn 0\.1\.0"):
        arena(cluster.scheduler_address)
    places = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": tmp_path}
    with LocalCluster(n_workers=1, threads_per_worker=1, **places) as equipped:
        assert arena(equipped.scheduler_address) == 4
        monkeypatch.setattr("sixgun.games.fingerprint", lambda _: "kuhn 0.2.0")
        with pytest.raises(BadSetup, match=r"has kuhn 0\.1\.0 \(\w+\), and you have kuhn 0\.2\.0"):
            arena(equipped.scheduler_address)


def test_a_folder_of_bots_is_packed_and_played_in_the_sandbox(cluster, tmp_path):
    needs.sandbox()
    nosy = NOSY.format(marker=str(tmp_path / "written"))
    write(tmp_path / "class", {"ann.py": nosy, "bo/m.py": nosy, "bo/bot.toml": 'bot = "m.py"'})
    report = lab.league("gunslingers", ["class"], matches=2, dask=cluster.scheduler_address)
    assert (report.matches, report.faults, report.failed) == (2, [], {})
    assert not (tmp_path / "written").exists()
