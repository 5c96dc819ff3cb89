"""Writes the files of `sixgun new` and `sixgun game new`."""

import json
import keyword
import re
import sys
from importlib.util import find_spec
from pathlib import Path
from string import Template

from sixgun import games
from sixgun.errors import BadSetup
from sixgun.games import AnyGame
from sixgun.games._registry import NAME, NAME_RULE

_HERE = Path(__file__).parent

_TEST = """\
from pathlib import Path

from sixgun import games, lab
from sixgun.loading import load_bot

BOT = load_bot(str({path}), games.get("{game}"))


def test_every_answer_is_legal() -> None:
    for turn in lab.turns("{game}", count=200):
        assert BOT().act(turn) in turn.legal, turn


"""
_BEATS_RANDOM = """\
def test_it_beats_the_random_bot() -> None:
    report = lab.arena("{game}", [BOT, "random"], matches=200, seed=0)
    assert not report.faults
    assert report.bots[0].low > 0.5
"""
_HAS_NO_FAULTS = """\
def test_it_plays_whole_matches() -> None:
    assert not lab.arena("{game}", [BOT{rivals}], matches=10, seed=0).faults
"""

LANGUAGES = ("python", "javascript", "cpp")

_TOML = {
    "python": 'bot = "main.py"\nexclude = ["test_*.py"]\n',
    "javascript": 'run = ["node", "bot.js"]\n',
    "cpp": 'build = ["c++", "-std=c++17", "-O2", "-o", "bot", "bot.cpp"]\n'
    'run = ["./bot"]\nexclude = ["/bot", "/bot.exe"]\n',
}


def write_starter(name: str, bot: Path) -> tuple[Path, Path]:
    """Write a bot's file and its test, or neither if either is there."""
    game = games.get(name)
    if bot.is_dir():
        bot /= "my_bot.py"
    elif bot.suffix != ".py":
        bot = bot.with_name(f"{bot.name}.py")
    if bot.stem in (*sys.stdlib_module_names, "sixgun"):
        raise BadSetup(f"{bot.name} would hide the module {bot.stem}: choose another name")
    test = bot.with_name(f"test_{bot.stem.replace('.', '_')}.py")
    path = f"Path(__file__).with_name({json.dumps(bot.name, ensure_ascii=False)})"
    texts = {bot: _python_bot(game), test: _test(game, path)}
    _write(texts, f"name another file, as in sixgun new {name} other.py")
    return bot, test


def write_starter_folder(name: str, language: str, folder: Path) -> list[Path]:
    """Write a bot's folder, or nothing if one of its files is there. Return the files."""
    game = games.get(name)
    if language not in LANGUAGES:
        raise BadSetup(f"unknown language {language!r}; the languages are {', '.join(LANGUAGES)}")
    if folder.suffix in (".py", ".js", ".cpp") or folder.is_file():
        raise BadSetup(f"with --language the bot is a folder, such as my_bot, not {folder}")
    # A game's own starters have the same parameters in every language.
    python = _python_bot(game) if language == "python" or game.file("starter.py.txt") else ""
    params = re.findall(r"^    (\w+) = (\S+)  # A parameter: (.*)", python, re.MULTILINE)
    lines = "".join(f"{key} = {value.lower()}  # {what}\n" for key, value, what in params)
    texts = {"bot.toml": f"{_TOML[language]}\n[params]\n{lines}", **_sources(game, language)}
    paths = {folder / file: text for file, text in texts.items()}
    _write(paths, f"name another folder, as in sixgun new {name} other --language {language}")
    return list(paths)


def write_game(name: str, folder: Path) -> list[Path]:
    """Write a package that holds Kuhn poker under this name. Return its files."""
    module = name.replace("-", "_")
    if not NAME.fullmatch(name) or not name[-1].isalnum():
        raise BadSetup(f"{name!r} cannot name a game: use {NAME_RULE}, and no _ or - last")
    if name in games.NAMES:
        raise BadSetup(f"a game called {name} is installed already: choose another name")
    # A bare folder, such as the one that this command wrote before, is found without an origin.
    installed = (spec := find_spec(module)) and (spec.origin or module == "google")
    if installed or keyword.iskeyword(module) or module in sys.stdlib_module_names:
        raise BadSetup(f"Python already has a module or a keyword {module}: choose another name")
    templates = {
        "pyproject.toml": "pyproject.toml",
        "hatch_build.py": "hatch_build.py",
        ".gitignore": "gitignore",
        f"{module}/{module}.proto": "game.proto",
        f"{module}/__init__.py": "__init__.py",
        f"{module}/rules.md": "rules.md",
    }
    words = {"name": name, "module": module, "title": module.replace("_", " ").title()}
    texts = {
        folder / file: _filled(_HERE / "game" / f"{template}.txt", **words)
        for file, template in templates.items()
    }
    _write(texts, "choose another name, or move that folder")
    return list(texts)


def write_protos(folder: Path) -> list[Path]:
    """Copy Sixgun's .proto files and those of the plug-ins, at the paths that they import."""
    package = _HERE.parent.parent
    # The wheel holds them in the package, and a checkout beside it.
    root = package / "proto" if (package / "proto").is_dir() else package.parent.parent / "proto"
    sources = {path.relative_to(root): path for path in root.rglob("*.proto")}
    for game in map(games.get, games.NAMES):
        name = Path(game.view_type.DESCRIPTOR.file.name)
        if own := game.file(name.name):
            sources[name] = own
    for name, source in sources.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(source.read_bytes())
    return [folder / name for name in sources]


def _sources(game: AnyGame, language: str) -> dict[str, str]:
    if language == "python":
        return {"main.py": _python_bot(game), "test_main.py": _test(game, "Path(__file__).parent")}
    suffix, shared = (
        (".cpp", ["sixgun.hpp", "json.hpp"]) if language == "cpp" else (".js", ["sixgun.js"])
    )
    folder = _HERE / language
    texts = {f"bot{suffix}": _starter(game, f"starter{suffix}", folder / f"starter{suffix}")}
    texts |= {file: (folder / file).read_text("utf-8") for file in shared}
    if language == "javascript":
        # Otherwise a package.json in a folder above could make these ES modules.
        texts["package.json"] = '{ "type": "commonjs" }\n'
    return texts


def _python_bot(game: AnyGame) -> str:
    return _starter(game, "starter.py.txt", _HERE / "python.py.txt")


def _starter(game: AnyGame, file: str, default: Path) -> str:
    """Return the game's own starter, or else the one that plays any game."""
    own = game.file(file)
    return own.read_text("utf-8") if own else _filled(default, name=game.name, title=game.title)


def _test(game: AnyGame, path: str) -> str:
    rivals = ', "random"' * (game.seats[0] - 1)
    is_strong = game.file("starter.py.txt") and game.seats[0] == 2
    text = _TEST + (_BEATS_RANDOM if is_strong else _HAS_NO_FAULTS)
    return text.format(game=game.name, path=path, rivals=rivals)


def _filled(template: Path, **words: str) -> str:
    return Template(template.read_text("utf-8")).substitute(words)


def _write(texts: dict[Path, str], advice: str) -> None:
    for path in texts:
        if path.exists():
            raise BadSetup(f"{path} exists: {advice}")
    for path, text in texts.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
