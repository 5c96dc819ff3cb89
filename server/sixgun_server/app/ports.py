"""Listening on a port, or saying why not."""

import ipaddress
import os
import socket

from sixgun_server.config import Config
from sixgun_server.errors import CannotStart

_EVERYWHERE = ("0.0.0.0", "::")


def host_and_port(host: str, port: int) -> str:
    return f"[{host.strip('[]')}]:{port}" if ":" in host else f"{host}:{port}"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def node_hosts(config: Config) -> tuple[str, str]:
    """Where this node listens for other nodes, and where they are to dial it."""
    dialled = config.cluster.address or config.host
    if dialled.strip("[]") in _EVERYWHERE:
        raise CannotStart(
            f"cluster.address: other nodes cannot dial {dialled}: set it to this machine's own "
            "name or IP address, or to 127.0.0.1 if all the nodes run here"
        )
    everywhere = config.host.strip("[]") in _EVERYWHERE and not is_loopback(dialled)
    return config.host if everywhere else dialled, dialled


def listen(host: str, port: int, purpose: str) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host.strip("[]"), port), family=family, backlog=1024)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise CannotStart(
            f"cannot listen for {purpose} on {host_and_port(host, port)}: {cause}"
        ) from None
