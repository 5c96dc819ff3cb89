import re
import subprocess
import sys

import pytest

from sixgun import games
from sixgun.match import read_logs
from tests.cli.local import COMMAND, refusal, sixgun
from tests.lab.bots import spec


@pytest.mark.parametrize("game", games.NAMES)
@pytest.mark.slow
def test_a_new_bot_passes_its_own_test(tmp_path, game):
    sixgun(tmp_path, "new", game)
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True, text=True
    )
    assert "2 passed" in done.stdout, done.stdout


@pytest.mark.parametrize("there", ["my_bot.py", "test_my_bot.py"])
def test_new_overwrites_nothing(tmp_path, there):
    (tmp_path / there).write_text("mine")
    assert f"{there} exists" in refusal(tmp_path, "new", "outlaws")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(there, "mine")]


@pytest.mark.slow
def test_play_shows_the_seed_that_repeats_it(tmp_path):
    words = ["play", "gunslingers", "heuristic", spec("GlobalLuck"), "--option", "rounds=2"]
    first = sixgun(tmp_path, *words, "--log", "a.sglog").stdout
    seed = re.match(r"Seed (\d+)", first)[1]
    assert sixgun(tmp_path, *words, "--seed", seed, "--log", "new/b.sglog").stdout == first
    assert (tmp_path / "a.sglog").read_bytes() == (tmp_path / "new/b.sglog").read_bytes()
    assert "rounds=2" in first


@pytest.mark.slow
def test_an_edit_counts_at_once(tmp_path):
    for word in ("one", "two"):
        (tmp_path / "bot.py").write_text(
            "from sixgun.games import AnyBot\n"
            f"class B(AnyBot):\n  def act(self, turn): turn.note('{word}'); return turn.default"
        )
        assert f"note: {word}" in sixgun(tmp_path, "play", "outlaws", "bot.py", "random").stdout


def test_a_fault_is_shown_once_from_the_bots_own_code(tmp_path):
    done = sixgun(tmp_path, "play", "quickdraw", spec("Raising"), "random", "--seed", 1)
    assert done.stderr.count("Traceback") == done.stderr.count('File "') == 1
    assert "had 3 faults: ValueError" in done.stderr
    assert "forfeited" in done.stdout


def test_a_person_plays_by_number_words_or_default_and_sees_no_secret(tmp_path):
    words = ["play", "gunslingers", "human", "heuristic", "--seed", 1, "--log", "a.sglog"]
    typed = "999\nflip\n*\nHolster AS face down\n2\n" + "\n" * 50
    shown = sixgun(tmp_path, *words, typed=typed).stdout
    (log,) = read_logs(tmp_path / "a.sglog")
    first, second, third, *_ = [(t, d.action.gunslingers) for t, d in log.turns(0)]
    assert str(first[1]) == "holster A♠ face down"
    assert (second[1], third[1]) == (second[0].legal[1], third[0].default)
    assert "none of the" in shown
    assert "Result" in shown
    assert "human is dealt 3♦" in shown
    assert "heuristic is dealt 4♦" not in shown


def test_a_person_who_leaves_ends_the_match(tmp_path):
    done = sixgun(tmp_path, "play", "quickdraw", "human", "random", status=130)
    assert done.stderr.strip() == "Stopped."


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("new chess", "unknown game 'chess'"),
        ("new outlaws random.py", "would hide the module random"),
        ("play chess random random", "unknown game 'chess'"),
        ("play gunslingers random nobody", "unknown bot 'nobody'"),
        ("play gunslingers random", "takes 2 to 6 seats, not 1"),
        ("play gunslingers random random --option colour=red", "no option 'colour'"),
        ("play gunslingers random random --option rounds", "NAME=VALUE"),
        ("play gunslingers random random --clock soon", "FREE+BANK"),
        ("play gunslingers random random --log .", "is a folder"),
        ("arena gunslingers random gone.py --matches 4 --json", "no bot file gone.py"),
        ("arena gunslingers random random --matches 0", "matches must be more than 0"),
        ("arena gunslingers random random --workers 0", "workers must be more than 0"),
        ("arena gunslingers random human", "use sixgun play"),
        ("compare quickdraw random random --seats 3", "takes 2 seats, not 3"),
        ("compare gunslingers random random --margin 2", "margin is a fraction"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, line, cause):
    assert cause in refusal(tmp_path, *line.split())


def test_help_imports_no_game_or_protocol(tmp_path):
    words = [sys.executable, "-X", "importtime", *COMMAND[1:], "--help"]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    assert "arena" in done.stdout
    assert "typer" in done.stderr
    assert not re.search(r"\| +(grpc|google|numpy|sixgun\.games)$", done.stderr, re.MULTILINE)
