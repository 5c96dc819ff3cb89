"""A server's address as people write it."""

import ipaddress
import re
from dataclasses import dataclass

from sixgun.errors import BadSetup

DEFAULT_SERVER = "127.0.0.1:7600"
_DEFAULT_PORT = 7600
_ADDRESS = re.compile(
    r"(?:(?P<scheme>tls|plain)://)?"
    r"(?:(?P<name>[\w.-]+)|\[(?P<ipv6>[0-9a-f:.]+)\])"
    r"(?::(?P<port>\d{1,5}))?/?",
    re.ASCII,
)


@dataclass(frozen=True, slots=True)
class Address:
    host: str
    port: int
    scheme: str = ""
    """`tls` or `plain` if it was written out."""

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    @property
    def uses_tls(self) -> bool:
        return self.scheme == "tls" if self.scheme else not self.is_loopback

    @property
    def target(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def __str__(self) -> str:
        return f"{self.scheme}://{self.target}" if self.scheme else self.target


def parse_address(text: str) -> Address:
    found = _ADDRESS.fullmatch(text.strip().lower())
    port = int(found["port"] or _DEFAULT_PORT) if found else 0
    if not found or not 0 < port < 1 << 16:
        raise BadSetup(
            f"a server's address is HOST or HOST:PORT, perhaps after tls:// or plain://, "
            f"not {text!r}"
        )
    return Address(found["name"] or found["ipv6"], port, found["scheme"] or "")


def parse_addresses(text: str) -> list[Address]:
    """Parse one or more addresses of the same server, between commas."""
    parts = [part for part in text.split(",") if part.strip()] or [text]
    return list(dict.fromkeys(map(parse_address, parts)))
