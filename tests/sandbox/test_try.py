import os
import subprocess
import sys
import textwrap
from pathlib import Path

from tests import needs
from tests.runtime.folders import HEAD, PASSIVE, PROGRAM, write
from tests.sandbox.bots import script


def sixgun_try(*words, game="gunslingers", **variables):
    needs.sandbox()
    command = [Path(sys.executable).with_name("sixgun"), "try", game, *words]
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


def test_none_of_a_file_runs_outside_the_sandbox_and_its_helpers_are_packed(tmp_path):
    prying = f"""
        import os
        try: open({str(tmp_path / "marker")!r}, "w")
        except OSError: pass
        assert not os.path.exists("a.env") and not os.path.exists(".secret")
    """
    files = {"helper.py": textwrap.dedent(prying), "a.env": "", ".secret": "", "weights": "7"}
    code = "import helper\nprint('weights', open('weights').read())\n" + PASSIVE
    write(tmp_path, files | {"b.py": code + "    files = ['weights']\n    n = 1"})
    done = sixgun_try(f"{tmp_path}/b.py,n=2", "random", "--clock", "60+0")
    assert done.returncode == 0 and "weights 7" in done.stderr, done.stderr
    assert not (tmp_path / "marker").exists()


def test_a_failure_says_what_was_left_out(tmp_path):
    files = {"bot.toml": 'bot = "b.py"', "b.py": "open('.book')\n" + PASSIVE, ".book": ""}
    done = sixgun_try(write(tmp_path, files))
    assert done.returncode == 1 and ".book (hidden)" in done.stderr and "include" in done.stderr


def test_a_plug_in_games_bot_plays_and_can_start_the_simulator(tmp_path, kuhn):
    code = """
        import subprocess
        def ready(setup):
            subprocess.run(setup["simulator"], input=b"", check=True)
            say(ready={})
    """
    files = {"bot.py": PROGRAM % textwrap.dedent(code), "bot.toml": 'run = ["python", "bot.py"]'}
    for name in (write(tmp_path / "program", files), bot(tmp_path, "import kuhn")):
        done = sixgun_try(name, "--clock", "60+0", game="kuhn")
        assert done.returncode == 0, done.stderr
