"""What a sandboxed bot finds around it: the read-only runtime, and its environment variables."""

import hashlib
import os
import platform
import re
import shutil
import site
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from sixgun.errors import BadSetup

PYTHON = "/sixgun/bin/python"
SDK = Path("/sixgun/sdk")

_OPERATORS = Path("/runtime")
_PREFIX_PARTS = ("bin", "include", "lib", "lib64", "libexec", "share")
_SYSTEM = ("/bin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache", "/etc/os-release")
_JAVA_SETTINGS = ("java*", "crypto-policies")
"""The folders in /etc that a JDK under /usr links to."""
_MOST_FINGERPRINTED = 3000
_OFFLINE = {"CARGO_NET_OFFLINE": "true", "GOPROXY": "off", "GOTOOLCHAIN": "local"}
_PACKAGES = {"protobuf": ("google/protobuf", "google/_upb"), "numpy": ("numpy", "numpy.libs")}


@dataclass
class Environment:
    mounts: dict[Path, Path | None] = field(default_factory=dict)
    """The real path to show at each path in the sandbox, or None for an empty folder."""
    links: dict[str, str] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)


def find_environment(
    runtime: Path | None = None, hidden: Iterable[Path] = (), *, callers_packages: bool = False
) -> Environment:
    """Gather the system's programs, this Python, the SDK, its games, NumPy and the `runtime`.

    With `callers_packages`, add all else that is installed for this Python.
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
    for path in (path for pattern in _JAVA_SETTINGS for path in Path("/etc").glob(pattern)):
        found.mounts[path] = path.resolve()
        # Its passwords for remote management.
        _hide(found, path.rglob("management"))
    found.links = {PYTHON: str(python), f"{PYTHON}3": str(python)}
    if node := shutil.which("node"):
        found.mounts[Path("/sixgun/bin/node")] = Path(node).resolve()

    import_path = [SDK]
    found.mounts |= {SDK / path.name: path.resolve() for path in _sdk_files()}
    if runtime is not None:
        if not runtime.is_dir():
            raise BadSetup(f"the runtime {runtime} is not a folder")
        found.mounts[_OPERATORS] = runtime.resolve()
        in_a_venv = "lib/python{}.{}/site-packages".format(*sys.version_info)
        import_path += [_OPERATORS, _OPERATORS / in_a_venv]
    if not callers_packages:
        # Whatever else is installed beside this Python is not part of the runtime.
        _hide(found, map(Path, site.getsitepackages([str(base)])))
    for folder, paths in _callers_packages() if callers_packages else _packages():
        # These keep their paths, since compiled modules find their libraries relative to them.
        found.mounts |= {path: path.resolve() for path in paths}
        import_path.append(folder)
    _hide(found, hidden)

    found.variables = _OFFLINE | {
        "PATH": f"/sixgun/bin:{_OPERATORS}/bin:/usr/local/bin:/usr/bin:/bin",
        "PYTHONPATH": ":".join(map(str, dict.fromkeys(import_path))),
        "PYTHONUNBUFFERED": "1",
        "HOME": "/tmp",
        "USER": "bot",
        "LANG": "C.UTF-8",
    }
    return found


def fingerprint(environment: Environment) -> str:
    """Digest what a bot finds now, by names, sizes, rights and links, which a true copy keeps.

    The SDK is left out, since it keeps old bots working.
    """
    return survey(environment)[0]


def survey(environment: Environment) -> tuple[str, list[int]]:
    """Return the fingerprint, and when each of the folders that it covers was last changed."""
    mounts = environment.mounts
    changed: list[int] = []
    facts = [platform.machine(), platform.python_version()]
    facts += sorted(
        path.name
        for path, source in mounts.items()
        if source and path.suffix == ".dist-info" and not path.name.startswith("sixgun-")
    )
    for path in map(Path, ("/usr/bin", "/usr/local/bin", "/usr/include", "/etc/alternatives")):
        facts += _sizes(mounts, path, changed, deep=False)
    for path in map(Path, ("/etc/ld.so.cache", "/sixgun/bin/node")):
        with suppress(KeyError, FileNotFoundError):
            facts.append(f"{path} {os.stat(mounts[path] or path).st_size}")  # noqa: PTH116
    facts += _sizes(mounts, _OPERATORS, changed, deep=True)
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16], changed


def _sizes(mounts: dict[Path, Path | None], top: Path, changed: list[int], deep: bool) -> list[str]:
    """Describe the entries of a mounted folder, nearest first, up to a limit."""
    found: list[str] = []
    covered = {str(path) for path in mounts if path != top}
    folders = [(str(top), str(mounts[top]))] if top in mounts else []
    for inside, real in folders:
        with (
            suppress(FileNotFoundError, NotADirectoryError, PermissionError),
            os.scandir(real) as scan,
        ):
            changed.append(Path(real).stat().st_ctime_ns)
            for entry in sorted(scan, key=lambda it: it.name):
                name = f"{inside}/{entry.name}"
                if entry.name == "__pycache__" or name in covered:
                    continue
                if entry.is_symlink():
                    found.append(f"{name} -> {Path(entry).readlink()}")
                    continue
                # The sandbox may run as another user.
                status = entry.stat()
                size = entry.is_file() and status.st_size
                found.append(f"{name} {status.st_mode & 0o505:o} {size}")
                if deep and entry.is_dir(follow_symlinks=False):
                    folders.append((name, entry.path))
        if len(found) > _MOST_FINGERPRINTED:
            break
    return found


def _sdk_files() -> Iterator[Path]:
    for package in ("sixgun", "sixgun_bots"):
        spec = find_spec(package)
        assert spec and spec.origin
        yield Path(spec.origin).parent
    yield from _installed_in("sixgun").glob("sixgun-*.dist-info")
    seen = {"sixgun", *_PACKAGES}
    for point in metadata.entry_points(group="sixgun.games"):
        if point.dist is not None:
            yield from _distribution_files(point.dist, seen)


def _distribution_files(distribution: metadata.Distribution, seen: set[str]) -> Iterator[Path]:
    """Yield a plug-in's packages and metadata, and those of what it requires."""
    if (name := distribution.name.lower()) in seen:
        return
    seen.add(name)
    tops = {file.parts[0] for file in distribution.files or []} - {"..", "__pycache__", "google"}
    stem = re.sub(r"[-_.]+", "_", name)
    beside = Path(str(distribution.locate_file(""))).glob("*.*-info")
    tops |= {path.name for path in beside if re.match(rf"{stem}(-|\.egg-)", path.name.lower())}
    paths = {top: Path(str(distribution.locate_file(top))) for top in tops}
    # An editable install lists none of its modules.
    for module in {point.module.partition(".")[0] for point in distribution.entry_points} - tops:
        if module not in ("sixgun", "sixgun_bots") and (spec := find_spec(module)) and spec.origin:
            origin = Path(spec.origin)
            paths[module] = origin.parent if spec.submodule_search_locations else origin
    yield from (path for _, path in sorted(paths.items()) if path.exists())
    for requirement in distribution.requires or []:
        if "extra" not in requirement.partition(";")[2]:
            with suppress(metadata.PackageNotFoundError):
                needed = metadata.distribution(re.split(r"[^\w.-]", requirement)[0])
                yield from _distribution_files(needed, seen)


def _callers_packages() -> Iterator[tuple[Path, list[Path]]]:
    """Yield each folder that packages are installed in, and what to show of it."""
    sites = {*site.getsitepackages(), site.getusersitepackages()}
    for folder in (Path(name) for name in sys.path if name in sites and Path(name).is_dir()):
        yield folder.resolve(), [folder.resolve()]
        for file in sorted(folder.glob("*.pth")):
            for line in set(file.read_text(errors="replace").splitlines()).intersection(sys.path):
                # An editable install's folder may be a whole project, with more than its packages.
                if Path(line).is_absolute():
                    yield Path(line), [it.parent for it in Path(line).glob("*/__init__.py")]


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
