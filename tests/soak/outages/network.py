"""Hosts in network namespaces, on a bridge that is joined to nothing else.

The namespaces have no names, so the kernel removes them when their last process ends.
"""

import ctypes
import os
import subprocess
from contextlib import contextmanager

_CLONE_NEWNET = 0x40000000
_OWN_NAMESPACE = "/proc/thread-self/ns/net"
_NOBODYS_MAC = "02:00:00:00:00:ff"


class Host:
    def __init__(self, name, number):
        self.name = name
        self.address = f"10.77.0.{number}"
        self.mac = f"02:00:00:00:00:{number:02x}"
        with _coming_back():
            _call("unshare", _CLONE_NEWNET)
            self._namespace = os.open(_OWN_NAMESPACE, os.O_RDONLY)
        self.path = f"/proc/{os.getpid()}/fd/{self._namespace}"

    def enter(self):
        """Move this thread here, with the threads and processes that it starts from now on."""
        _call("setns", self._namespace, _CLONE_NEWNET)

    @contextmanager
    def entered(self):
        with _coming_back():
            self.enter()
            yield

    def ip(self, *commands):
        with self.entered():
            subprocess.run(["ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)


class Network:
    def __init__(self, names):
        self.hosts = {name: Host(name, number) for number, name in enumerate(names, 1)}
        self._cuts = []
        switch = Host("switch", 0)
        switch.ip("link add name bridge0 type bridge", "link set dev bridge0 up")
        for host in self.hosts.values():
            peer = f"peer name eth0 address {host.mac} netns {host.path}"
            switch.ip(
                f"link add name to-{host.name} type veth {peer}",
                f"link set dev to-{host.name} master bridge0 up",
            )
            host.ip(
                f"address add {host.address}/24 dev eth0",
                "link set dev eth0 up",
                "link set dev lo up",
            )
            self._set_neighbours(host)

    @contextmanager
    def partitioned(self, name, others):
        """Packets between that host and the others vanish, and neither side gets an error."""
        cut = [{name, other} for other in others]
        self._cuts += cut
        try:
            for each in (name, *others):
                self._set_neighbours(self.hosts[each])
            yield
        finally:
            for pair in cut:
                self._cuts.remove(pair)
            for each in (name, *others):
                self._set_neighbours(self.hosts[each])

    def _set_neighbours(self, host):
        macs = {
            other.address: _NOBODYS_MAC if {host.name, other.name} in self._cuts else other.mac
            for other in self.hosts.values()
            if other is not host
        }
        host.ip(*(f"neighbour replace {ip} lladdr {mac} dev eth0" for ip, mac in macs.items()))


@contextmanager
def _coming_back():
    before = os.open(_OWN_NAMESPACE, os.O_RDONLY)
    try:
        yield
    finally:
        _call("setns", before, _CLONE_NEWNET)
        os.close(before)


def _call(function, *args):
    """`os` has neither function before Python 3.12."""
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*args):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), function)
