"""Saved logins: one JSON file that only its user can read."""

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path

import typer

from sixgun.client._address import parse_address
from sixgun.errors import BadSetup
from sixgun.support.files import whole_file


@dataclass(slots=True)
class Login:
    server: str
    """The address, with its tls:// or plain:// if it needs one."""
    owner: str = ""
    token: str = field(default="", repr=False)
    """The owner's token."""
    bots: dict[str, str] = field(default_factory=dict, repr=False)
    """Each bot's token, by name."""
    ca: str = field(default="", repr=False)
    """The PEM text of the server's private CA."""


def logins_file() -> Path:
    named = os.environ.get("SIXGUN_LOGINS")
    return Path(named).expanduser() if named else Path(typer.get_app_dir("sixgun"), "logins.json")


def saved_logins() -> list[Login]:
    """Return the saved logins. The one saved last comes first, and is the default."""
    path = logins_file()
    try:
        entries = json.loads(path.read_text(encoding="utf-8-sig"))["logins"]
        return [
            Login(
                server=str(parse_address(entry["server"])),
                owner=str(entry.get("owner", "")),
                token=str(entry.get("token", "")),
                bots={bot: str(token) for bot, token in entry.get("bots", {}).items()},
                ca=str(entry.get("ca", "")),
            )
            for entry in entries
        ]
    except FileNotFoundError:
        return []
    except (ValueError, TypeError, KeyError, AttributeError):
        raise BadSetup(f"{path} is not a file of saved logins: fix it or move it away") from None


def saved_login(server: str) -> Login | None:
    return next((login for login in saved_logins() if _same(login.server, server)), None)


def save_login(login: Login) -> None:
    """Replace what is saved for its server, and make that the default server."""
    _write([login, *_others(login.server)])


def forget_login(server: str) -> None:
    _write(_others(server))


def _same(one: str, other: str) -> bool:
    return parse_address(one).target == parse_address(other).target


def _others(server: str) -> list[Login]:
    return [login for login in saved_logins() if not _same(login.server, server)]


def _write(logins: list[Login]) -> None:
    path = logins_file().resolve()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    text = json.dumps({"logins": [asdict(login) for login in logins]}, indent=2)
    with whole_file(path, private=True) as file:
        file.write(f"{text}\n".encode())
