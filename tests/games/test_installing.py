"""Games that pip builds and installs, into an environment that has only Sixgun's wheel."""

import json
import os
import re
import runpy
import shutil
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests import plugins
from tests.test_docs import blocks

ROOT = Path(__file__).parents[2]
slow = [pytest.mark.slow, pytest.mark.timeout(900)]


def shell(folder, environment):
    """Return a function that runs a script in a folder, with a new virtual environment active."""
    subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    variables["PATH"] = f"{environment / 'bin'}{os.pathsep}{variables['PATH']}"

    def run(script):
        command = ["sh", "-ec", script]
        done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, f"{script}\n{done.stdout}{done.stderr}"
        return done.stdout

    run.variables = variables
    return run


def build(project, wheels):
    command = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", wheels, project]
    subprocess.run(command, check=True, env=os.environ | {"SIXGUN_COMPILE": "0"})


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    build(ROOT, folder := tmp_path_factory.mktemp("wheel"))
    return next(folder.glob("sixgun-*.whl"))


class TestInstalling:
    pytestmark = slow

    def test_the_guide_leads_from_a_wheel_to_a_ladder(self, tmp_path, wheel):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        start, config, serve, play = (block for _, block in blocks("docs/adding-a-game.md"))
        shutil.copy(wheel, tmp_path)
        run = shell(tmp_path, tmp_path / ".venv")
        assert "kuhn passes" in run(start)
        assert described(tmp_path / "kuhn/kuhn/kuhn_pb2.py") == described(plugins.GENERATED)

        (tmp_path / "sixgun.toml").write_text(f"port = {port}\nhttp_port = 0\n{config}")
        pipes = {"stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(serve.split(), cwd=tmp_path, env=run.variables, **pipes) as server:
            try:
                assert any("listening" in line for line in server.stderr)
                invite, rest = play.replace("7600", str(port)).split("\n", 1)
                said = run(rest.replace("CODE", re.search(r"sg_\S+", run(invite))[0]))
            finally:
                server.terminate()
                server.communicate()
        assert "5 logs verified" in said

    def test_liars_dice_works_from_its_wheel_on_the_lowest_protobuf(self, tmp_path, wheel):
        build(shutil.copytree(ROOT / "examples/liars_dice", tmp_path / "source"), tmp_path)
        lowest = re.search(r"^protobuf==.*", (ROOT / "tools/generator.txt").read_text(), re.M)[0]
        run = shell(tmp_path, tmp_path / ".venv")
        run(f"pip install {wheel} liars_dice-*.whl {lowest}")
        report = json.loads(run("sixgun game check liars_dice --json"))
        assert not any(check["problem"] or check["skipped"] for check in report["checks"])
        run(f"sixgun play liars_dice search{' random' * 5} --option dice=2 --log six.sglog")
        run("sixgun verify six.sglog && sixgun replay six.sglog --html six.html")
        assert "Call liar" in (tmp_path / "six.html").read_text()
        arena = "sixgun arena liars_dice search random --option dice=2 --matches 40 --seed 1 --json"
        assert json.loads(run(arena))["bots"][0]["low"] > 0.5

        run("sixgun game protos protos")
        written = {str(path.relative_to(tmp_path)) for path in tmp_path.glob("protos/**/*.proto")}
        ours = {f"protos/sixgun/v1/{path.name}" for path in ROOT.glob("proto/sixgun/v1/*")}
        assert written == {"protos/liars_dice/liars_dice.proto", *ours}

    def test_the_wheel_holds_the_protos_and_each_games_files(self, wheel):
        names = zipfile.ZipFile(wheel).namelist()
        assert "sixgun/proto/sixgun/v1/game.proto" in names
        for file in ("rules.md", "table.js", "starter.js", "starter.cpp"):
            assert f"sixgun/games/outlaws/{file}" in names


def described(generated):
    return runpy.run_path(str(generated))["DESCRIPTOR"].serialized_pb


def test_the_example_builds_as_a_new_game_does(kuhn_site):
    example = ROOT / "examples/liars_dice/hatch_build.py"
    assert example.read_text() == (kuhn_site / "hatch_build.py").read_text()


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("Kuhn", "lower-case"),
        ("../up", "lower-case"),
        ("outlaws", "installed already"),
        ("random", "has a module"),
        ("class", "keyword"),
        ("sixgun", "has a module"),
    ],
)
def test_a_name_that_cannot_work_is_refused(tmp_path, name, cause):
    with pytest.raises(ValueError, match=cause):
        plugins.write_game(name, tmp_path)
    assert not list(tmp_path.iterdir())
