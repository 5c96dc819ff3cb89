"""A name is public only if the manual shows it."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.manual import shown_names

pytestmark = pytest.mark.quick

INTERNAL = ("engine", "runtime", "sandbox", "support")
"""Interfaces between Sixgun's own packages, which are not promised to users."""


def public_modules():
    for package in ("sixgun", "sixgun_bots"):
        folder = Path(import_module(package).__file__).parent
        for file in sorted(folder.rglob("*.py")):
            parts = [part for part in file.relative_to(folder).parts if part != "__init__.py"]
            # A game's `model` is for `sixgun.analysis` to load.
            private = any(part.startswith("_") or part == "model" for part in parts)
            if parts and parts[0] not in ("v1", *INTERNAL) and not private:
                yield import_module(".".join([package, *parts]).removesuffix(".py"))


def public_names():
    for module in public_modules():
        for name in module.__all__:
            assert hasattr(module, name), (module, name)
            yield f"{module.__name__}.{name}"


def test_the_manual_shows_every_public_name():
    shown = shown_names(Path(__file__).parents[1])
    assert [name for name in public_names() if name.rpartition(".")[2] not in shown] == []


def test_each_internal_package_says_that_it_is_not_promised():
    for name in filter(lambda name: find_spec(f"sixgun.{name}"), INTERNAL):
        assert "not promised to users" in " ".join(import_module(f"sixgun.{name}").__doc__.split())
