"""Reads a bot's requirements.txt. It lets through nothing that would make pip run a bot's code."""

import json
import re
from collections.abc import Container
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from pip._vendor.packaging.requirements import InvalidRequirement, Requirement

from sixgun.errors import BadBot
from sixgun.runtime.files import absolute

_ADDRESS_OPTIONS = ("-i", "--index-url", "--extra-index-url", "--trusted-host")
_FLAGS = ("--no-index", "--pre")
_IMPLIED = ("--only-binary", "--prefer-binary", "--require-hashes")
_HASH = re.compile(r"\s--hash[= ]sha256:(\w+)")
_SIXGUN = re.compile(r"(?i)^sixgun(?![\w.-])|#egg=sixgun(?![\w.-])|(^|/)sixgun-[^/]*\.whl$")
_MAX_DEPTH = 10


@dataclass
class RequirementsFile:
    packed: Container[Path]
    """The files that it may include. Each line of another would be sent to an index as a name."""
    trusted: bool
    """Whether it may send pip to an address, or to a file that is not the bot's."""
    requirements: list[Requirement] = field(default_factory=list)
    constraints: list[Requirement] = field(default_factory=list)
    """These limit a package's versions, if something else needs it."""
    options: list[str] = field(default_factory=list)
    """For pip: where to look."""
    hashes: dict[str, set[str]] = field(default_factory=dict)
    """The SHA-256 digests that are allowed, for each name as it is written."""


def read_requirements(
    path: Path, packed: Container[Path], trusted: bool = True
) -> RequirementsFile:
    found = RequirementsFile(packed, trusted)
    _read(path, found, found.requirements, 0)
    return found


def wheel_address(requirement: Requirement, folder: Path, found: RequirementsFile) -> str:
    """Return where a requirement's own wheel is. Raises ValueError if it needs a build."""
    assert requirement.url
    url = urlsplit(requirement.url)
    if url.path.endswith(".whl"):
        if url.scheme in ("http", "https"):
            _require_trust(found)
            return requirement.url
        if url.scheme == "file" and (path := folder / url2pathname(url.path)).is_file():
            if absolute(path) not in found.packed:
                _require_trust(found)
            return str(path)
    raise ValueError(f"it is not a wheel that is there: write {requirement.name}==VERSION")


def _require_trust(found: RequirementsFile) -> None:
    if not found.trusted:
        raise ValueError("pip would go there from outside the sandbox: add --trust to allow it")


def _holds_only_its_wheels(folder: Path, found: RequirementsFile) -> bool:
    """pip follows the links of any page that it finds in such a folder."""
    return folder.is_dir() and all(
        file.suffix == ".whl" and absolute(file) in found.packed for file in folder.iterdir()
    )


def _read(path: Path, found: RequirementsFile, into: list[Requirement], depth: int) -> None:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise BadBot(f"{path}: {error.strerror}") from None
    # In PowerShell, `pip freeze >` writes UTF-16.
    text, line = data.decode(json.detect_encoding(data), errors="replace"), ""
    for number, part in enumerate([*text.splitlines(), ""], 1):
        line += re.sub(r"(^|\s)#.*", "", part).rstrip()
        if line.endswith("\\"):
            line = line[:-1]
            continue
        try:
            _add(line.strip(), path, found, into, depth)
        except ValueError as error:
            raise BadBot(f"{path}, line {number}, {line.strip()[:200]!r}: {error}") from None
        line = ""


def _add(
    line: str, path: Path, found: RequirementsFile, into: list[Requirement], depth: int
) -> None:
    option, value = re.fullmatch(r"(--[\w-]+|-\w|)[=\s]*(.*)", line).groups()  # type: ignore[union-attr]
    value = value.strip("\"'") if option else value
    if not line or option in _IMPLIED or (option in ("", "-e") and _SIXGUN.search(value)):
        return
    if option in ("-r", "--requirement", "-c", "--constraint"):
        if depth >= _MAX_DEPTH or (other := absolute(path.parent / value)) not in found.packed:
            raise ValueError("that is not one of the bot's files, or it includes itself")
        is_constraint = option in ("-c", "--constraint")
        _read(other, found, found.constraints if is_constraint else into, depth + 1)
    elif option in ("-f", "--find-links"):
        if "://" in value or not _holds_only_its_wheels(path.parent / value, found):
            _require_trust(found)
        found.options += ["--find-links", value if "://" in value else str(path.parent / value)]
    elif option in _ADDRESS_OPTIONS:
        _require_trust(found)
        found.options += [option, value]
    elif option in _FLAGS:
        found.options.append(option)
    elif option:
        raise ValueError(f"{option} cannot be used, since only wheels are installed")
    else:
        into.append(requirement := _requirement(_HASH.sub("", line).strip(), path.parent, found))
        found.hashes.setdefault(requirement.name, set()).update(_HASH.findall(line))


def _requirement(text: str, folder: Path, found: RequirementsFile) -> Requirement:
    if text.endswith(".whl") and " @" not in text:
        address = text if "://" in text else (folder / text).absolute().as_uri()
        text = f"{address.rpartition('/')[2].partition('-')[0]} @ {address}"
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        raise ValueError("write a package's name, as in scipy or scipy==1.14.1") from None
    if requirement.url:
        wheel_address(requirement, folder, found)
    return requirement
