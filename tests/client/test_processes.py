"""`sixgun connect`, the query commands and the stub-only bot, each in a process of its own."""

import ast
import json
import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from sixgun.client import Client
from sixgun.client._logins import Login, save_login
from sixgun.match import read_logs
from sixgun_server.testing import server
from tests.cli.local import COMMAND, refusal, sixgun

ROOT = Path(__file__).parents[2]
STUB_BOT = ROOT / "examples" / "stub_bot.py"
BOT = """
import time
from pathlib import Path

from sixgun.games import gunslingers


class Waits(gunslingers.Bot):
    def act(self, turn):
        if turn.id == 3 and not Path("go").exists():
            print("holding", turn.match.id, flush=True)
            while not Path("go").exists():
                time.sleep(0.01)
        turn.note(f"turn {turn.id}")
        return turn.rng.choice(turn.legal)
"""
LADDERS = {
    "main": {
        "game": "gunslingers",
        "options": {"rounds": 4},
        "clock": "600+600",
        "house_bots": ["random"],
    },
    "gunslingers": {"game": "gunslingers", "clock": "600+600", "house_bots": ["random"]},
    "private": {"game": "gunslingers", "options": {"rounds": 4}, "house_bots": []},
}


@pytest.fixture(scope="module")
def host():
    with server(ladders=LADDERS) as running:
        yield running


@pytest.fixture
def name(host, request, tmp_path, monkeypatch):
    """Of a new bot, whose token and server are in the environment and whose file is bot.py."""
    name = f"b{abs(hash(request.node.name))}"
    monkeypatch.setenv("SIXGUN_SERVER", host.address)
    monkeypatch.setenv("SIXGUN_TOKEN", host.add_bot(name))
    (tmp_path / "bot.py").write_text(BOT)
    return name


@contextmanager
def running(folder, *command, **environment):
    with subprocess.Popen(
        command,
        cwd=folder,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def connected(folder, *words, ladder="main", **environment):
    return running(folder, *COMMAND, "connect", "bot.py", "--ladder", ladder, *words, **environment)


def read_to(process, words):
    said = ""
    for line in process.stdout:
        if words in line:
            return line
        said += line
    pytest.fail(f"it ended without saying {words!r}:\n{said}")


def held_match(process):
    return read_to(process, "holding").split()[1]


def assert_played_out(match_id):
    with Client() as client:
        log = client.log(match_id)
    log.verify()
    assert [(seat.timeouts, seat.forfeited) for seat in log.result.seats] == [(0, False)] * 2


@pytest.mark.slow
def test_a_bot_that_is_killed_and_restarted_plays_on(name, tmp_path):
    with connected(tmp_path) as first:
        match_id = held_match(first)
        first.kill()
    (tmp_path / "go").touch()
    done = sixgun(tmp_path, "connect", "bot.py", "--ladder", "main", "--matches", 0)
    assert f"Taking over match {match_id}" in done.stderr
    assert done.stdout.startswith(match_id)
    assert_played_out(match_id)


def test_ctrl_c_finishes_the_live_match_while_a_spectator_watches(name, tmp_path):
    with connected(tmp_path) as bot:
        match_id = held_match(bot)
        bot.send_signal(signal.SIGINT)
        read_to(bot, "Finishing the live matches")
        with running(tmp_path, *COMMAND, "watch", "--bot", name) as spectator:
            assert "live" in read_to(spectator, match_id)
            (tmp_path / "go").touch()
            *story, last = spectator.stdout.read().splitlines()
            assert spectator.wait() == 0
        assert "Matches: 1," in bot.stdout.read()
        assert bot.wait() == 0
    assert any(line.startswith(name) for line in story)
    assert last.startswith(match_id)
    assert "1. " in last
    assert_played_out(match_id)


def test_a_second_ctrl_c_quits_in_the_middle_of_a_turn(name, tmp_path):
    with connected(tmp_path) as bot:
        held_match(bot)
        bot.send_signal(signal.SIGINT)
        read_to(bot, "Finishing the live matches")
        bot.send_signal(signal.SIGINT)
        assert "Traceback" not in bot.stdout.read()
        assert bot.wait() > 0


@pytest.mark.parametrize("concurrency", [0, 1, 2], ids=["file", "class", "concurrent class"])
def test_a_second_ctrl_c_quits_a_hook_that_blocks_the_loop(name, tmp_path, concurrency):
    interrupt_twice = "[signal.raise_signal(signal.SIGINT) for _ in range(2)]"
    blocking = BOT.replace("def act", "async def act").replace("time.sleep(0.01)", interrupt_twice)
    (tmp_path / "bot.py").write_text(f"import signal\n{blocking}")
    script = f"""
import bot, sixgun.client, sys
try:
    sixgun.client.connect(bot.Waits, ladder="main", concurrency={concurrency})
except KeyboardInterrupt:
    sys.exit(1)
"""
    started = (
        running(tmp_path, sys.executable, "-c", script) if concurrency else connected(tmp_path)
    )
    with started as bot:
        held_match(bot)
        assert "Traceback" not in bot.stdout.read()
        assert bot.wait() > 0


@pytest.mark.slow
def test_a_second_connection_replaces_the_first(name, tmp_path):
    with connected(tmp_path) as first:
        match_id = held_match(first)
        with connected(tmp_path, "--matches", "0") as second:
            assert held_match(second) == match_id
            assert "has taken over" in first.stdout.read()
            assert first.wait() == 0
            (tmp_path / "go").touch()
            assert second.wait() == 0
    assert_played_out(match_id)


@pytest.mark.slow
def test_saving_listing_and_downloading(name, host, tmp_path, monkeypatch):
    save_login(Login(host.address, bots={"other": "x", name: os.environ["SIXGUN_TOKEN"]}))
    monkeypatch.setenv("SIXGUN_TOKEN", "--as wins over this")
    (tmp_path / "go").touch()
    flags = f"--as {name} --matches 3 --concurrency 2 --bot-version v7 --save-logs kept/logs"
    sixgun(tmp_path, "connect", "bot.py", "--ladder", "main", *flags.split())
    saved = {log.header.match_id: log.data for log in read_logs(tmp_path / "kept")}
    assert len(saved) == len(list(tmp_path.glob("kept/logs/*.sgnotes"))) == 3

    listed = sixgun(tmp_path, "matches", "--bot", name, "--bot-version", "v7", "--json").stdout
    assert {match["match_id"] for match in json.loads(listed)["matches"]} == saved.keys()
    (line,) = sixgun(tmp_path, "matches", "--owner", name, "--limit", 1).stdout.splitlines()
    assert line.split()[0] == json.loads(listed)["matches"][0]["match_id"]

    report = json.loads(sixgun(tmp_path, "download", "main", "all", "--json").stdout)
    downloaded = {log.header.match_id: log.data for log in read_logs(tmp_path / "all")}
    assert report["logs"] == len(downloaded)
    assert saved.items() <= downloaded.items()


def test_each_mistake_gets_one_line(name, tmp_path, monkeypatch):
    def connect(bot="random", *words, ladder="main"):
        return refusal(tmp_path, "connect", bot, "--ladder", ladder, *words)

    assert "no ladder 'nowhere'" in connect(ladder="nowhere")
    assert "no bot file missing.py" in connect("missing.py")
    assert "version" in connect("random", "--bot-version", "a b")
    assert "bot.py: File exists" in connect("random", "--save-logs", "bot.py")
    assert "HOST:PORT" in connect("random", "--server", "http://localhost")
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        closed = f"127.0.0.1:{own.getsockname()[1]}"
        assert "nothing is listening" in connect("random", "--server", closed)
    assert "--since takes a time" in refusal(tmp_path, "matches", "--since", "noon")
    assert "no match 'abc'" in refusal(tmp_path, "watch", "abc")
    assert "being played" in refusal(tmp_path, "watch", "--bot", name)
    monkeypatch.setenv("SIXGUN_TOKEN", "wrong")
    assert "token" in connect()
    monkeypatch.delenv("SIXGUN_TOKEN")
    assert "set SIXGUN_TOKEN" in connect()


def test_the_examples_in_the_docs_run(name, tmp_path):
    pages = [
        (ROOT / "docs" / page).read_text(encoding="utf-8") for page in ("bots.md", "queries.md")
    ]
    script = tmp_path / "examples.py"
    script.write_text("\n".join(re.findall(r"(?s)```python\n(.*?)```", "".join(pages))))
    with running(tmp_path, sys.executable, script) as process:
        said = process.stdout.read()
        assert process.wait() == 0, said
    assert "faults=0" in said
    assert list(read_logs(tmp_path / "logs"))


@pytest.mark.slow
def test_the_stub_bot_and_the_sdk_play_on_through_a_crash_of_the_server(name, host, tmp_path):
    command = sys.executable, STUB_BOT, host.address, "private"
    with (
        running(tmp_path, *command, SIXGUN_TOKEN=host.add_bot("stubby")) as stub,
        connected(tmp_path, "--matches", "1", "--save-logs", "logs", ladder="private") as bot,
    ):
        match_id = held_match(bot)
        host.kill()
        read_to(stub, "dialling again")
        read_to(bot, "Trying again")
        (tmp_path / "go").touch()
        host.start()
        read_to(stub, f"ended {match_id} rank")
        assert (stub.wait(), bot.wait()) == (0, 0)
    assert (tmp_path / "logs" / f"{match_id}.sglog").exists()
    assert_played_out(match_id)


def test_the_stub_bot_imports_only_generated_code():
    imports = [
        n for n in ast.walk(ast.parse(STUB_BOT.read_text())) if isinstance(n, ast.ImportFrom)
    ]
    own = {node.module for node in imports if node.module.startswith("sixgun")}
    assert own == {"sixgun.v1", "sixgun.v1.play_service_pb2_grpc"}
