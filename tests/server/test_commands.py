import json
import os
import re
import signal
import socket
import subprocess
import sys
import urllib.request
from collections import Counter
from importlib.metadata import version

import pytest

from sixgun import games
from sixgun.client import connect
from sixgun.errors import SixgunError
from sixgun.match import read_logs
from sixgun.support.native import build_name
from sixgun_server import testing
from tests.cli.local import sixgun

SERVER = [sys.executable, "-m", "sixgun_server"]
FREE_PORTS = ["--port", "0", "--http-port", "0"]


def run(folder, *words):
    return subprocess.run([*SERVER, *map(str, words)], cwd=folder, capture_output=True, text=True)


def test_both_commands_tell_their_version(tmp_path):
    told = f"Sixgun {version('sixgun')} ({build_name()} build)\n"
    assert run(tmp_path, "--version").stdout == sixgun(tmp_path, "--version").stdout == told


@pytest.mark.slow
def test_a_counted_demo_plays_every_game_and_then_more(tmp_path):
    for total in (20, 40):
        done = run(tmp_path, "demo", "--matches", 20, "--logs", "logs", "--data", "data", "--json")
        assert done.returncode == 0, done.stderr
        outcome = json.loads(done.stdout)
        logs = list(read_logs(tmp_path / "logs"))
        assert (outcome["matches"], len(logs)) == (20, total)
        played = Counter(log.header.ladder for log in logs)
        assert played.keys() == set(games.NAMES)
        for ladder, rows in outcome["leaderboards"].items():
            counts = {row["bot"]: row["matches"] for row in rows}
            assert counts == {"random": played[ladder], "heuristic": played[ladder]}
        assert outcome["leaderboards"]["quickdraw"][0]["bot"] == "heuristic"
    decisions = sum(moment.decision is not None for log in logs for moment in log.moments())
    assert 0 < outcome["decisions"] < decisions


def test_the_demo_invites_a_guest_and_stops_on_ctrl_c(tmp_path):
    command = [*SERVER, "demo", *FREE_PORTS]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as demo:
        try:
            said = ""
            while "--token" not in said:
                assert demo.poll() is None
                said += demo.stdout.readline()
            address, ladder, token = re.search(r"(\S+) --ladder (\S+) --token (\S+)", said).groups()
            tally = connect("heuristic", server=address, ladder=ladder, token=token, matches=2)
            assert (tally.matches, tally.faults, tally.unverified) == (2, 0, 0)
            site = re.search(r"http://\S+", said).group()
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                f"{site}/metrics"
            ) as metrics:
                assert b"sixgun_turn_latency_seconds_bucket" in metrics.read()
        finally:
            demo.send_signal(signal.SIGINT)
        assert re.search(r"gunslingers +guest +-?\d+", demo.communicate()[0])
    assert demo.returncode == 0
    assert not os.listdir(tmp_path)  # noqa: PTH208


def test_serve_logs_json_refuses_a_twin_and_stops_on_sigterm(tmp_path):
    command = [*SERVER, "serve", *FREE_PORTS]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as server:
        try:
            while json.loads(server.stderr.readline())["event"] != "listening":
                pass
            twin = run(tmp_path, "serve", *FREE_PORTS)
        finally:
            server.terminate()
        events = [json.loads(line)["event"] for line in server.stderr]
    assert (server.returncode, events[-1]) == (0, "stopped")
    assert twin.returncode == 1
    assert twin.stderr == "error: another Sixgun server is using sixgun-data/sixgun.db\n"


@pytest.mark.parametrize(("flag", "purpose"), [("--port", "gRPC"), ("--http-port", "HTTP")])
def test_a_port_in_use_is_one_line(tmp_path, flag, purpose):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = run(tmp_path, "serve", *FREE_PORTS, flag, port)
    line = f"error: cannot listen for {purpose} on 127.0.0.1:{port}: Address already in use\n"
    assert (done.returncode, done.stderr) == (1, line)


def test_a_file_that_is_no_database_is_one_line_and_is_left_alone(tmp_path):
    (tmp_path / "sixgun.db").write_text("the minutes of the last meeting\n" * 99)
    done = run(tmp_path, "serve", "--data", ".", *FREE_PORTS)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "file is not a database" in done.stderr
    assert (tmp_path / "sixgun.db").read_text() == "the minutes of the last meeting\n" * 99


def test_a_ladder_with_matches_keeps_its_game(tmp_path):
    ladder = {"game": "gunslingers", "house_bots": ["random"]}
    with testing.server(data=tmp_path, ladders={"main": ladder}) as server:
        connect(
            "random", server=server.address, ladder="main", token=server.add_bot("a"), matches=1
        )
    with (
        pytest.raises(SixgunError, match=r"ladders\.main: .* give the new ladder a new name"),
        testing.server(data=tmp_path, ladders={"main": ladder | {"seats": 3}}),
    ):
        pass
