"""Chooses and downloads the wheels of a requirements.txt, for a runtime that is not this one.

pip downloads each wheel, but does not follow their requirements. It would choose those by this
machine's system, fetch what the runtime already has, and build any that is given by its source.
"""

import hashlib
import subprocess
import sys
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path

from pip._vendor.packaging.requirements import InvalidRequirement, Requirement
from pip._vendor.packaging.specifiers import SpecifierSet
from pip._vendor.packaging.utils import canonicalize_name

from sixgun.errors import BadBot
from sixgun.runtime.unpacking import open_zip
from sixgun.sandbox.requirements_file import RequirementsFile, wheel_address
from sixgun.v1.worker_service_pb2 import SandboxRuntime

_MAX_ROUNDS = 60
_AT_ONCE = 4


@dataclass(frozen=True)
class _Wheel:
    path: Path
    version: str
    requires: list[Requirement]


@dataclass
class _Need:
    versions: SpecifierSet = field(default_factory=SpecifierSet)
    extras: set[str] = field(default_factory=set)
    address: str = ""
    narrowed_by: list[str] = field(default_factory=list)
    """The packages whose wheels limit its versions."""


class WheelFetcher:
    def __init__(
        self, file: Path, asked: RequirementsFile, runtime: SandboxRuntime, folder: Path
    ) -> None:
        self._file, self._runtime, self._folder = file, runtime, folder
        self._asked = asked
        self._python = runtime.programs["python"]
        self._installed = {_name(name): version for name, version in runtime.packages.items()}
        self._wheels: dict[str, _Wheel] = {}
        # The SDK has to work with whichever protobuf the bot brings.
        ours = [it for it in metadata.requires("sixgun") or [] if it.startswith("protobuf")]
        self._limits = [*self._asked.constraints, *map(Requirement, ours)]

    def fetch(self) -> list[Path]:
        """Return the wheels that the runtime lacks. Raises BadBot."""
        first_failure = ""
        for _ in range(_MAX_ROUNDS):
            needs = self._needs()
            missing = [name for name, need in needs.items() if not self._is_met(name, need)]
            if not missing:
                return [self._wheels[name].path for name in needs if name in self._wheels]
            with ThreadPoolExecutor(_AT_ONCE) as pool:
                results = list(pool.map(self._download, missing, map(needs.__getitem__, missing)))
            failed = {}
            for name, result in zip(missing, results, strict=True):
                if isinstance(result, _Wheel):
                    self._wheels[name] = result
                else:
                    failed[name] = result
            for name, why in list(failed.items())[:1]:
                first_failure = first_failure or self._describe(name, needs[name], why)
                if not needs[name].narrowed_by:
                    raise BadBot(first_failure)
                # An older version of what asks for it may fit.
                asker = needs[name].narrowed_by[-1]
                self._limits.append(Requirement(f"{asker}!={self._wheels.pop(asker).version}"))
        raise BadBot(first_failure or f"{self._file}: its packages do not fit each other")

    def _needs(self) -> dict[str, _Need]:
        """Gather what the file asks for, and what the wheels that are chosen so far ask for."""
        needs: dict[str, _Need] = {}
        pending = [(it, "") for it in self._asked.requirements if self._applies(it, "")]
        followed: set[tuple[str, str]] = set()
        for requirement, asker in pending:
            if (name := _name(requirement.name)) == "sixgun":
                continue
            need = needs.setdefault(name, _Need())
            need.versions &= requirement.specifier
            need.extras |= requirement.extras
            need.narrowed_by += [asker] if asker and requirement.specifier else []
            if requirement.url:
                try:
                    need.address = wheel_address(requirement, self._file.parent, self._asked)
                except ValueError as error:
                    raise BadBot(f"{self._file}: {asker} needs {requirement}: {error}") from None
            for extra in ("", *sorted(requirement.extras)) if name in self._wheels else ():
                if (name, extra) not in followed:
                    followed.add((name, extra))
                    requires = self._wheels[name].requires
                    pending += [(it, name) for it in requires if self._applies(it, extra)]
        for limit in self._limits:
            if _name(limit.name) in needs and self._applies(limit, ""):
                needs[_name(limit.name)].versions &= limit.specifier
        return needs

    def _applies(self, requirement: Requirement, extra: str) -> bool:
        return requirement.marker is None or requirement.marker.evaluate(
            {
                "extra": extra,
                "os_name": "posix",
                "sys_platform": "linux",
                "platform_system": "Linux",
                "platform_machine": self._runtime.machine,
                "implementation_name": "cpython",
                "platform_python_implementation": "CPython",
                "implementation_version": self._python,
                "python_full_version": self._python,
                "python_version": ".".join(self._python.split(".")[:2]),
            }
        )

    def _is_met(self, name: str, need: _Need) -> bool:
        if name in self._wheels:
            return need.versions.contains(self._wheels[name].version, prereleases=True)
        if name not in self._installed or need.extras or need.address:
            return False
        return need.versions.contains(self._installed[name], prereleases=True)

    def _download(self, name: str, need: _Need) -> "_Wheel | str":
        """Return a wheel, or why there is none."""
        folder = Path(tempfile.mkdtemp(dir=self._folder))
        # With -P, a pip.py in the working folder is not run.
        command = [sys.executable, "-P", "-m", "pip", "download", "--quiet", "--no-input"]
        command += ["--disable-pip-version-check", "--no-deps", "--only-binary=:all:"]
        command += ["--dest", str(folder), "--implementation=cp", "--python-version", self._python]
        command += [f"--platform={tag}" for tag in self._runtime.wheel_platforms]
        command += [*self._asked.options, need.address or f"{name}{need.versions}"]
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", check=False
        )
        if done.returncode:
            return done.stderr.strip()[-1000:]
        [path] = folder.glob("*.whl")
        allowed = {
            it for key, all_ in self._asked.hashes.items() if _name(key) == name for it in all_
        }
        if allowed and hashlib.sha256(path.read_bytes()).hexdigest() not in allowed:
            return f"{path.name} has none of the hashes that are listed"
        wheel = _read_wheel(path)
        fits = need.versions.contains(wheel.version, prereleases=True)
        return wheel if fits else f"{path.name} is another version"

    def _describe(self, name: str, need: _Need, why: str) -> str:
        askers = f" (for {', '.join(need.narrowed_by)})" if need.narrowed_by else ""
        return (
            f"{self._file}: pip found no wheel of {name}{need.versions}{askers} for Python "
            f"{self._python} on Linux {self._runtime.machine}. List only what the bot needs to "
            f'play, or ignore the file with exclude = ["{self._file.name}"] in bot.toml.\n{why}'
        )


def _read_wheel(path: Path) -> _Wheel:
    with open_zip(path) as archive:
        [about] = (it for it in zipfile.Path(archive).iterdir() if it.name.endswith(".dist-info"))
        distribution = metadata.PathDistribution(about)
        try:
            requires = [*map(Requirement, distribution.requires or [])]
        except InvalidRequirement as error:
            raise BadBot(f"{path.name} has a requirement that cannot be read: {error}") from None
        return _Wheel(path, distribution.version, requires)


def _name(written: str) -> str:
    return canonicalize_name(written)
