"""Counting what each caller does against a rate."""

import ipaddress
import time
from collections.abc import Callable
from urllib.parse import unquote

_REMEMBERED = 50_000


class Pace:
    """Lets each key do `burst` things at once, and then one every `1 / per_second` seconds."""

    def __init__(
        self, per_second: float, burst: int, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._gap = 1 / per_second
        self._slack = (burst - 1) * self._gap
        self._clock = clock
        # When each key will have its whole burst back, the longest unused key first.
        self._rested: dict[str, float] = {}

    def wait_s(self, key: str) -> float:
        """How long until the key may do one more."""
        return max(0.0, self._rested.get(key, float("-inf")) - self._slack - self._clock() - 1e-6)

    def spend(self, key: str, at_least_s: float = 0) -> None:
        now = self._clock()
        self._rested[key] = max(now, self._rested.pop(key, now)) + max(self._gap, at_least_s)
        if len(self._rested) > _REMEMBERED:
            del self._rested[next(iter(self._rested))]


def address_of(peer: str) -> str:
    """From gRPC's name for a peer, or a bare IP address. An IPv6 subscriber holds a whole /64."""
    if peer.startswith(("ipv4:", "ipv6:")):
        peer = unquote(peer[5:]).rpartition(":")[0].strip("[]")
    try:
        address = ipaddress.IPv6Address(peer.partition("%")[0])
    except ValueError:
        return peer
    return str(address.ipv4_mapped or ipaddress.ip_network((address, 64), strict=False))
