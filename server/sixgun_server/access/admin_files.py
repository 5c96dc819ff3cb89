"""The files in a node's data folder that let `sixgun-server admin` work with no setup."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sixgun.support.files import whole_file
from sixgun_server.errors import CannotStart

TOKEN = "admin-token"
ADDRESS = "admin-address"


def read(data: Path, name: str) -> str:
    """Return the file's text, or an empty string if there is no such file."""
    try:
        return (data / name).read_text(encoding="utf-8-sig", errors="replace").strip()
    except FileNotFoundError:
        return ""


def write(data: Path, name: str, text: str) -> None:
    try:
        data.mkdir(mode=0o700, parents=True, exist_ok=True)
        with whole_file(data / name, private=True) as file:
            file.write(f"{text}\n".encode())
    except OSError as error:
        raise CannotStart(f"cannot write {data / name}: {error.strerror}") from None


@contextmanager
def announced(data: Path, local_port: int) -> Iterator[None]:
    """Keep the node's plain loopback address in a file while this is held."""
    write(data, ADDRESS, f"127.0.0.1:{local_port}")
    try:
        yield
    finally:
        (data / ADDRESS).unlink(missing_ok=True)
