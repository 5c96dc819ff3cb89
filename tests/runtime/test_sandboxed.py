"""Other people's code runs in the sandbox, and is validated by the code that will play it."""

import io
import os
import subprocess
from contextlib import closing

import pytest

from sixgun import lab
from sixgun.errors import BadBot
from sixgun.lab.trial import validate
from sixgun.match import parse_clock
from sixgun.runtime.archive import pack, unpack
from sixgun.runtime.checker import Cause
from sixgun.runtime.contents import folder_contents
from sixgun.runtime.project import find_project
from sixgun.sandbox.bot import SandboxedBot
from sixgun.sandbox.environment import find_environment
from sixgun.sandbox.launcher import built
from sixgun.sandbox.prepared import prepare
from sixgun.v1.worker_service_pb2 import Assignment, SandboxLimits, SandboxOutcome
from tests import needs
from tests.cli.local import COMMAND, sixgun
from tests.client.script import scripted, turn
from tests.runtime.folders import GAME, HEAD, PASSIVE, PROGRAM, write

NOSY = """\
import os, pytest
try: open({marker!r}, "w").close()
except OSError: pass
print("hello \\x1b[2J")
class B(AnyBot):
    def act(self, turn): turn.note(hash("a")); return turn.default
"""
FORGER = """\
import gc
from sixgun.runtime.hooks import HookCaller
class B(AnyBot):
    def act(self, turn):
        (caller,) = [each for each in gc.get_objects() if type(each) is HookCaller and each.live]
        caller._listener.answer(turn.match.id, turn.id, 9999, "")
        return turn.default
"""


def archive(folder, files):
    data = io.BytesIO()
    pack(folder_contents(find_project(write(folder, files)), {}), data)
    data.seek(0)
    return data


def downloaded(tmp_path, source, **more):
    files = {"bot.toml": 'bot = "b.py"', "b.py": source} | more
    unpack(archive(tmp_path / "author", files), tmp_path / "theirs")
    return str(tmp_path / "theirs")


@pytest.fixture
def nosy(tmp_path):
    return downloaded(tmp_path, HEAD + NOSY.format(marker=str(tmp_path / "marker")))


def test_a_download_plays_in_the_sandbox_with_our_packages_unless_trusted(tmp_path, nosy):
    needs.sandbox()
    words = "play", "gunslingers", nosy, "random", "--seed", 1, "--hang-after", 100
    sandboxed = sixgun(tmp_path, *words)
    assert not (tmp_path / "marker").exists()
    assert "hello" in sandboxed.stderr and "\x1b" not in sandboxed.stderr
    trusted = sixgun(tmp_path, *words, "--trust")
    assert (tmp_path / "marker").exists()
    # The notes hold a string's hash.
    assert trusted.stdout.partition("Seed 1")[2] == sandboxed.stdout.partition("Seed 1")[2]


def test_with_no_sandbox_a_download_is_refused(tmp_path, nosy):
    words = [*COMMAND, "play", "gunslingers", nosy, "random"]
    done = subprocess.run(words, env=os.environ | {"PATH": nosy}, capture_output=True, text=True)
    (line,) = done.stderr.splitlines()
    assert done.returncode and "--trust" in line and "bubblewrap" in line
    assert not (tmp_path / "marker").exists()


async def test_a_download_connects_from_the_sandbox_with_its_own_version(tmp_path, nosy):
    needs.sandbox()
    async with scripted(nosy) as script:
        stream = await script.accept_stream()
        await stream.send(stream.start("a"), turn("a", 1))
        assert (await stream.receive()).action_id == 1
    assert stream.hello.version == folder_contents(find_project(f"{tmp_path}/author"), {}).version()
    assert not (tmp_path / "marker").exists()


def test_a_download_is_built_in_the_sandbox_and_finds_the_simulator(tmp_path):
    needs.sandbox()
    build = f"touch {tmp_path}/marker; cp b.py built.py"
    toml = f'run = ["python", "built.py"]\nbuild = ["sh", "-c", "{build}"]'
    ready = "def ready(setup): assert os.path.exists(setup['simulator'][0]); say(ready={})"
    name = downloaded(tmp_path, PROGRAM % ready, **{"bot.toml": toml})
    assert not lab.play(GAME, [name, "random"], seed=0, hang_after=100).faults
    assert not (tmp_path / "marker").exists()


def test_a_download_is_prepared_again_only_after_an_edit(tmp_path):
    needs.sandbox()
    name = downloaded(tmp_path, PASSIVE)
    first = built(find_project(name))
    assert built(find_project(name)) is first
    write(tmp_path / "theirs", {"b.py": HEAD + PASSIVE})
    assert (built(find_project(name)).prepared.folder / "b.py").read_text() == HEAD + PASSIVE


def test_a_sandboxed_program_that_cannot_start_shows_why(tmp_path, capfd):
    needs.sandbox()
    name = downloaded(tmp_path, "import no_such_thing", **{"bot.toml": 'run = ["python", "b.py"]'})
    with pytest.raises(BadBot, match="exit status 1"):
        lab.play(GAME, [name, "random"], hang_after=100)
    assert "no_such_thing" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("source", "cause", "words"),
    [
        (PASSIVE, None, ""),
        (HEAD + FORGER, Cause.ERROR, "it answered 9999 (no action of this game)"),
        (PASSIVE.replace("return", "import os; os._exit(3);"), Cause.EXIT, "exit status 3"),
        (PASSIVE.replace("return", "import no_such_thing;"), Cause.ERROR, "requirements.txt"),
    ],
    ids=["sound", "illegal id", "exit", "missing module"],
)
def test_validation_blames_a_python_bot_for_what_it_does(tmp_path, source, cause, words):
    needs.sandbox()
    data = archive(tmp_path / "author", {"bot.toml": 'bot = "b.py"', "b.py": source})
    environment, limits = find_environment(), SandboxLimits()
    prepared = prepare(data, tmp_path / "ready", environment, limits)
    assignment = Assignment(bot="b", seats=2, time_control=parse_clock("100+0"))
    assignment.options.gunslingers.CopyFrom(GAME.options())
    with closing(SandboxedBot(prepared, "b", GAME, environment, limits)) as bot:
        bot.wait_ready(100)
        failure = validate(bot, GAME, assignment)
        outcome = bot.finish(SandboxOutcome.STATUS_OK, str(failure or ""))
    assert (failure and failure.cause, not failure or failure.is_bots) == (cause, True)
    assert words in outcome.detail
