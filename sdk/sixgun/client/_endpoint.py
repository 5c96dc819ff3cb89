"""Works out which server to connect to, how, and with what token."""

import os
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path

import grpc

from sixgun.client._address import DEFAULT_SERVER, Address, parse_address, parse_addresses
from sixgun.client._logins import Login, saved_login, saved_logins
from sixgun.errors import BadSetup

Metadata = tuple[tuple[str, str], ...]
CaFile = str | PathLike[str] | None

_OPTIONS = (
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.ping_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
    # Despite its name, this is how long one attempt to connect may take.
    ("grpc.min_reconnect_backoff_ms", 8_000),
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 2_000),
    ("grpc.max_receive_message_length", 64 << 20),
    # Otherwise channels share a socket, and a new one inherits an old one's backoff.
    ("grpc.use_local_subchannel_pool", 1),
)


@dataclass(frozen=True, slots=True)
class Endpoint:
    """One server, or one cluster, and what is needed to trust it."""

    addresses: tuple[Address, ...]
    """The ways to reach it, in the order given."""
    ca: str = field(default="", repr=False)
    """PEM text. Empty means the public authorities."""
    login: Login | None = None
    """What is saved for this server."""

    def __str__(self) -> str:
        return ",".join(map(str, self.addresses))

    def channel(self, address: Address) -> grpc.Channel:
        if address.uses_tls:
            return grpc.secure_channel(_uri(address), self._credentials(), _options(address))
        return grpc.insecure_channel(_uri(address), _options(address))

    def aio_channel(self, address: Address) -> grpc.aio.Channel:
        if address.uses_tls:
            return grpc.aio.secure_channel(_uri(address), self._credentials(), _options(address))
        return grpc.aio.insecure_channel(_uri(address), _options(address))

    def _credentials(self) -> grpc.ChannelCredentials:
        return grpc.ssl_channel_credentials(self.ca.encode() or None)


def _uri(address: Address) -> str:
    # Without a scheme, gRPC would take a host named `unix` or `dns` for one.
    return f"dns:///{address.target}"


def _options(address: Address) -> list[tuple[str, int]]:
    return [*_OPTIONS, ("grpc.enable_http_proxy", int(not address.is_loopback))]


def find_endpoint(server: str | None = None, ca: CaFile = None) -> Endpoint:
    """Choose the server: an argument beats the environment, which beats the saved login."""
    server = server or os.environ.get("SIXGUN_SERVER")
    server = server or next((login.server for login in saved_logins()), DEFAULT_SERVER)
    ca = ca or os.environ.get("SIXGUN_CA")
    addresses, logins = [], []
    for address in parse_addresses(server):
        login = saved_login(str(address))
        if not address.scheme and ca and address.is_loopback:
            address = replace(address, scheme="tls")
        elif not address.scheme and login and not ca:
            address = parse_address(login.server)
        addresses.append(address)
        logins.append(login)
    login = next(filter(None, logins), None)
    return Endpoint(
        tuple(addresses), _read_ca(Path(ca)) if ca else login.ca if login else "", login
    )


def _read_ca(path: Path) -> str:
    try:
        text = path.expanduser().read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise BadSetup(f"cannot read the CA file {path}: {error.strerror}") from None
    if "-----BEGIN CERTIFICATE-----" not in text:
        raise BadSetup(f"the CA file {path} holds no PEM certificate")
    return text


def given_token(token: str | None) -> str | None:
    """Return the argument, or else the environment's token. None leaves it to the saved login."""
    return token if token is not None else os.environ.get("SIXGUN_TOKEN") or None


def saved_bot_token(endpoint: Endpoint, name: str | None = None) -> str:
    """Return the saved token of the named bot, or of the login's only bot."""
    bots = endpoint.login.bots if endpoint.login else {}
    if name in bots:
        return bots[name]
    if name is None and len(bots) == 1:
        return next(iter(bots.values()))
    if not bots:
        raise BadSetup(
            f"no bot's token is saved for {endpoint}: set SIXGUN_TOKEN, or see "
            "`sixgun register` and `sixgun login`"
        )
    which = "several bots are" if name is None else f"no bot {name!r} is"
    raise BadSetup(f"{which} saved for {endpoint}: choose with --as from {', '.join(bots)}")


def bearer(token: str) -> Metadata:
    """Return the call metadata that carries a token."""
    token = token.strip()
    if not (token.isascii() and token.isprintable() and len(token) <= 1000):
        raise BadSetup("the token is not one that a server gave out: copy it again")
    return (("authorization", f"Bearer {token}"),) if token else ()
