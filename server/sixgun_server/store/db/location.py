"""Reads the `database` setting: which SQLite file or PostgreSQL server holds the data."""

import re
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import unquote

from sixgun.errors import MissingExtra
from sixgun_server.errors import CannotStart

SQLITE_FILE = "sixgun.db"

_POSTGRES = ("postgres", "postgresql", "postgresql+psycopg")
# Stored configurations hold URLs in libpq's syntax and in SQLAlchemy's, and neither library reads
# the other's: only libpq takes `a:5432,b:5432`, and only SQLAlchemy a bare / or % in a password.
_URL = re.compile(
    r"""(?P<scheme>[\w+]+)://
    (?: (?![^/@]*:[\d,]*/[^@?]*\?)  # An @ in the query, after host:port/name, ends no password.
        (?P<user>[^:/@]*) (?::(?P<password>[^@]*))? @ )?
    (?P<hosts>[^/?]*) (?:/(?P<dbname>[^?]*))? (?:\?(?P<query>.*))?""",
    re.VERBOSE,
)
_HOST = re.compile(r"(?:\[(?P<ipv6>[^]]+)]|(?P<name>[^:]*))(?::(?P<port>\d*))?")
_NOT_A_URL = "the database is not a URL such as postgresql://host/name"


@dataclass(frozen=True)
class PostgresServer:
    parameters: dict[str, str] = field(repr=False)
    """For libpq. They may hold a password."""

    def __str__(self) -> str:
        """The URL, without its password or further parameters."""
        user, host, port, name = (
            self.parameters.get(key, "") for key in ("user", "host", "port", "dbname")
        )
        login = user + (":***" if "password" in self.parameters else "")
        return f"postgresql://{login and login + '@'}{host}{port and ':' + port}/{name}"


Location = Path | PostgresServer


def locate(data: Path, database: str | None) -> Location:
    if database is None:
        return data / SQLITE_FILE
    url = _URL.fullmatch(database)
    if url is None:
        raise CannotStart(_NOT_A_URL)
    if url["scheme"] == "sqlite" and url["dbname"]:
        return Path(unquote(url["dbname"]))
    if url["scheme"] not in _POSTGRES:
        raise CannotStart("the database must be PostgreSQL (postgresql://) or an SQLite file")
    if find_spec("psycopg") is None:
        raise MissingExtra("PostgreSQL", "postgres")
    return PostgresServer(_parameters(url))


def _parameters(url: re.Match[str]) -> dict[str, str]:
    # The rest of such a password would be taken for the host or the name, and shown in errors.
    if url["password"] is not None and "@" in url["hosts"] + (url["dbname"] or ""):
        raise CannotStart("in the database's URL, write an @ in the password as %40")
    found = {key: unquote(url[key]) for key in ("user", "password", "dbname") if url[key]}
    hosts = [_HOST.fullmatch(host) for host in url["hosts"].split(",")]
    query = [pair.partition("=")[::2] for pair in (url["query"] or "").split("&") if pair]
    listed = [host for key, value in query if key == "host" for host in unquote(value).split(",")]
    if listed and all(matches := [_HOST.fullmatch(host) for host in listed]):
        found |= _addresses(hosts) | _addresses(matches)
        query = [(key, value) for key, value in query if key != "host"]
    else:
        found |= _addresses(hosts)
    for key, value in query:
        found[key] = unquote(value.replace("+", " ") if key == "options" else value)
    if found.pop("ssl", "") == "true":
        found["sslmode"] = "require"
    return found


def _addresses(hosts: list[re.Match[str] | None]) -> dict[str, str]:
    """Return libpq's `host` and `port`, which are lists of the same length."""
    names, ports = [], []
    for host in hosts:
        if host is None:
            raise CannotStart(_NOT_A_URL)
        names.append(unquote(host["ipv6"] or host["name"]))
        ports.append(host["port"] or "")
    return {key: ",".join(each) for key, each in (("host", names), ("port", ports)) if any(each)}
