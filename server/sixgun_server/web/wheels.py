"""Packs an installed distribution as a pure-Python wheel, so that entrants get the server's own."""

import base64
import csv
import hashlib
import io
import re
import zipfile
from collections.abc import Iterator
from importlib import metadata
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import find_spec
from pathlib import Path

SDK = "sixgun"
_WHEEL = b"Wheel-Version: 1.0\nGenerator: sixgun\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def file_name(distribution: str) -> str:
    return f"{_stem(metadata.distribution(distribution))}-py3-none-any.whl"


def is_pure(distribution: str) -> bool:
    return "Root-Is-Purelib: false" not in (
        metadata.distribution(distribution).read_text("WHEEL") or ""
    )


def pack(distribution: str) -> bytes:
    """Return the wheel. The same files give the same bytes, on any node.

    Extension modules are left out. Sixgun's compiled build keeps the source of each beside it.
    """
    installed = metadata.distribution(distribution)
    info = f"{_stem(installed)}.dist-info"
    files = {name: path.read_bytes() for name, path in sorted(dict(_files(installed)).items())}
    for name in ("METADATA", "entry_points.txt"):
        files[f"{info}/{name}"] = (installed.read_text(name) or "").encode()
    files[f"{info}/WHEEL"] = _WHEEL
    record = io.StringIO()
    rows = [(name, _digest(data), len(data)) for name, data in files.items()]
    csv.writer(record).writerows([*rows, (f"{info}/RECORD", "", "")])
    files[f"{info}/RECORD"] = record.getvalue().encode()

    wheel = io.BytesIO()
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return wheel.getvalue()


def _files(installed: metadata.Distribution) -> Iterator[tuple[str, Path]]:
    """Yield each file's name in the wheel, and its path. A later one replaces an earlier one."""
    recorded = {
        file.as_posix(): Path(file.locate())
        for file in installed.files or ()
        if _is_source(file.parts) and not file.parts[0].endswith((".dist-info", ".pth"))
        if not file.name.startswith(("__editable__", "_editable_impl_"))
    }
    yield from recorded.items()
    # An editable install records only what its build made. The rest is where it is imported from.
    for package in {entry.module.partition(".")[0] for entry in installed.entry_points}:
        spec = find_spec(package)
        if spec is None or spec.origin is None or Path(spec.origin) in recorded.values():
            continue
        origin = Path(spec.origin)
        top = origin if spec.submodule_search_locations is None else origin.parent
        for path in (top, *top.rglob("*")):
            name = path.relative_to(top.parent)
            if path.is_file() and _is_source(name.parts):
                yield name.as_posix(), path


def _is_source(parts: tuple[str, ...]) -> bool:
    """Leave out scripts above the package, hidden files, and whatever was compiled."""
    is_hidden = any(part.startswith(".") or part == "__pycache__" for part in parts)
    return not is_hidden and not parts[-1].endswith(tuple(EXTENSION_SUFFIXES))


def _stem(installed: metadata.Distribution) -> str:
    return f"{re.sub(r'[-_.]+', '_', installed.name).lower()}-{installed.version}"


def _digest(data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest())
    return f"sha256={digest.decode().rstrip('=')}"
