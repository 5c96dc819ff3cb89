"""Installs game plug-ins for one test or module, in this process and in those that it starts.

The `kuhn` fixture is the package that `sixgun game new kuhn` writes. `bare_kuhn` is the same game,
called `bare`, with no optional part. `install_game` installs any source, such as a variant's.
"""

import importlib
import os
import shutil
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from sixgun import games
from sixgun.games import _registry
from sixgun.lab._starters import write_game

GENERATED = Path(__file__).with_name("plugin_data") / "kuhn_pb2.py"
"""What building that package generates. tests/games/test_installing.py holds it up to date."""

BARE = """
from kuhn import Action, Event, Rules, View
from sixgun.games import Game

class Bare(Game):
    name = "bare"
    seats = range(2, 3)
    view_type, action_type, event_type = View, Action, Event
    all_actions, start = Rules.all_actions, Rules.start

GAME = Bare()
"""


def write_metadata(site, name, version="0.1.0"):
    module = name.replace("-", "_")
    info = site / f"{module}-{version}.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    (info / "entry_points.txt").write_text(f"[sixgun.games]\n{name} = {module}:GAME\n")


def write_kuhn(site):
    write_game("kuhn", site)
    shutil.copy(GENERATED, site / "kuhn")
    write_metadata(site, "kuhn")


@contextmanager
def installed(site, name):
    """Put a folder that holds a game's package and metadata on the path, and give the game."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "path", [*sys.path, str(site)])
        patch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
        importlib.invalidate_caches()
        _registry.entry_points.cache_clear()
        try:
            yield games.get(name)
        finally:
            _registry.entry_points.cache_clear()
            _registry.loaded.pop(name, None)
            for module in [m for m in sys.modules if m.split(".")[0] == name.replace("-", "_")]:
                del sys.modules[module]


@pytest.fixture(scope="session")
def kuhn_site(tmp_path_factory):
    """The folder in which `kuhn` is installed, for the PYTHONPATH of a process."""
    site = tmp_path_factory.mktemp("kuhn_site")
    write_kuhn(site)
    return site


@pytest.fixture
def kuhn(kuhn_site):
    with installed(kuhn_site, "kuhn") as game:
        yield game


@pytest.fixture
def install_game(tmp_path_factory):
    """install_game(name, source, version, files) installs a package whose source sets GAME."""

    def install(name, source, version="0.1.0", files=None):
        site = tmp_path_factory.mktemp("site")
        folder = site / name.replace("-", "_")
        folder.mkdir()
        for file, text in {"__init__.py": source, **(files or {})}.items():
            (folder / file).write_text(text, "utf-8")
        write_metadata(site, name, version)
        return stack.enter_context(installed(site, name))

    with ExitStack() as stack:
        yield install


@pytest.fixture
def bare_kuhn(kuhn, install_game):
    return install_game("bare", BARE)
