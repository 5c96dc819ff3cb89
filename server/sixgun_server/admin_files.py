"""What a node leaves in its data folder so that `sixgun-server admin` needs no setup there."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from sixgun_server.errors import CannotStart

TOKEN = "admin-token"
ADDRESS = "admin-address"


def read(data: Path, name: str) -> str:
    """Empty if there is no such file."""
    try:
        return (data / name).read_text(encoding="utf-8-sig", errors="replace").strip()
    except FileNotFoundError:
        return ""


def write(data: Path, name: str, text: str) -> None:
    try:
        data.mkdir(mode=0o700, parents=True, exist_ok=True)
        with private_file(data / name) as file:
            file.write(f"{text}\n".encode())
    except OSError as error:
        raise CannotStart(f"cannot write {data / name}: {error.strerror}") from None


@contextmanager
def announced(data: Path, local_port: int) -> Iterator[None]:
    """Hold this while the node listens: its plain loopback port needs no certificate's name."""
    write(data, ADDRESS, f"127.0.0.1:{local_port}")
    try:
        yield
    finally:
        (data / ADDRESS).unlink(missing_ok=True)


@contextmanager
def private_file(path: Path) -> Iterator[IO[bytes]]:
    """A file that only its owner can read, and that appears whole or not at all."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    os.close(descriptor)
    try:
        with Path(draft).open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
