"""Hatch's build hook for the compiled build. `tool.sixgun.compile.modules` lists what it compiles.

`.ci/check-compiled` tests the result. For a quicker turn, with hatchling and setuptools installed:

    MYPYC_OPT_LEVEL=0 CC='ccache gcc' python tools/compile.py build
    PYTHONPATH=build pytest tests/games

A compiled module differs from plain Python:

- Annotations are checked as it runs, and an `int` refuses a NumPy integer. So a parameter that
  users can reach is `i64` (from `sixgun.support.native`) or `Any`.
- Plain code cannot subclass its classes, so `Game`, `State`, `Bot`, `Turn`, `Story`, `Chance` and
  `Stream` stay plain. Its classes cannot inherit from one that has a metaclass.
- Whatever a state or a turn holds needs `@mypyc_attr(serializable=True)` to be copied or pickled.
- A global is looked up by name unless it is `Final`.
- An `int` variable forgets its subclass, so cards that print as names travel in whole tuples.
- A generator expression becomes a list.
- Its calls do not see a monkeypatch.
"""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

CHECKOUT = Path(__file__).resolve().parent.parent

SETUP = """\
import os
from mypyc.build import mypycify
from setuptools import setup

extensions = mypycify(
    ["--ignore-missing-imports", "--follow-imports=silent", *{sources!r}],
    opt_level=os.environ.get("MYPYC_OPT_LEVEL", "2"),
    debug_level="0",
    group_name="sixgun._compiled",
)
for extension in extensions:
    # A warning that a newer C compiler learns to give must not stop an install.
    extension.extra_compile_args = [f for f in extension.extra_compile_args if f != "-Werror"]
setup(name="sixgun", packages=[], ext_modules=extensions)
"""


def compile_in(folder: Path) -> list[Path]:
    """Copy the packages into a folder, compile them there, and return the extension modules."""
    settings = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]
    copies = []
    for package in map(Path, settings["hatch"]["build"]["targets"]["wheel"]["packages"]):
        copies.append(copy := folder / package.name)
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(CHECKOUT / package, copy, ignore=shutil.ignore_patterns("__pycache__"))
    sources = []
    for pattern in settings["sixgun"]["compile"]["modules"]:
        found = sorted(path.relative_to(folder).as_posix() for path in folder.glob(pattern))
        if not found:
            raise RuntimeError(f"tool.sixgun.compile.modules: nothing matches {pattern}")
        sources += found
    (folder / "setup.py").write_text(SETUP.format(sources=sources), encoding="utf-8")
    command = [sys.executable, "setup.py", "--quiet", "build_ext", "--inplace"]
    subprocess.run(command, cwd=folder, check=True)
    return [path for copy in copies for path in copy.rglob("*") if path.suffix in (".so", ".pyd")]


def is_wanted() -> bool:
    switch = os.environ.get("SIXGUN_COMPILE", "")
    if switch not in ("", "0", "1"):
        raise RuntimeError(f"SIXGUN_COMPILE is 1 or 0, not {switch!r}")
    return switch == "1"


class CompileHook(BuildHookInterface):
    def dependencies(self) -> list[str]:
        return list(self.config["compiler"]) if is_wanted() else []

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if not is_wanted():
            return
        if version == "editable":
            raise RuntimeError("SIXGUN_COMPILE=1 cannot make an editable install: leave out -e")
        self._scratch = TemporaryDirectory(prefix="sixgun-compile-")
        folder = Path(self._scratch.name)
        for path in compile_in(folder):
            build_data["force_include"][str(path)] = path.relative_to(folder).as_posix()
        build_data["pure_python"], build_data["infer_tag"] = False, True


if __name__ == "__main__":
    compile_in(Path(sys.argv[1]).resolve())
