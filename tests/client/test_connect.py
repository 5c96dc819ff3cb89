"""`connect` on a real server: where a bot's hooks run, how it ends, and other languages."""

import json
import shutil
import signal
import socket
import sys
import threading
import time

import pytest

from sixgun.client import Client, connect
from sixgun.games import AnyBot
from sixgun.runtime import checker
from sixgun_server.testing import server
from tests import needs
from tests.cli.local import COMMAND, sixgun
from tests.client.script import RecordingReporter
from tests.client.test_processes import read_to, running

THREAD_BOUND = """
import asyncio, signal, sqlite3
from sixgun.games import AnyBot

class ThreadBound(AnyBot):
    @classmethod
    def setup(cls):
        asyncio.run(asyncio.sleep(0))
        cls.db = sqlite3.connect(":memory:")

    def on_start(self, match):
        self.db.execute("select 1")

    def act(self, turn):
        self.db.execute("select 1")
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        return turn.default

    on_end = on_start

if __name__ == "__main__":
    from sixgun.client import connect
    print(f"faults: {connect(ThreadBound, ladder='main', matches=1).faults}.")
"""
UNTIDY = """
import atexit, socket, subprocess, sys, time
from pathlib import Path
from sixgun.games import AnyBot

class Untidy(AnyBot):
    port = 0
    hang = False

    @classmethod
    def setup(cls):
        atexit.register(Path("flushed").touch)
        with socket.create_connection(("127.0.0.1", cls.port)) as held:
            subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"], stdin=held)

    def act(self, turn):
        if self.hang:
            print("hanging", flush=True)
            time.sleep(600)
        return turn.default
"""
JAVASCRIPT = """
let remark;
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { setup, turn } = JSON.parse(line);
  if (setup) {
    remark = setup.params.remark;
    console.log(JSON.stringify({ ready: {} }));
  } else if (turn) {
    const { match_id, turn_id, legal_ids } = turn;
    const answer = { match_id, turn_id, action_id: legal_ids[0], note: remark };
    console.log(JSON.stringify({ answer }));
  }
});
"""
LADDERS = {
    "main": {"game": "gunslingers", "clock": "600+600", "house_bots": ["random"]},
    "quick": {"game": "gunslingers", "clock": "0.3+0", "house_bots": ["random"]},
}


@pytest.fixture(scope="module")
def host():
    with server(ladders=LADDERS) as started:
        yield started


@pytest.fixture
def name(host, request, monkeypatch):
    """Of a new bot, whose token and server are in the environment."""
    name = f"b{abs(hash(request.node.name))}"
    monkeypatch.setenv("SIXGUN_SERVER", host.address)
    monkeypatch.setenv("SIXGUN_TOKEN", host.add_bot(name))
    return name


@pytest.mark.parametrize(
    "command",
    [
        [*COMMAND, "connect", "bot.py", "--ladder", "main", "--matches", "1"],
        [sys.executable, "bot.py"],
    ],
    ids=["file", "class"],
)
def test_every_hook_runs_on_the_main_thread(name, tmp_path, command):
    (tmp_path / "bot.py").write_text(THREAD_BOUND)
    with running(tmp_path, *command) as process:
        output = process.stdout.read()
    assert output.endswith("faults: 0.\n"), output


def test_a_class_that_hangs_on_the_main_thread_is_interrupted(name, monkeypatch):
    monkeypatch.setattr(checker, "STUCK_S", 0.01)
    threads = []

    class Hangs(AnyBot):
        def act(self, turn):
            threads.append(threading.current_thread())
            time.sleep(600)

    reporter = RecordingReporter()
    assert connect(Hangs, ladder="quick", matches=1, reporter=reporter).matches == 1
    assert threads[0] is threading.main_thread()
    assert "Hangs.act is still running" in reporter.troubles[-1]


@pytest.mark.parametrize("terminated", [False, True])
def test_a_bot_runs_its_exit_functions_and_leaves_no_child(name, tmp_path, terminated):
    (tmp_path / "bot.py").write_text(UNTIDY)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        bot = f"bot.py,port={listener.getsockname()[1]},hang={terminated}"
        words = "connect", bot, "--ladder", "main", "--matches", "1"
        with running(tmp_path, *COMMAND, *words) as process:
            if terminated:
                read_to(process, "hanging")
                process.terminate()
            assert process.wait() == (-signal.SIGTERM if terminated else 0)
            assert (tmp_path / "flushed").exists()
        with listener.accept()[0] as held_by_the_child:
            assert held_by_the_child.recv(1) == b""


def test_a_node_bot_is_rated(name, tmp_path):
    if not shutil.which("node"):
        needs.missing("nodejs")
    (tmp_path / "bot.js").write_text(JAVASCRIPT)
    (tmp_path / "bot.toml").write_text('run = ["node", "bot.js"]\n[params]\nremark = ""\n')
    words = "--ladder", "main", "--matches", 3, "--concurrency", 2
    assert "faults: 0." in sixgun(tmp_path, "connect", ".,remark=howdy", *words).stdout
    listed = json.loads(sixgun(tmp_path, "matches", "--bot", name, "--rated", "--json").stdout)
    assert len(listed["matches"]) == 3
    with Client() as client:
        assert {note.text for note in client.notes(listed["matches"][0]["match_id"])} == {"howdy"}
        while (name, 3) not in [(row.bot, row.matches) for row in client.leaderboard("main").rows]:
            time.sleep(0.05)
