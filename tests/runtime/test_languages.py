import shutil
import subprocess
import sys

import pytest

from sixgun import games, lab
from sixgun.lab._starters import write_starter_folder
from sixgun.loading import load_bot
from tests.cli.local import refusal, sixgun
from tests.needs import missing
from tests.runtime.folders import write

TWIN = """\
from sixgun.games import AnyBot

class Twin(AnyBot):
    def act(self, turn):
        most = max(turn.legal, key=lambda action: len(action.reroll.dice))
        cards = [a for a in turn.legal if a.WhichOneof("kind") in ("head_start", "duck")]
        return cards[0] if cards else most if most.reroll.dice else turn.default
"""


def new(folder, game, language):
    program, package = {"javascript": ("node", "nodejs"), "cpp": ("c++", "g++")}[language]
    if not shutil.which(program):
        missing(package)
    write_starter_folder(game, language, folder / language)
    # Optimising would take most of the test's time.
    toml = folder / language / "bot.toml"
    toml.write_text(toml.read_text().replace('"-O2"', '"-Wall", "-Werror"'))
    return str(folder / language)


def log_of(game, bot, seed):
    played = lab.play(game, [bot, "heuristic"], seed=seed, names=["mine", "heuristic"])
    assert not played.faults
    return played.log.data


@pytest.mark.parametrize("game", games.NAMES)
def test_the_javascript_and_cpp_starters_play_alike_and_beat_random(tmp_path, game):
    javascript, cpp = new(tmp_path, game, "javascript"), new(tmp_path, game, "cpp")
    assert log_of(game, javascript, 1) == log_of(game, cpp, 1)
    report = lab.arena(game, [javascript, "random"], matches=20, seed=0, workers=1)
    assert not report.faults
    assert report.bots[0].win_share > 0.5


def test_a_node_bot_and_the_same_bot_in_python_play_identical_matches(tmp_path):
    node = new(tmp_path, "quickdraw", "javascript")
    twin = write(tmp_path, {"twin.py": TWIN}) + "/twin.py"
    for seed in range(3):
        expected = log_of("quickdraw", twin, seed)
        assert log_of("quickdraw", f"{node},play_cards=true", seed) == expected
    assert log_of("quickdraw", node, seed) != expected


def test_a_program_is_replayed_with_its_notes_and_its_errors_are_shown(tmp_path):
    new(tmp_path, "outlaws", "javascript")
    sixgun(tmp_path, "play", "outlaws", "javascript", "random", "--seed", 1, "--log", "a.sglog")
    words = ["replay", "a.sglog", "--seat", 0, "--bot"]
    assert "otherwise on 0 of" in sixgun(tmp_path, *words, "javascript").stdout
    assert "note now: strength" in sixgun(tmp_path, *words, "javascript,raise_above=0").stdout
    bot = tmp_path / "javascript/bot.js"
    bot.write_text(bot.read_text().replace("view.shared", "veiw.shared"))
    assert "veiw is not defined" in sixgun(tmp_path, *words, "javascript").stderr


def test_the_cpp_starter_reads_any_text(tmp_path):
    folder = new(tmp_path, "outlaws", "cpp")
    echo = 'return {turn["default_id"].integer(), params["word"].text};'
    source = f'#include "sixgun.hpp"\nint main() {{ play([](auto& turn, auto& params) -> Answer {{ {echo} }}); }}'  # noqa: E501
    toml = (tmp_path / "cpp/bot.toml").read_text() + 'word = ""\n'
    write(tmp_path / "cpp", {"bot.cpp": source, "bot.toml": toml})
    word = 'a"\\\né♠🤠}'
    assert (
        lab.play("outlaws", [lab.with_params(folder, word=word), "random"], seed=0).notes[0].text
        == word
    )


def test_a_new_python_folder_passes_its_own_test(tmp_path):
    shown = sixgun(tmp_path, "new", "gunslingers", "--language", "python").stdout
    assert "sixgun play gunslingers my_bot heuristic" in shown
    done = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True)
    assert b"2 passed" in done.stdout, done.stdout


@pytest.mark.parametrize(
    ("game", "param"),
    [("gunslingers", "patience=0"), ("outlaws", "raise_above=0"), ("quickdraw", "play_cards=true")],
)
def test_each_python_starter_has_a_parameter_that_matters(tmp_path, game, param):
    write_starter_folder(game, "python", tmp_path)
    assert log_of(game, str(tmp_path), 1) != log_of(game, f"{tmp_path},{param}", 1)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--language cobol", "the languages are python, javascript, cpp"),
        ("mine.py --language cpp", "the bot is a folder"),
        ("there --language javascript", "bot.js exists"),
    ],
)
def test_new_refuses_and_writes_nothing(tmp_path, line, cause):
    write(tmp_path, {"there/bot.js": "mine"})
    assert cause in refusal(tmp_path, "new", "outlaws", *line.split())
    assert [path.name for path in sorted(tmp_path.rglob("*"))] == ["there", "bot.js"]


@pytest.mark.parametrize("game", games.NAMES)
def test_a_bot_can_play_out_a_sampled_world(game):
    turn = lab.turns(game, count=3)[-1]
    world, bot, seats = turn.sample(), load_bot("heuristic", games.get(game))(), set()
    own = turn.in_world(world, turn.match.seat)
    assert (own.moves, own.default, own.rng) == (turn.moves, turn.default, turn.rng)
    while world.actors:
        imagined = turn.in_world(world, world.actors[0])
        assert imagined.match.seat == imagined.view.seat == world.actors[0]
        seats.add(imagined.match.seat)
        world.play(world.actors[0], turn.match.game.action_id(bot.act(imagined)))
    assert seats == {0, 1}
    with pytest.raises(ValueError, match="no turn"):
        turn.in_world(world, 0)
