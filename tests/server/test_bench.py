import json
import subprocess
import sys

import pytest

from sixgun_server.bench.bots import Stamps, latencies

BRIEFLY = """
from sixgun_server import cli
from sixgun_server.bench import measuring
measuring.SECONDS = 2
cli.main()
"""


def bench(*words):
    command = [sys.executable, "-c", BRIEFLY, "bench", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.slow
def test_it_reports_its_figures_and_leaves_the_data_folder_as_it_was(tmp_path):
    (tmp_path / "sixgun.db").write_text("a real ladder")
    done = bench("--json", "--data", tmp_path)
    assert done.returncode == 0, done.stderr
    figures = json.loads(done.stdout)
    for name in ("decisions_per_s", "echo_per_s", "turn_p50_ms", "floor_ms"):
        assert figures[name] > 0
    assert figures["floor_ms"] == pytest.approx(figures["echo_ms"] + figures["commit_ms"], abs=1e-3)
    assert f"for one commit in {tmp_path}" in done.stderr
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {
        "sixgun.db": "a real ladder"
    }


def test_a_file_is_refused_as_the_data_folder(tmp_path):
    (file := tmp_path / "notes.txt").touch()
    done = bench("--data", file)
    assert (done.returncode, done.stderr) == (1, f"error: {file} is not a folder\n")


def test_a_turn_is_timed_from_the_last_answer_of_either_bot():
    ann = Stamps(sent=[10, 24], received=[22, 27])
    bob = Stamps(sent=[15], received=[11])
    assert sorted(latencies([ann, bob])) == [1, 3, 7]
