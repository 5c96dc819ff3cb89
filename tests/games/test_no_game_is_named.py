"""Outside a game's folder, its .proto, its envelope arms and its bots, no code names a game."""

import ast
import re
from pathlib import Path

import pytest

pytestmark = pytest.mark.quick

ROOT = Path(__file__).parents[2]
BUILT_IN = "gunslingers|outlaws|quickdraw"
NAMED = re.compile(BUILT_IN, re.IGNORECASE)
A_GAMES_OWN = re.compile(
    rf"sdk/sixgun/games/({BUILT_IN})/|proto/sixgun/v1/({BUILT_IN}|game)\.proto|sdk/sixgun/v1/"
)
COMMENTS = re.compile(r"/\*.*?\*/|\{#.*?#\}|(?<!:)//[^\n]*", re.DOTALL)


def python_without_prose(text):
    """Return the code without its comments and docstrings, where a game may be an example."""
    tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = ""
    return ast.unparse(tree)


def mentions(path):
    text = path.read_text("utf-8")
    code = python_without_prose(text) if path.suffix == ".py" else COMMENTS.sub("", text)
    return [line.strip()[:120] for line in [path.name, *code.splitlines()] if NAMED.search(line)]


@pytest.mark.slow
def test_no_code_names_a_game():
    found = [
        f"{name}: {line}"
        for folder in ("sdk", "server", "proto", "tools")
        for path in sorted((ROOT / folder).rglob("*"))
        if path.suffix in (".py", ".js", ".css", ".html", ".proto", ".txt", ".hpp", ".cpp")
        and not A_GAMES_OWN.match(name := path.relative_to(ROOT).as_posix())
        for line in mentions(path)
    ]
    assert not found, "\n".join(found)


def test_it_tells_code_from_prose(tmp_path):
    (file := tmp_path / "a.py").write_text('"""As in Outlaws."""\nGAME = "outlaws"  # Quickdraw\n')
    assert mentions(file) == ["GAME = 'outlaws'"]
