import os
import sys

import pytest

from sixgun import games
from sixgun.errors import BadBot
from sixgun.loading import bot_version, load_bot

GAME = games.get("gunslingers")
BOT = """\
from sixgun.games import gunslingers

class Cautious(gunslingers.Bot):
    motto = "olé"

    def act(self, turn):
        return turn.default
"""
OTHER = "class Bold(Cautious):\n    pass\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])
    return tmp_path


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode())
    return str(path)


@pytest.mark.parametrize("text", [BOT, "\ufeff" + BOT, BOT.replace("\n", "\r\n"), BOT.rstrip()])
def test_a_file_loads_however_it_was_saved(folder, text):
    assert load_bot(write(folder / "My Bot.PY", text), GAME).motto == "olé"


def test_a_class_can_be_named_in_a_file_or_a_module(folder):
    write(folder / "two_bots.py", BOT + OTHER)
    assert load_bot("two_bots.py:Bold", GAME).__name__ == "Bold"
    assert load_bot("two_bots:Cautious", GAME).__name__ == "Cautious"


@pytest.mark.parametrize("name", games.NAMES)
def test_a_registered_name_gives_the_bot_for_the_game(name):
    assert load_bot("heuristic", games.get(name)).game is games.get(name)


def test_two_versions_each_get_the_helper_beside_them(folder):
    for version in ("old", "new"):
        write(folder / version / "tactics.py", f"NAME = {version!r}")
        write(folder / version / "bot.py", "import tactics\n" + BOT + "    name = tactics.NAME\n")
    assert [load_bot(f"{version}/bot.py", GAME).name for version in ("old", "new")] == [
        "old",
        "new",
    ]


def test_the_version_follows_the_declared_files(folder):
    bot = load_bot(write(folder / "bot.py", BOT + "    files = ['weights']\n"), GAME)
    with pytest.raises(BadBot, match="declares"):
        bot_version(bot)
    write(folder / "weights", "1")
    first = bot_version(bot)
    os.utime(folder / "weights", (0, 0))
    assert bot_version(bot) == first
    write(folder / "weights", "2")
    assert bot_version(bot) != first


@pytest.mark.parametrize(
    ("spec", "text", "cause"),
    [
        ("nobody", "", "unknown bot 'nobody'.*heuristic"),
        ("gone.py", "", "no bot file gone.py"),
        ("gone:Bot", "", "no module 'gone'"),
        ("bot.py", "", "defines no subclass of gunslingers.Bot"),
        ("bot.py:Bold", BOT, "has no class 'Bold'"),
        ("bot.py:gunslingers", BOT, "not a subclass"),
        ("bot.py", BOT + OTHER, r"several bots \(Cautious, Bold\)"),
        ("bot.py", BOT.replace("gunslingers", "outlaws"), "plays outlaws, not gunslingers"),
        ("bot.py", BOT.replace("def act", "def akt"), "neither an act nor"),
        ("bot.py", "\ndef (", r"not valid Python: .*bot.py, line 2"),
    ],
)
def test_a_bad_bot_gets_one_line(folder, spec, text, cause):
    write(folder / "bot.py", text)
    with pytest.raises(BadBot, match=cause) as caught:
        load_bot(spec, GAME)
    assert "\n" not in str(caught.value)


def test_an_error_on_import_shows_the_authors_line(folder):
    with pytest.raises(BadBot, match=r'(?s)bot.py", line 2.*ZeroDivisionError'):
        load_bot(write(folder / "bot.py", "\n1 / 0"), GAME)


def test_a_file_does_not_take_the_place_of_the_callers_module(folder):
    assert load_bot(write(folder / "pytest.py", BOT), GAME).motto == "olé"
    assert sys.modules["pytest"] is pytest
