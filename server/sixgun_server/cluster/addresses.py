"""The addresses at which a node is reached by the other nodes."""

from sixgun_server.config import Config
from sixgun_server.errors import CannotStart
from sixgun_server.network import is_loopback

_EVERYWHERE = ("0.0.0.0", "::")


def node_hosts(config: Config) -> tuple[str, str]:
    """Where this node listens for other nodes, and where they are to connect to it."""
    advertised = config.cluster.address or config.host
    if advertised.strip("[]") in _EVERYWHERE:
        raise CannotStart(
            f"cluster.address: other nodes cannot connect to {advertised}: set it to this "
            "machine's own name or IP address, or to 127.0.0.1 if all the nodes run here"
        )
    everywhere = config.host.strip("[]") in _EVERYWHERE and not is_loopback(advertised)
    return config.host if everywhere else advertised, advertised
