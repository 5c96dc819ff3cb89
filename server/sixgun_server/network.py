"""Formats network addresses, and listens on a port."""

import ipaddress
import os
import socket

from sixgun_server.errors import CannotStart


def host_and_port(host: str, port: int) -> str:
    return f"[{host.strip('[]')}]:{port}" if ":" in host else f"{host}:{port}"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def listen(host: str, port: int, purpose: str) -> socket.socket:
    """Listen where gRPC would: for it, "0.0.0.0" and "::" both mean IPv4 and IPv6."""
    bound, both = host.strip("[]"), False
    if bound in ("0.0.0.0", "::"):
        both = socket.has_dualstack_ipv6()
        bound = "::" if both else "0.0.0.0"
    family = socket.AF_INET6 if ":" in bound else socket.AF_INET
    try:
        return socket.create_server((bound, port), family=family, backlog=1024, dualstack_ipv6=both)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise CannotStart(
            f"cannot listen for {purpose} on {host_and_port(host, port)}: {cause}"
        ) from None
