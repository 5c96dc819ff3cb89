"""Adds to a bot the wheels that its requirements.txt asks for, for the runtime that it plays on."""

import platform
import posixpath
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from sixgun.errors import BadSetup
from sixgun.runtime.contents import Contents
from sixgun.v1.worker_service_pb2 import SandboxRuntime

FILE_NAME = "requirements.txt"

_USUAL_GLIBC = "2.28"


def with_wheels(
    contents: Contents,
    runtimes: Callable[[], Sequence[SandboxRuntime]],
    folder: Path,
    *,
    trusted: bool,
) -> Contents:
    """Download a bot's wheels into `folder`. `runtimes` is called only if it has requirements."""
    beside = posixpath.dirname(contents.file_bot.source) if contents.file_bot else ""
    if (name := posixpath.join(beside, FILE_NAME)) not in contents.files:
        return contents
    if find_spec("pip") is None:
        raise BadSetup(f"{FILE_NAME} needs pip: install it with `python -m ensurepip`")
    from sixgun.sandbox.requirements_file import read_requirements
    from sixgun.sandbox.wheel_fetcher import WheelFetcher

    packed = {contents.root / file for file in contents.files}
    asked = read_requirements(contents.root / name, packed, trusted)
    fetcher = WheelFetcher(contents.root / name, asked, _common(runtimes()), folder)
    return replace(contents, wheels=fetcher.fetch())


def platform_tags(machine: str, glibc: str) -> list[str]:
    """Return the tags of the wheels that run with this version of glibc, best first."""
    if not glibc.startswith("2."):
        return [f"musllinux_1_{minor}_{machine}" for minor in (2, 1)]
    newest = int(glibc.split(".")[1])
    tags = [f"manylinux_2_{minor}" for minor in range(newest, 4, -1)]
    tags += ["manylinux2014", "manylinux2010", "manylinux1", "linux"]
    return [f"{tag}_{machine}" for tag in tags]


def _common(runtimes: Sequence[SandboxRuntime]) -> SandboxRuntime:
    """Return what every worker has. With none running, suppose this Python on a usual server."""
    usual = SandboxRuntime(machine="x86_64", programs={"python": platform.python_version()})
    first, *others = runtimes or [usual]
    tags = [
        it.wheel_platforms or platform_tags(it.machine, _USUAL_GLIBC) for it in (first, *others)
    ]
    return SandboxRuntime(
        machine=first.machine,
        programs=first.programs,
        packages={
            name: version
            for name, version in first.packages.items()
            if all(other.packages.get(name) == version for other in others)
        },
        wheel_platforms=min(tags, key=len),
    )
