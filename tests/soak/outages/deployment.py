"""Nodes, their database and nginx, each on a host of its own and configured as the docs say."""

import re
import subprocess
from pathlib import Path

from sixgun_server import testing
from tests.server.postgres import Postgres
from tests.soak.outages.network import Network

_DOCS = Path(__file__).parents[3] / "docs"
_TERMS = {"house_bots": [], "matches_per_hour": 0}
_CERTIFY = (
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=soak "
    "-keyout privkey.pem -out fullchain.pem -addext"
)


class Deployment:
    """The thread that makes it moves to the host `bots`. Its processes end with the soak's."""

    def __init__(self, folder, engine, clock):
        names = ["one", "two"] if engine == "postgresql" else ["one"]
        self.network = Network(["bots", "nginx", "database", *names])
        self._hosts = hosts = self.network.hosts
        hosts["bots"].enter()
        # Short matches start and end during faults, and long ones meet several with one bank.
        self.ladders = {
            "gunslingers": {"game": "gunslingers", "clock": clock},
            "quickdraw": {"game": "quickdraw", "clock": clock},
        }
        self.address, self.ca = f"{hosts['nginx'].address}:443", folder / "fullchain.pem"
        self.nginx = self.postgres = None
        self._folder = folder
        settings = {
            "ladders": {name: _TERMS | ladder for name, ladder in self.ladders.items()},
            "insecure": True,
            "trusted_proxies": [hosts["nginx"].address],
        }
        if engine == "postgresql":
            (folder / "postgres").mkdir()
            self.postgres = Postgres(folder / "postgres", hosts["database"].address)
            self.start_postgres()
            settings["database"] = self.postgres.url("postgres")
        self.nodes = {
            name: testing.Server(
                settings | {"host": hosts[name].address, "data": folder / name},
                folder / f"{name}.log",
            )
            for name in names
        }
        names = f"subjectAltName=IP:{hosts['nginx'].address}"
        subprocess.run([*_CERTIFY.split(), names], cwd=folder, check=True, capture_output=True)
        (folder / "nginx.conf").write_text(self._nginx_config())

    def start_postgres(self):
        with self._hosts["database"].entered():
            self.postgres.start()

    def start_node(self, name):
        with self._hosts[name].entered():
            self.nodes[name].start()

    def start_nginx(self):
        files = ["-e", self._folder / "nginx.log", "-c", self._folder / "nginx.conf"]
        with self._hosts["nginx"].entered():
            self.nginx = subprocess.Popen(["nginx", *files])

    def _nginx_config(self):
        server = _documented("deploy.md").replace("/etc/sixgun", str(self._folder))
        if self.postgres:
            upstreams = _documented("cluster.md")
            for name in self.nodes:
                upstreams = _replace(upstreams, f"{name}.internal", self._hosts[name].address)
            server = _replace(server, "127.0.0.1:7600", "sixgun_grpc")
            server = upstreams + _replace(server, "127.0.0.1:7680", "sixgun_site")
        else:
            server = _replace(server, "127.0.0.1", self._hosts["one"].address)
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        scratch = "".join(f"{kind}_temp_path {self._folder}/{kind};" for kind in kinds)
        main = f"daemon off; master_process off; pid {self._folder}/nginx.pid; events {{}}"
        return f"{main} http {{ access_log off; {scratch} {server} }}"


def _documented(page):
    return re.search(r"```nginx\n(.*?)```", (_DOCS / page).read_text(), re.DOTALL)[1]


def _replace(text, old, new):
    assert old in text, f"the documented configuration no longer has {old}"
    return text.replace(old, new)
