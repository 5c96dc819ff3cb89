"""Writes the files of `sixgun new`."""

import json
import re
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


LANGUAGES = ("python", "javascript", "cpp")

_TOML = {
    "python": 'bot = "main.py"\nexclude = ["test_*.py"]\n',
    "javascript": 'run = ["node", "bot.js"]\n',
    "cpp": 'build = ["c++", "-std=c++17", "-O2", "-o", "bot", "bot.cpp"]\n'
    'run = ["./bot"]\nexclude = ["/bot", "/bot.exe"]\n',
}


def write_starter(game: str, bot: Path) -> tuple[Path, Path]:
    """Write a bot's file and its test, or neither if either is there."""
    games.get(game)
    if bot.is_dir():
        bot /= "my_bot.py"
    elif bot.suffix != ".py":
        bot = bot.with_name(f"{bot.name}.py")
    if bot.stem in (*sys.stdlib_module_names, "sixgun"):
        raise BadSetup(f"{bot.name} would hide the module {bot.stem}: choose another name")
    test = bot.with_name(f"test_{bot.stem.replace('.', '_')}.py")
    texts = {
        bot: _python_bot(game),
        test: _TEST.format(game=game, file=json.dumps(bot.name, ensure_ascii=False)),
    }
    _write(texts, f"name another file, as in sixgun new {game} other.py")
    return bot, test


def write_starter_folder(game: str, language: str, folder: Path) -> list[Path]:
    """Write a bot's folder, or nothing if one of its files is there. Return the files."""
    games.get(game)
    if language not in LANGUAGES:
        raise BadSetup(f"unknown language {language!r}; the languages are {', '.join(LANGUAGES)}")
    if folder.suffix in (".py", ".js", ".cpp") or folder.is_file():
        raise BadSetup(f"with --language the bot is a folder, such as my_bot, not {folder}")
    # A game's starters have the same parameters in every language.
    params = re.findall(r"^    (\w+) = (\S+)  # A parameter: (.*)", _python_bot(game), re.MULTILINE)
    lines = "".join(f"{name} = {value.lower()}  # {what}\n" for name, value, what in params)
    texts = {"bot.toml": f"{_TOML[language]}\n[params]\n{lines}", **_sources(game, language)}
    paths = {folder / name: text for name, text in texts.items()}
    _write(paths, f"name another folder, as in sixgun new {game} other --language {language}")
    return list(paths)


def _sources(game: str, language: str) -> dict[str, str]:
    if language == "python":
        test = _TEST.replace("Path(__file__).with_name({file})", "Path(__file__).parent")
        return {"main.py": _python_bot(game), "test_main.py": test.format(game=game)}
    suffix, shared = (
        (".cpp", ["sixgun.hpp", "json.hpp"]) if language == "cpp" else (".js", ["sixgun.js"])
    )
    templates = files(__name__) / language
    if not (templates / f"{game}{suffix}").is_file():
        raise BadSetup(f"there is no {language} starter for {game} yet")
    names = {f"bot{suffix}": f"{game}{suffix}", **{name: name for name in shared}}
    texts = {name: (templates / source).read_text("utf-8") for name, source in names.items()}
    if language == "javascript":
        # Otherwise a package.json in a folder above could make these ES modules.
        texts["package.json"] = '{ "type": "commonjs" }\n'
    return texts


def _python_bot(game: str) -> str:
    return files(f"sixgun.games.{game}").joinpath("starter.py.txt").read_text(encoding="utf-8")


def _write(texts: dict[Path, str], advice: str) -> None:
    for path in texts:
        if path.exists():
            raise BadSetup(f"{path} exists: {advice}")
    for path, text in texts.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
