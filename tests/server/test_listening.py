"""The two ports agree with gRPC on which addresses and certificates work."""

import shutil
import subprocess
import sys

import pytest

from sixgun_server.app.tls import server_credentials
from sixgun_server.config import Config, Tls
from sixgun_server.errors import CannotStart
from tests.needs import missing

CONNECT_TO_BOTH_PORTS = """
import socket, sys
from sixgun_server.testing import server

ladders = {"main": {"game": "gunslingers", "house_bots": []}}
with server(host=sys.argv[1], insecure=True, ladders=ladders) as running:
    for address in (running.address, running.http_url):
        for host in ("127.0.0.1", "::1")[: 1 + socket.has_dualstack_ipv6()]:
            socket.create_connection((host, int(address.rpartition(":")[2].strip("/")))).close()
"""


@pytest.mark.parametrize("host", ["0.0.0.0", "::"])
def test_a_wildcard_host_opens_both_ports_to_ipv4_and_ipv6(host):
    if not shutil.which("bwrap"):
        missing("bubblewrap")
    # A network of its own, which has only loopback.
    isolated = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"]
    subprocess.run([*isolated, sys.executable, "-c", CONNECT_TO_BOTH_PORTS, host], check=True)


@pytest.mark.parametrize(
    ("kind", "works"),
    [
        ("rsa:2048", True),
        ("ec -pkeyopt ec_paramgen_curve:P-256", True),
        ("ec -pkeyopt ec_paramgen_curve:P-384", True),
        ("ec -pkeyopt ec_paramgen_curve:P-521", False),
        ("ed25519", False),
        ("ed448", False),
    ],
)
def test_a_key_that_grpc_cannot_use_is_refused(tmp_path, kind, works):
    if not shutil.which("openssl"):
        missing("openssl")
    make = f"openssl req -x509 -newkey {kind} -nodes -keyout key -out pem -subj /CN=ladder.example"
    subprocess.run(make.split(), cwd=tmp_path, check=True, capture_output=True)
    config = Config(tls=Tls(certificate=tmp_path / "pem", key=tmp_path / "key"))
    if works:
        assert server_credentials(config)
    else:
        with pytest.raises(CannotStart, match="gRPC cannot use the kind of key"):
            server_credentials(config)
