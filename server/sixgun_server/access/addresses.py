"""The address by which a caller without a token is counted."""

import ipaddress
from urllib.parse import unquote


def address_of(peer: str) -> str:
    """From gRPC's name for a peer, or a bare IP address. An IPv6 subscriber holds a whole /64."""
    if peer.startswith(("ipv4:", "ipv6:")):
        peer = unquote(peer[5:]).rpartition(":")[0].strip("[]")
    try:
        address = ipaddress.IPv6Address(peer.partition("%")[0])
    except ValueError:
        return peer
    return str(address.ipv4_mapped or ipaddress.ip_network((address, 64), strict=False))
