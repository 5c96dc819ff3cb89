import io
import os
import random
import shutil
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from sixgun.errors import BadBot
from sixgun.sandbox import commands
from sixgun.sandbox.errors import BuildFailed, SandboxUnavailable
from sixgun.sandbox.prepared import prepare
from sixgun.v1.worker_service_pb2 import SandboxLimits, SandboxOutcome
from tests import needs
from tests.runtime.folders import PASSIVE, version, write
from tests.sandbox.bots import ask, packed, processes_named, script

CPP = r"""
#include <cstdio>
int main() {
    char line[4096];
    for (int n = 0; fgets(line, sizeof line, stdin); n++) {
        puts(n ? R"({"answer": {"match_id": "m", "turn_id": 1, "action_id": 0, "note": "c++"}})"
               : R"({"ready": {}})");
        fflush(stdout);
    }
}
"""
CPP_TOML = 'run = ["./bot"]\nbuild = ["c++", "-o", "bot", "bot.cpp"]'
JAVASCRIPT = """
require("readline").createInterface({input: process.stdin}).on("line", line => console.log(
    JSON.stringify(JSON.parse(line).setup ? {ready: {}} :
        {answer: {match_id: "m", turn_id: 1, action_id: 0, note: "js"}})))
"""


def built_by(command, body="pass"):
    files = script(body)
    return files | {
        "bot.toml": files["bot.toml"] + '\nbuild = ["sh", "make.sh"]',
        "make.sh": command,
    }


def failure(bots, files, **limits):
    with pytest.raises(BuildFailed) as raised:
        bots.prepare(files, **limits)
    assert raised.value.outcome.status == SandboxOutcome.STATUS_BUILD_FAILED
    return raised.value.outcome


def test_a_compiled_bot_builds_and_a_mistake_shows_the_compilers_output(bots):
    if not shutil.which("c++"):
        needs.missing("g++")
    assert ask(bots.start({"bot.cpp": CPP, "bot.toml": CPP_TOML})) == "c++"
    outcome = failure(bots, {"bot.cpp": "int main() { oops; }", "bot.toml": CPP_TOML})
    assert outcome.detail == "its build failed: c++ -o bot bot.cpp ended with exit status 1"
    assert "bot.cpp:1:14: error" in outcome.stderr


def test_a_javascript_bot_runs(bots):
    if not shutil.which("node"):
        needs.missing("nodejs")
    assert ask(bots.start({"bot.js": JAVASCRIPT, "bot.toml": 'run = ["node", "bot.js"]'})) == "js"


def test_a_python_file_keeps_its_imports_parameters_and_version(bots):
    code = PASSIVE + "    n = 1\n    @classmethod\n    def setup(cls): print(cls.n + helper.N)\n"
    prepared = bots.prepare({"b.py": "import helper\n" + code, "helper.py": "N = 40"}, "/b.py,n=2")
    assert prepared.version == version(f"{bots.folder}/bot0/author/b.py,n=2")
    assert bots.finish(bots.start(prepared)).stderr == "42\n"


def test_a_package_that_the_runtime_lacks_shows_a_traceback(bots):
    with pytest.raises(BadBot, match=r"(?s)/bot/b.py.*No module named 'scipy'"):
        bots.start({"b.py": "import scipy\n" + PASSIVE, "bot.toml": 'bot = "b.py"'})


def test_a_model_of_100_mb_fits(bots, tmp_path):
    folder = tmp_path / "author"
    write(folder, built_by("true", "return len(open('model', 'rb').read())"))
    (folder / "model").write_bytes(random.Random(0).randbytes(1 << 10) * (100 << 10))
    prepared = prepare(io.BytesIO(packed(folder)), tmp_path, bots.environment, SandboxLimits())
    assert ask(bots.start(prepared)) == str(100 << 20)


def test_a_build_has_no_network(bots):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        fetch = f'python -c "import socket; socket.create_connection({listener.getsockname()})"'
        assert "ConnectionRefusedError" in failure(bots, built_by(fetch)).stderr


def test_a_link_that_a_build_leaves_leads_nowhere(bots, tmp_path):
    canary = tmp_path / "canary"
    canary.write_text("secret")
    links = f"ln -s {canary} link; ln -s {tmp_path} folder; mkfifo pipe; ln -sf {canary} bot.toml"
    prepared = bots.prepare(built_by(links, "return open('link').read()"))
    assert ask(bots.start(prepared)) == "FileNotFoundError ENOENT"
    assert all((prepared.folder / name).is_symlink() for name in ("link", "folder"))


@pytest.mark.parametrize(
    ("command", "limits", "limit"),
    [
        ("sleep 100", {"build_seconds": 1}, "TIME"),
        ("head -c 60M /dev/zero > big", {"build_memory_mb": 20}, "MEMORY"),
        ("yes | head -c 3M; sleep 100", {"output_mb": 1}, "OUTPUT"),
    ],
)
def test_a_build_is_held_to_its_limits(bots, command, limits, limit):
    outcome = failure(bots, built_by(command), **limits)
    assert SandboxOutcome.Limit.Name(outcome.limit) == f"LIMIT_{limit}"


def test_a_sparse_file_is_not_written_out_past_the_limit(bots, monkeypatch):
    monkeypatch.setattr(commands, "MAX_BUILT_BYTES", 1 << 20)
    assert "it left over" in failure(bots, built_by("truncate -s 5M hole")).detail


def test_a_build_cannot_leave_folders_too_deep_to_remove(bots):
    assert "nested too deeply" in failure(bots, built_by("mkdir -p " + "a/" * 200)).detail


def test_a_strict_umask_does_not_hide_a_bots_files_from_it(bots):
    before = os.umask(0o077)
    try:
        assert ask(bots.start(script("return open('a/b').read()") | {"a/b": "x"})) == "'x'"
    finally:
        os.umask(before)


def test_a_damaged_archive_fails_as_a_build(bots, tmp_path):
    with pytest.raises(BuildFailed, match=r"not a whole \.tar\.gz"):
        prepare(io.BytesIO(b"junk"), tmp_path, bots.environment, SandboxLimits())


@pytest.mark.parametrize("stale", ["table.txt", "dist/table.txt"])
def test_generated_text_is_made_again_from_the_source(bots, tmp_path, stale):
    if not shutil.which("make"):
        needs.missing("make")
    files = built_by("make", f"return open({stale!r}).read()")
    files |= {"Makefile": f"{stale}: source\n\tcp source $@\n", "source": "new", stale: "old"}
    folder = write(tmp_path / "author", files)
    # What lies in an output folder is stale even if it is the newest, as after a checkout.
    moment = 2e9 if "/" in stale else 1e9
    os.utime(f"{folder}/{stale}", (moment, moment))
    prepared = prepare(io.BytesIO(packed(folder)), tmp_path, bots.environment, SandboxLimits())
    assert ask(bots.start(prepared)) == "'new'"


def test_a_toolchain_that_is_missing_says_how_to_offer_it(bots):
    detail = failure(bots, built_by("zig-0 build")).detail
    assert "The sandbox has no zig-0" in detail and "--runtime DIR" in detail


def test_a_build_that_is_killed_from_outside_is_not_the_bots_fault(bots):
    seconds = f"300.{os.getpid()}"
    with ThreadPoolExecutor() as pool:
        building = pool.submit(bots.prepare, built_by(f"exec sleep {seconds}"))
        while not (found := processes_named(seconds)):
            assert not building.done()
            time.sleep(0.02)
        os.kill(int(found[0].name), signal.SIGKILL)
        with pytest.raises(SandboxUnavailable, match="from outside"):
            building.result()
