"""Reads the `database` setting: which SQLite file or PostgreSQL server holds the data."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError

from sixgun.errors import MissingExtra
from sixgun_server.errors import CannotStart

SQLITE_FILE = "sixgun.db"

_POSTGRES = ("postgres", "postgresql", "postgresql+psycopg")
_NOT_A_URL = "the database is not a URL such as postgresql://host/name"


@dataclass(frozen=True)
class PostgresServer:
    parameters: dict[str, Any] = field(repr=False)
    """For libpq. They may hold a password."""

    def __str__(self) -> str:
        """The URL, without its password or further parameters."""
        user, host, port, name = (
            str(self.parameters.get(key, "")) for key in ("user", "host", "port", "dbname")
        )
        login = user + (":***" if "password" in self.parameters else "")
        return f"postgresql://{login and login + '@'}{host}{port and ':' + port}/{name}"


Location = Path | PostgresServer


def locate(data: Path, database: str | None) -> Location:
    if database is None:
        return data / SQLITE_FILE
    scheme, _, rest = database.partition("://")
    try:
        if scheme in _POSTGRES:
            return PostgresServer(_parameters(f"postgresql://{rest}"))
        url = make_url(database)
    except (ArgumentError, ValueError):
        raise CannotStart(_NOT_A_URL) from None
    if url.drivername != "sqlite" or not url.database:
        raise CannotStart("the database must be PostgreSQL (postgresql://) or an SQLite file")
    return Path(url.database)


def _parameters(url: str) -> dict[str, Any]:
    try:
        from psycopg import ProgrammingError
        from psycopg.conninfo import conninfo_to_dict
    except ImportError:
        raise MissingExtra("PostgreSQL", "postgres") from None

    with suppress(ProgrammingError):
        parameters: dict[str, Any] = conninfo_to_dict(url)
        if not _misread(url, parameters):
            return parameters
    # Released configurations may hold URLs that only SQLAlchemy reads, such as a password with a
    # bare / or %, `?host=a:5432&host=b:5432`, or a + for a space in `options`.
    parsed = make_url(url).set(drivername="postgresql+psycopg")
    # The rest of such a password would be taken for the host, and so be shown in errors.
    if parsed.password is not None and url.split(":", 2)[2].count("@") > 1:
        raise CannotStart("in the database's URL, write an @ in the password as %40")
    return dict(parsed.get_dialect()().create_connect_args(parsed)[1])


def _misread(url: str, parameters: dict[str, Any]) -> bool:
    """Whether libpq has taken a URL that was not written in its syntax."""
    return bool(
        # A host that starts with @ is an abstract socket.
        "@" in parameters.get("host", "")[1:] + parameters.get("dbname", "")
        or re.search(r"[^\d,]", parameters.get("port", ""))
        or "+" in parameters.get("options", "")
        or re.search(r"[?&]host=[^&:]+:\d+(,|&|$)", url)
    )
