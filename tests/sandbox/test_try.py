import os
import subprocess
import sys
from pathlib import Path

from tests import needs
from tests.runtime.folders import HEAD, write
from tests.sandbox.bots import script


def sixgun_try(*words, **variables):
    needs.sandbox()
    command = [Path(sys.executable).with_name("sixgun"), "try", "gunslingers", *words]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)
    assert "Traceback" not in done.stdout
    return done


def bot(tmp_path, act):
    code = f"{HEAD}class B(AnyBot):\n    def act(self, turn):\n        {act}; return turn.default"
    return write(tmp_path, {"b.py": code}) + "/b.py"


def test_a_bot_plays_a_match_and_what_it_prints_stays_text(tmp_path):
    done = sixgun_try(bot(tmp_path, r"print('\x1b[2Jhello')"), "random", "--clock", "60+0")
    assert done.returncode == 0, done.stderr
    assert "In the sandbox it loaded in" in done.stdout
    assert "hello" in done.stderr and "\x1b" not in done.stderr


def test_a_file_that_was_not_packed_is_missed(tmp_path):
    (tmp_path / "weights").write_text("1")
    done = sixgun_try(bot(tmp_path, f"open({str(tmp_path / 'weights')!r})"))
    assert done.returncode == 1 and "FileNotFoundError" in done.stderr


def test_a_limit_can_be_changed(tmp_path):
    folder = write(tmp_path, script("sys.kept = b'x' * (70 << 20); time.sleep(100)"))
    done = sixgun_try(folder, "--limit", "memory_mb=40", "--clock", "100+0")
    assert done.returncode == 1 and "limit of 40 MB of memory" in done.stderr
    assert "the limits are memory_mb" in sixgun_try(folder, "--limit", "memory=1").stderr


def test_without_bubblewrap_it_says_what_to_install(tmp_path):
    [line] = sixgun_try("b.py", PATH=str(tmp_path)).stderr.splitlines()
    assert "apt install bubblewrap" in line
