"""Each mistake gets a message that names the bot and the cause, and the other bots play on."""

import re
import sys

import pytest

from sixgun import lab
from sixgun.errors import BadBot
from sixgun.lab._local import processes
from sixgun.match import parse_clock
from sixgun.runtime.bot_toml import read_bot_toml
from sixgun.runtime.params import changed_params
from sixgun.runtime.project import find_project
from tests.runtime.folders import PASSIVE, program, write


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(bot, **keywords):
    return lab.arena(
        "gunslingers", [bot, "random"], matches=2, seed=0, workers=1, on_fault=id, **keywords
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "give either bot"),
        ('bot = "a.py"\nrun = ["a"]', "give either bot"),
        ('[params]\nbot = "a.py"', r"above \[params\]"),
        ('bot = "a.py"\n[params]\nbuild = ["make"]', "move it up"),
        ("bot = a.py", "not valid TOML.*line 1"),
        ('bto = "a.py"', "unknown key 'bto'; did you mean bot"),
        ('run = "node bot.js"', r'write run = \["node", "bot.js"\]'),
        ("run = []", "run is empty"),
        ("run = [1]", "list of quoted words"),
        ('bot = "bot.js"', "for another language, use run"),
        ('bot = "gone.py"', "no bot file mine/gone.py"),
        ('run = ["a"]\nformat = "xml"', 'format is "json" or "protobuf"'),
        ('run = ["a"]\nparams = 3', "params must be a table"),
        ('run = ["a"]\n[params]\nday = 2020-01-01', "the parameter day must be"),
        ('run = ["no-such-program"]', "cannot run 'no-such-program'.*install it"),
        ('run = ["node bot.js"]', "each word apart"),
        ('run = ["a.py"]', r'write "\./a.py"'),
        ('run = ["./a.py"]', "Permission denied"),
        ('run = ["sh", "-c", "exit 3"]', r"as it loaded \(exit status 3\)"),
        ('bot = "a.py"\nbuild = ["no-such-make"]', "cannot run 'no-such-make'"),
        ('bot = "a.py"\nbuild = ["sh", "-c", "echo oh$0; exit 2"]', "(?s)status 2.*\nohsh"),
        ('bot = "a.py"\n[params]\ndepth = 1', "no parameter 'depth'"),
    ],
)
def test_a_mistake_in_bot_toml(tmp_path, text, cause):
    write(tmp_path / "mine", {"bot.toml": text, "a.py": PASSIVE})
    with pytest.raises(BadBot, match=cause) as caught:
        run("mine")
    assert "mine" in str(caught.value)


def test_bot_toml_reads_as_windows_saves_it(tmp_path):
    text = 'run = ["a"]\r\n[params]\r\nword = "olé"'
    (tmp_path / "bot.toml").write_bytes(text.encode("utf-8-sig"))
    assert read_bot_toml(tmp_path / "bot.toml").params == {"word": "olé"}
    (tmp_path / "bot.toml").write_bytes(text.encode("utf-16"))
    with pytest.raises(BadBot, match="save it as UTF-8"):
        read_bot_toml(tmp_path / "bot.toml")


DEFAULTS = {"depth": 2, "caution": 0.5, "bluff": False, "name": "a", "odds": (1,), "cap": None}


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("depth", "3", 3),
        ("depth", "1e3", 1000),
        ("caution", "1", 1.0),
        ("caution", ".25", 0.25),
        ("bluff", "True", True),
        ("name", "007", "007"),
        ("odds", "[1, 2]", (1, 2)),
        ("cap", "5", 5),
    ],
)
def test_a_parameter_takes_its_defaults_type(name, text, value):
    given = find_project(f"random,{name}={text}").params
    assert repr(changed_params("b", given, DEFAULTS)) == repr({name: value})


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (",dept=1", "no parameter 'dept'.*did you mean depth"),
        (",depth=0.5", "depth takes a whole number"),
        (",depth=", "depth takes a whole number"),
        (",caution=nan", "caution takes a number"),
        (",caution=0,4", "caution takes a number"),
        (",depth=1,depth=2", "given twice"),
        (",depth", "BOT,NAME=VALUE"),
    ],
)
def test_a_bad_parameter(tmp_path, given, cause):
    program(tmp_path / "mine", toml="[params]\ndepth = 2\ncaution = 0.5")
    with pytest.raises(BadBot, match=f"mine.*{cause}"):
        run(f"mine{given}")


def test_a_path_may_hold_what_looks_like_a_parameter(tmp_path):
    write(tmp_path, {"lr=1,depth=2/b.py": PASSIVE})
    assert find_project("lr=1,depth=2/b.py:B,x=1").params == {"x": "1"}


@pytest.mark.parametrize(
    ("code", "kind", "cause", "forfeits"),
    [
        ("print('hmm'); answer(turn)", "stray output", "'hmm'.*standard error", 0),
        ("answer(turn, action_id=99999)", "illegal action", "not among the turn's legal_ids", 2),
        ("answer(turn, actoin_id=1)", "bad message", "actoin_id", 2),
        ("answer(turn, note='x')", "illegal action", "neither action_id nor action", 2),
        ("say(answer={'action_id': 0})", "wrong turn", "was asked turn_id 1", 2),
        ("sys.exit(0)", "crash with exit status 0", "ended its process", 2),
        ("[os.write(1, b'x' * 9999) for _ in range(999)]", "unreadable output", "limit", 2),
        ("os.write(1, b'{\"answer\": {}}')", "hang", "no newline after it", 2),
        ("sys.stdout.write('{}\\n')", "hang", "does it flush", 2),
        ("os.close(1); time.sleep(600)", "closed output", "closed its output", 2),
    ],
)
def test_a_programs_mistake_in_a_match(tmp_path, code, kind, cause, forfeits):
    program(tmp_path / "mine", f"def act(turn): {code}")
    report = run("mine", hang_after=1 if kind == "hang" else 100)
    (fault,) = report.faults
    assert (report.matches, fault.first.bot, fault.first.kind) == (2, "mine", kind)
    assert re.search(cause, fault.first.message)
    assert (report.bots[0].forfeits, report.bots[1].faults) == (forfeits, 0)


def test_endless_stray_lines_end_the_match(tmp_path):
    program(tmp_path / "mine", "def act(turn): [print('hmm') for _ in range(10**7)]")
    assert [fault.first.kind for fault in run("mine").faults] == ["stray output", "endless output"]


def test_endless_resignations_of_another_match_end_this_one(tmp_path):
    program(
        tmp_path / "mine", "def act(turn): [say(resign={'match_id': 'x'}) for _ in range(10**6)]"
    )
    assert [fault.first.kind for fault in run("mine").faults] == ["endless output"]


def test_a_program_that_never_flushes_its_ready(tmp_path, monkeypatch):
    monkeypatch.setattr(processes, "PROGRAM_LOAD_S", 0.2)
    program(tmp_path / "mine", "def ready(setup): print('{\"ready\": {}}')")
    with pytest.raises(BadBot, match=r'mine: it gave no \{"ready": \{\}\}.*flush'):
        run("mine", hang_after=0.2)


def test_an_exit_is_noticed_though_a_child_holds_the_output_open(tmp_path):
    program(tmp_path / "mine", "def act(turn): os.system('sleep 600 &'); os._exit(4)")
    assert run("mine", hang_after=200).faults[0].first.kind == "crash with exit status 4"


def test_a_program_that_is_late_loses_only_that_move(tmp_path):
    code = """
    def act(turn):
        if turn["turn_id"] == 1:
            assert "withdrawal" in json.loads(sys.stdin.readline())
        answer(turn)
    """
    name = program(tmp_path / "mine", code)
    played = lab.play("gunslingers", [name, name], clock=parse_clock("1.5+0"), seed=0, on_fault=id)
    assert [(fault.turn_id, fault.kind) for fault in played.faults] == [(1, "timeout")] * 2
    played.log.verify()


def test_a_program_may_speak_protobuf_and_answer_with_the_action(tmp_path):
    source = """\
import sys
from google.protobuf.proto import parse_length_prefixed, serialize_length_prefixed
from sixgun.v1.pipe_pb2 import FromBot, ToBot
import io, os
class Input(io.RawIOBase):
    def read(self, size): return sys.stdin.buffer.read(size)
def say(**message):
    out = io.BytesIO(); serialize_length_prefixed(FromBot(**message), out)
    os.write(1, out.getvalue())
while message := parse_length_prefixed(ToBot, Input()):
    turn = message.turn
    if message.HasField("setup"): say(ready={})
    if message.HasField("turn"):
        say(answer=dict(match_id=turn.match_id, turn_id=turn.turn_id, action=turn.legal[-1]))
"""
    toml = f'run = ["{sys.executable}", "bot.py"]\nformat = "protobuf"'
    name = write(tmp_path / "mine", {"bot.py": source, "bot.toml": toml})
    played = lab.play("gunslingers", [name, "random"], seed=0)
    assert not played.faults
    assert all(made.action.gunslingers == turn.legal[-1] for turn, made in played.log.turns(0))
