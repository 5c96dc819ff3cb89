"""The files of `sixgun new`."""

import json
import sys
from importlib.resources import files
from pathlib import Path

from sixgun import games
from sixgun.errors import BadSetup

_TEST = """\
from pathlib import Path

from sixgun import lab
from sixgun.games import {game}
from sixgun.loading import load_bot

BOT = load_bot(str(Path(__file__).with_name({file})), {game}.GAME)


def test_every_answer_is_legal() -> None:
    for turn in lab.turns("{game}", count=200):
        assert BOT().act(turn) in turn.legal, turn


def test_it_beats_the_random_bot() -> None:
    report = lab.arena("{game}", [BOT, "random"], matches=200)
    assert not report.faults
    assert report.bots[0].low > 0.5
"""


def write_starter(game: str, bot: Path) -> tuple[Path, Path]:
    """Write the bot and its test, or neither if either is there."""
    games.get(game)
    if bot.is_dir():
        bot /= "my_bot.py"
    elif bot.suffix != ".py":
        bot = bot.with_name(f"{bot.name}.py")
    if bot.stem in (*sys.stdlib_module_names, "sixgun"):
        raise BadSetup(f"{bot.name} would hide the module {bot.stem}: choose another name")
    test = bot.with_name(f"test_{bot.stem.replace('.', '_')}.py")
    texts = {
        bot: files(f"sixgun.games.{game}").joinpath("starter.py.txt").read_text(encoding="utf-8"),
        test: _TEST.format(game=game, file=json.dumps(bot.name, ensure_ascii=False)),
    }
    for path in texts:
        if path.exists():
            raise BadSetup(f"{path} exists: name another file, as in sixgun new {game} other.py")
    bot.parent.mkdir(parents=True, exist_ok=True)
    for path, text in texts.items():
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    return bot, test
