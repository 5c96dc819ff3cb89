import json
import os
import shlex
import signal
import subprocess
import time

import pytest

from tests.cli.local import COMMAND, sixgun
from tests.lab.bots import spec


def test_json_is_one_object_whatever_the_bots_print(tmp_path):
    names = [spec("Loud"), "heuristic"]
    done = sixgun(tmp_path, "arena", "gunslingers", *names, "--matches", 7, "--json", "--logs", "l")
    report = json.loads(done.stdout)
    assert report["matches"] == 7 < report["decisions"]
    assert [bot["name"] for bot in report["bots"]] == names
    assert all(0 <= bot["low"] <= bot["win_share"] <= bot["high"] <= 1 for bot in report["bots"])
    assert "yeehaw" in done.stderr
    assert "bang" in done.stderr
    assert sixgun(tmp_path, "verify", "l").stdout == "7 logs verified\n"


def test_the_command_given_with_a_crash_reproduces_it(tmp_path):
    words = ["gunslingers", "random", spec("Exiting"), "heuristic", "--option", "rounds=2"]
    done = sixgun(tmp_path, "arena", *words, "--matches", 6, "--seed", 0, "--json")
    (fault,) = json.loads(done.stdout)["faults"]
    assert done.stderr.count("ended its process") == 1
    assert fault["command"] in done.stderr
    assert "--option rounds=2" in fault["command"]
    again = sixgun(tmp_path, *shlex.split(fault["command"])[1:])
    assert "on turn 2 and forfeited the match: it ended its process (exit status 7)" in again.stderr


def test_neither_a_breakpoint_nor_a_base_exception_floods_the_terminal(tmp_path):
    words = ["gunslingers", "random", spec("Cancelled"), "random", "--matches", 6, "--seed", 0]
    done = sixgun(tmp_path, "arena", *words)
    assert done.stderr.count("ended its process") == 1
    assert "Traceback" not in done.stderr
    assert "Pdb" not in done.stdout


def test_the_command_given_with_an_exception_plays_that_very_match(tmp_path):
    done = sixgun(tmp_path, "arena", "outlaws", "random", spec("Raising"), "--matches", 4, "--json")
    (fault,) = json.loads(done.stdout)["faults"]
    assert fault["message"] in sixgun(tmp_path, *shlex.split(fault["command"])[1:]).stderr


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.slow
def test_an_interrupted_run_reports_what_was_played_and_leaves_no_worker(tmp_path, sent):
    words = ["arena", "gunslingers", spec("Stalling"), "random", "--workers", "2", "--json"]
    with subprocess.Popen(
        [*COMMAND, *words, "--hang-after", "200", "--logs", "logs"],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        try:
            while len(list(tmp_path.glob("*.pid"))) < 2 or not any(tmp_path.glob("logs/000002*")):
                assert run.poll() is None
                time.sleep(0.02)
            # A terminal signals the whole group, and `kill` just the one process.
            (os.killpg if sent == signal.SIGINT else os.kill)(run.pid, sent)
            out, err = run.communicate()
        finally:
            run.kill()
    report = json.loads(out)
    assert (run.returncode, report["interrupted"]) == (130, True)
    assert 1 <= report["matches"] <= 10
    assert "Traceback" not in err
    for file in tmp_path.glob("*.pid"):
        with pytest.raises(ProcessLookupError):
            os.kill(int(file.stem), 0)


@pytest.mark.parametrize(
    ("line", "verdict", "status"),
    [
        ("heuristic random --check", "better", 0),
        ("random heuristic", "not better", 0),
        ("random heuristic --check", "not better", 3),
        ("heuristic random --check --matches 3", "undecided", 3),
    ],
)
def test_compare_gives_its_verdict_and_status(tmp_path, line, verdict, status):
    words = ["compare", "gunslingers", *line.split(), "--seed", 1, "--margin", 0.1, "--json"]
    done = sixgun(tmp_path, *words, status=status)
    assert json.loads(done.stdout)["verdict"] == verdict
    assert f"Verdict: {verdict}." in done.stderr


def test_a_check_does_not_pass_against_a_broken_baseline(tmp_path):
    words = ["compare", "quickdraw", "random", spec("Raising"), "--check", "--seed", 1, "--json"]
    done = sixgun(tmp_path, *words, "--workers", 1, status=3)
    assert json.loads(done.stdout)["verdict"] == "undecided"
    assert "Verdict: undecided. Faults may have decided it" in done.stderr


def test_the_command_given_with_a_hang_repeats_it(tmp_path):
    words = ["quickdraw", "random", spec("Sleeping"), "--matches", 1, "--hang-after", 0.2, "--json"]
    (fault,) = json.loads(sixgun(tmp_path, "arena", *words).stdout)["faults"]
    assert "forfeited" in sixgun(tmp_path, *shlex.split(fault["command"])[1:]).stderr
