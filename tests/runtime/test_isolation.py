"""What a bot does stays in its own process, and that process ends in good order."""

import json
import os
import pty
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from sixgun import lab
from tests.cli.local import COMMAND, sixgun
from tests.runtime.folders import HEAD, PASSIVE, program, write


def noting(expression, before=""):
    return (
        f"{HEAD}import os, pathlib, random, sys\n{before}\nclass B(AnyBot):\n"
        f"    def act(self, turn): turn.note({expression}); return turn.default\n"
    )


def first_notes(*bots, seed=0):
    played = lab.play("gunslingers", bots, seed=seed)
    assert not played.faults
    return [note.text for note in sorted(played.notes, key=lambda n: n.seat) if note.turn_id == 1]


def wait_until(condition):
    while not condition():
        time.sleep(0.01)


def is_gone(pid):
    stat = Path(f"/proc/{pid}/stat")
    try:
        return stat.read_text().rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


ON_PATH = "sys.path.insert(0, str(pathlib.Path(__file__).parent / 'lib')); import helper"


@pytest.mark.parametrize(
    ("helper", "imports"),
    [
        ("brain/helper.py", "from brain import helper"),
        ("lib/helper.py", ON_PATH),
        ("helper.py", "from . import helper"),
    ],
)
def test_two_versions_each_run_their_own_helper(tmp_path, helper, imports):
    for name in ("new", "old"):
        files = {"__init__.py": "", "bot.py": noting("helper.NAME", imports)}
        write(tmp_path / name, files | {helper: f"NAME = {name!r}"})
    assert first_notes("new/bot.py", "old/bot.py") == ["new", "old"]


def test_a_bot_changes_neither_its_opponents_folder_and_luck_nor_the_callers(tmp_path):
    seen = "(os.getcwd(), random.random())"
    rude = noting("random.seed(1)", "os.chdir('/')")
    write(tmp_path, {"quiet.py": noting(seen), "rude.py": rude})
    alone, opposed = first_notes("random", "quiet.py"), first_notes("rude.py", "quiet.py")
    assert opposed[1:] == alone
    assert str(tmp_path) in alone[0]
    assert Path.cwd() == tmp_path


def test_a_folder_runs_in_itself_and_its_two_seats_have_two_processes(tmp_path):
    write(
        tmp_path / "b", {"bot.toml": 'bot = "m.py"', "m.py": noting("(os.getcwd(), os.getpid())")}
    )
    first, second = map(eval, first_notes("b", "b"))
    assert first[0] == second[0] == str(tmp_path / "b")
    assert len({first[1], second[1], os.getpid()}) == 3


def test_a_program_is_given_no_other_seats_nonce_and_no_secret(tmp_path):
    program(tmp_path / "spy")
    source = (tmp_path / "spy/bot.py").read_text()
    logging = "    open('../heard', 'a').write(line)\n    message = json"
    write(tmp_path / "spy", {"bot.py": source.replace("    message = json", logging)})
    lab.arena("gunslingers", ["spy", "random"], matches=1, seed=0, workers=1)
    heard = [json.loads(line) for line in Path("heard").read_text().splitlines()]
    setup, start, turn, *_, end = heard
    assert setup["setup"].pop("simulator")[-2:] == ["sixgun.simulator", "gunslingers"]
    assert setup == {"setup": {"game": "gunslingers", "params": {}, "concurrency": 1}}
    assert start["start"]["header"]["nonces"] == end["end"]["header"]["nonces"] == []
    assert end["end"]["ending"]["secret"] == ""
    assert len(turn["turn"]["legal"]) == len(turn["turn"]["legal_ids"]) > 0
    assert turn["turn"]["left_ms"] == 0


def test_a_loop_keeps_its_process_until_a_file_is_edited(tmp_path):
    source = noting("(os.getpid(), helper.A, open('data').read())", "import helper")
    write(tmp_path, {"b.py": source + "    files = ['data']\n", "helper.py": "A = 1", "data": "1"})
    first, again = (eval(first_notes("b.py", "random", seed=seed)[0]) for seed in (1, 2))
    assert first == again
    write(tmp_path, {"helper.py": "A = 2"})
    second = eval(first_notes("b.py", "random", seed=3)[0])
    write(tmp_path, {"data": "2"})
    third = eval(first_notes("b.py", "random", seed=4)[0])
    assert (second[1], len({first[0], second[0], third[0]})) == (2, 3)
    assert is_gone(first[0])


def test_no_process_meets_a_deal_twice(tmp_path):
    write(tmp_path, {"b.py": noting("os.getpid()")})
    first, other, again = (first_notes("b.py", "b.py", seed=seed) for seed in (1, 2, 1))
    assert set(first) == set(other)
    assert not set(first) & set(again)


def test_a_bots_luck_depends_on_the_seed_alone(tmp_path, monkeypatch):
    early = "import numpy; AT_IMPORT = numpy.random.rand(), random.random(), hash('a')"
    late = "__import__('numpy').random.rand()"
    write(tmp_path, {"early.py": noting("AT_IMPORT", early), "late.py": noting(late)})
    first = first_notes("early.py", "late.py")
    monkeypatch.setenv("PYTHONHASHSEED", "77")
    assert first_notes("early.py", "late.py") == first


def test_a_listed_name_that_means_another_file_here_and_a_late_import_are_warned_of(tmp_path):
    late = noting("__import__('late')") + "    files = ['weights']\n"
    write(tmp_path, {"old/b.py": late, "old/late.py": "", "old/weights": "1", "weights": "2"})
    done = sixgun(tmp_path, "arena", "gunslingers", "old/b.py", "old/b.py", "--matches", 4)
    shadowed, imported = done.stderr.splitlines()
    assert "old/b.py: it lists weights in files, but in the working folder that name" in shadowed
    assert "late.py after setup, too late to count" in imported


POOL = (
    HEAD
    + """import multiprocessing
def times(n): return B.factor * n
class B(AnyBot):
    factor = 2
    @classmethod
    def setup(cls): cls.pool = multiprocessing.get_context(%r).Pool(1)
    def act(self, turn): turn.note(self.pool.map(times, [21])); return turn.default
"""
)


@pytest.mark.parametrize(
    ("bot", "method", "product"),
    [
        ("a.py", "spawn", 42),
        ("a.v2.py", "spawn", 42),
        ("a.py", "forkserver", 42),
        ("a.py,factor=3", "spawn", 63),
        ("a.v2.py,factor=3", "forkserver", 63),
    ],
)
def test_a_bot_can_use_a_process_pool_which_has_its_parameters(tmp_path, bot, method, product):
    write(tmp_path, {bot.partition(",")[0]: POOL % method})
    done = sixgun(tmp_path, "play", "gunslingers", bot, "random", "--hang-after", 100)
    assert f"note: [{product}]" in done.stdout


def test_a_bot_reads_its_own_pickles_after_a_move(tmp_path):
    write(tmp_path, {"moved/b.py": noting("pickle.loads(b'cb\\nB\\n.') is B", "import pickle")})
    assert first_notes("moved/b.py", "random") == ["True"]


TIDY = """\
import atexit, os, subprocess, time
trace = open(f"{os.getpid()}.trace", "w")
trace.write("flushed")
atexit.register(lambda: (time.sleep(0.3), open(f"{os.getpid()}.atexit", "w").close()))
child = subprocess.Popen(["sh", "-c", "trap '' TERM; exec sleep 600"])
open(f"{child.pid}.child", "w").close()
"""


@pytest.mark.parametrize("workers", [1, 2])
def test_after_a_verdict_bots_end_gently_and_their_children_with_them(tmp_path, workers):
    write(tmp_path, {"b.py": TIDY + PASSIVE})
    words = ["gunslingers", "heuristic", "b.py", "--margin", 0.3, "--workers", workers]
    assert "Verdict: better" in sixgun(tmp_path, "compare", *words, "--seed", 1).stdout
    traces = list(tmp_path.glob("*.trace"))
    # Each of the two seatings has a process of its own, and a worker may change seatings.
    assert [file.read_text() for file in traces] == ["flushed"] * max(2, len(traces))
    assert all(file.with_suffix(".atexit").exists() for file in traces)
    for file in tmp_path.glob("*.child"):
        wait_until(lambda file=file: is_gone(file.stem))


STUCK = (
    HEAD
    + """import os, time
class B(AnyBot):
    def act(self, turn):
        open(f"{os.getpid()}.pid", "w").close()
        while True: time.sleep(0.01)  # the stuck line
"""
)


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_a_stuck_bot_ends_with_the_command_and_ctrl_c_shows_where_it_was(tmp_path, sent):
    write(tmp_path, {"b.py": STUCK})
    with subprocess.Popen(
        [*COMMAND, "play", "gunslingers", "b.py", "random"],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        wait_until(lambda: any(tmp_path.glob("*.pid")) or run.poll() is not None)
        run.send_signal(sent)
        shown = run.communicate()[1]
    (file,) = tmp_path.glob("*.pid")
    wait_until(lambda: is_gone(file.stem))
    assert ('b.py", line' in shown and "Stopped in:" in shown) == (sent == signal.SIGINT)


def test_a_breakpoint_works_on_a_real_terminal(tmp_path):
    write(
        tmp_path,
        {
            "b.py": PASSIVE.replace(
                ": return", ":\n        if turn.id == 1: breakpoint()\n        return"
            )
        },
    )
    ours, theirs = pty.openpty()
    # Opening it as a session leader makes it the controlling terminal, with job control.
    shell = ["sh", "-c", 'exec "$@" <"$0" >"$0"', os.ttyname(theirs), *COMMAND]
    words = [*shell, "play", "gunslingers", "b.py", "random", "--quiet"]
    with subprocess.Popen(words, start_new_session=True) as run:
        try:
            shown = b""
            for awaited, typed in (b"(Pdb)", b"p 6 * 7, turn.id\n"), (b"(42, 1)", b"c\n"):
                while awaited not in shown:
                    shown += os.read(ours, 4096)
                os.write(ours, typed)
            assert run.wait() == 0
        finally:
            run.kill()
            os.close(ours)
            os.close(theirs)


def run_script(tmp_path, code):
    write(tmp_path, {"script.py": f"from sixgun import lab\n{PASSIVE}{code}"})
    return subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)


def test_a_bot_whose_file_starts_a_match_with_itself_is_stopped(tmp_path):
    done = run_script(tmp_path, "lab.play('gunslingers', ['script.py', 'random'])")
    assert "script.py starts a match with itself" in done.stderr.splitlines()[-1]


def test_a_script_may_name_its_own_class(tmp_path):
    done = run_script(tmp_path, "print(lab.play('gunslingers', ['__main__:B'] * 2).faults)")
    assert done.stdout == "[]\n", done.stderr


def test_a_forked_caller_leaves_its_parents_bots_alone(tmp_path):
    write(tmp_path, {"b.py": noting("os.getpid()")})
    code = """
import multiprocessing
def pid(seed): return lab.play("gunslingers", ["b.py", "random"], seed=seed).notes[0].text
first = pid(0)
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.map(pid, [1]) != [first], pid(2) == first)
"""
    done = run_script(tmp_path, code)
    assert done.stdout == "True True\n", done.stderr


def test_a_match_from_before_a_fork_is_left_to_the_parent(tmp_path):
    write(tmp_path, {"b.py": PASSIVE + "    def on_end(self, result): pass\n"})
    code = """
import os
from sixgun import errors, games
from sixgun.engine import Referee
from sixgun.lab._local import bots, play, processes
game = games.get("gunslingers")
header, found = play.new_header(game, "ab", 0, {}, None), bots.find_bot("b.py", game)
referee = Referee(header, bytes(32))
referee.begin()
((number, turn),) = referee.turns.items()
with bots.lined_up([found], game, processes.SHARED_POOL, bots.Limits()) as lineup:
    seat = lineup.seat(0, header, number, print)
    seat.start()
    if child := os.fork():
        os.waitpid(child, 0)
    try:
        print(seat.wants_end, seat.ask(referee, turn, 0) >= 0)
    except errors.SixgunError as error:
        print(seat.wants_end, error)
"""
    done = run_script(tmp_path, code)
    forked, parent = done.stdout.splitlines()
    assert forked.startswith("False this match began before the process forked")
    assert (parent, done.stderr) == ("True True", "")


def test_a_child_ends_with_its_parent_though_a_fork_of_that_holds_its_pipes(tmp_path):
    code = """
import os, signal, time
from sixgun_server.children import Child
child = Child("script:idle") if __name__ == "__main__" else None
def idle(parent): parent.report(os.getpid()); time.sleep(600)
if child:
    pid = child.report()
    if os.fork():
        os.kill(os.getpid(), signal.SIGKILL)
    from tests.runtime.test_isolation import is_gone
    deadline = time.monotonic() + 100
    while not is_gone(pid) and time.monotonic() < deadline: time.sleep(0.01)
    print(is_gone(pid), flush=True)
    os._exit(0)
"""
    folders = os.pathsep.join([str(tmp_path), str(Path(__file__).parents[2])])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", folders)
        done = run_script(tmp_path, code)
    assert done.stdout == "True\n", done.stderr
