"""What a sandboxed bot finds around it: the read-only runtime, and its environment variables."""

import os
import shutil
import site
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from sixgun.errors import BadSetup

PYTHON = "/sixgun/bin/python"

_SDK = Path("/sixgun/sdk")
_OPERATORS = Path("/runtime")
_PREFIX_PARTS = ("bin", "include", "lib", "lib64", "libexec", "share")
_SYSTEM = ("/bin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")
_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_PACKAGES = {"protobuf": ("google/protobuf", "google/_upb"), "numpy": ("numpy", "numpy.libs")}


@dataclass
class Environment:
    mounts: dict[Path, Path | None] = field(default_factory=dict)
    """The real path to show at each path in the sandbox, or None for an empty folder."""
    links: dict[str, str] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)


def find_environment(runtime: Path | None = None, hidden: Iterable[Path] = ()) -> Environment:
    """Gather the system's programs, this Python, the SDK, NumPy and the operator's `runtime`.

    The `hidden` files and folders are covered wherever one of those would show them.
    """
    found = Environment()
    python = Path(os.path.realpath(sys.executable))
    if not python.is_relative_to(base := Path(sys.base_prefix).resolve()):
        # A virtual environment can hold a copy of its interpreter.
        python = base / "bin" / "python{}.{}".format(*sys.version_info)
    prefixes = [Path("/usr"), Path("/usr/local"), base]
    for path in (*(p / part for p in prefixes for part in _PREFIX_PARTS), *map(Path, _SYSTEM)):
        if path.exists():
            found.mounts[path] = path.resolve()
    found.links = {PYTHON: str(python), f"{PYTHON}3": str(python)}
    if node := shutil.which("node"):
        found.mounts[Path("/sixgun/bin/node")] = Path(node).resolve()

    import_path = [_SDK]
    found.mounts |= {_SDK / path.name: path.resolve() for path in _sdk_files()}
    if runtime is not None:
        if not runtime.is_dir():
            raise BadSetup(f"the runtime {runtime} is not a folder")
        found.mounts[_OPERATORS] = runtime.resolve()
        in_a_venv = "lib/python{}.{}/site-packages".format(*sys.version_info)
        import_path += [_OPERATORS, _OPERATORS / in_a_venv]
    # Whatever else is installed beside this Python is not part of the runtime.
    _hide(found, map(Path, site.getsitepackages([str(base)])))
    for folder, paths in _packages():
        # These keep their paths, since compiled modules find their libraries relative to them.
        found.mounts |= {path: path.resolve() for path in paths}
        import_path.append(folder)
    _hide(found, hidden)

    found.variables = dict.fromkeys(_THREAD_COUNTS, "1") | {
        "PATH": f"/sixgun/bin:{_OPERATORS}/bin:/usr/local/bin:/usr/bin:/bin",
        "PYTHONPATH": ":".join(map(str, dict.fromkeys(import_path))),
        "PYTHONUNBUFFERED": "1",
        "HOME": "/tmp",
        "LANG": "C.UTF-8",
    }
    return found


def _sdk_files() -> Iterator[Path]:
    for package in ("sixgun", "sixgun_bots"):
        spec = find_spec(package)
        assert spec and spec.origin
        yield Path(spec.origin).parent
    yield from _installed_in("sixgun").glob("sixgun-*.dist-info")


def _packages() -> Iterator[tuple[Path, list[Path]]]:
    """Yield the folder in which each default package is installed, and its parts there."""
    for name, parts in _PACKAGES.items():
        try:
            folder = _installed_in(name)
        except metadata.PackageNotFoundError:
            continue
        paths = [*(folder / part for part in parts), *folder.glob(f"{name}-*.dist-info")]
        yield folder, [path for path in paths if path.exists()]


def _installed_in(distribution: str) -> Path:
    return Path(str(metadata.distribution(distribution).locate_file(""))).resolve()


def _hide(environment: Environment, paths: Iterable[Path]) -> None:
    for path in (path.resolve() for path in paths if path.exists()):
        for target, source in list(environment.mounts.items()):
            if source is not None and path.is_relative_to(source):
                cover = None if path.is_dir() else Path(os.devnull)
                environment.mounts[target / path.relative_to(source)] = cover
