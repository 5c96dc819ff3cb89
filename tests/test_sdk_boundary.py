"""The server uses the SDK through names without an underscore, so the SDK's insides can change."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
NAMED_TUPLES = {"_asdict", "_fields", "_make", "_replace"}


def nodes_in(folder):
    for path in sorted((ROOT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            yield path.relative_to(ROOT), node


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def private_members(folder):
    """The private methods and attributes that the classes of a package define."""
    names = set()
    for _, node in nodes_in(folder):
        if isinstance(node, ast.ClassDef):
            for member in node.body:
                names.add(getattr(getattr(member, "target", member), "id", ""))
                names.add(getattr(member, "name", ""))
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            names.add(node.attr)
    return set(filter(is_private, names))


def imported_by(node):
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        return [f"{node.module}.{alias.name}" for alias in node.names]
    return []


def test_the_server_imports_nothing_private_from_the_sdk():
    assert not [
        f"{path}: {name}"
        for path, node in nodes_in("server")
        for name in imported_by(node)
        if name.startswith("sixgun.") and any(map(is_private, name.split(".")))
    ]


@pytest.mark.slow
def test_the_server_uses_no_private_member_of_the_sdks_classes():
    only_the_sdks = private_members("sdk") - private_members("server") - NAMED_TUPLES
    assert "_serialised_view" in only_the_sdks
    assert not [
        f"{path}:{node.lineno}: {node.attr}"
        for path, node in nodes_in("server")
        if isinstance(node, ast.Attribute) and node.attr in only_the_sdks
    ]


def files_matching(pattern):
    return {
        path.name
        for folder in ("sdk", "server", "bots")
        for path in (ROOT / folder).rglob("*.py")
        if path.parent.name != "v1" and re.search(pattern, path.read_text(encoding="utf-8"))
    }


def test_one_module_opens_the_games_envelopes():
    by_hand = r"""getattr\(.*, [\w.]*game(\.name)?\)|WhichOneof\("game"\)|\{[\w.]*game\.name: """
    assert files_matching(by_hand) == {"_envelopes.py"}


def test_one_module_reads_the_private_forms_of_a_logged_event():
    assert files_matching(r"\.private_forms\b") == {"_logged_events.py"}
