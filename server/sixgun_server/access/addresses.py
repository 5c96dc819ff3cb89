"""Finds the address by which a caller without a token is counted."""

from collections.abc import Iterable, Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import Any
from urllib.parse import unquote


def address_of(peer: str) -> str:
    """Normalise a gRPC peer or a bare IP address. An IPv6 subscriber holds a whole /64."""
    address = _parse(peer)
    if isinstance(address, IPv6Address):
        return str(ip_network((address, 64), strict=False))
    return str(address or peer)


def client_address(
    peer: str, metadata: Iterable[Any] | None, proxies: Sequence[IPv4Network | IPv6Network]
) -> str:
    """Return a gRPC caller's address, reading x-forwarded-for as far as trusted proxies wrote it.

    Each proxy appends the address that called it, so the client is the last that is no proxy.
    """
    if proxies:
        sent = ",".join(str(value) for key, value in metadata or () if key == "x-forwarded-for")
        for hop in reversed(sent.split(",")):
            nearer = _parse(peer)
            if not (nearer and any(nearer in proxy for proxy in proxies) and _parse(hop.strip())):
                break
            peer = hop.strip()
    return address_of(peer)


def _parse(peer: str) -> IPv4Address | IPv6Address | None:
    if peer.startswith(("ipv4:", "ipv6:")):
        peer = unquote(peer[5:]).rpartition(":")[0].strip("[]")
    try:
        address = ip_address(peer.partition("%")[0])
    except ValueError:
        return None
    return address.ipv4_mapped or address if isinstance(address, IPv6Address) else address
