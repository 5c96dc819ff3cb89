"""`sixgun-server serve` from either install, driven only from outside."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import grpc

from sixgun.v1 import admin_service_pb2 as admin_pb
from sixgun.v1.admin_service_pb2_grpc import AdminServiceStub

PATIENCE_S = 120
GAMES = ("gunslingers", "outlaws", "quickdraw")

_CONFIG = """
[site]
take_a_seat = true
[limits]
site_requests_per_second = 1000
[ladders]
gunslingers = {game = "gunslingers", house_bots = [], clock = "600+600", options.rounds = 3}
outlaws = {game = "outlaws", house_bots = [], clock = "600+600", options.max_rounds = 5}
quickdraw = {game = "quickdraw", house_bots = [], clock = "600+600"}
house = {game = "gunslingers", house_bots = ["random"], clock = "600+600"}
"""


def until(condition):
    """Wait for a true value, and return it."""
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.1)
    return value


@dataclass
class Server:
    address: str
    site: str
    data: Path

    @property
    def admin_token(self):
        return (self.data / "admin-token").read_text().strip()

    def get(self, path, token=None):
        """The content type and the body. Raises HTTPError for a failure."""
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        request = Request(f"http://{self.site}{path}", headers=headers)
        with build_opener(ProxyHandler({})).open(request, timeout=PATIENCE_S) as response:
            return response.headers.get_content_type(), response.read()

    def json(self, path):
        return json.loads(self.get(path)[1])

    def admin(self, method, **fields):
        with grpc.insecure_channel(self.address, [("grpc.enable_http_proxy", 0)]) as channel:
            request = getattr(admin_pb, f"{method}Request")(**fields)
            metadata = [("authorization", f"Bearer {self.admin_token}")]
            return getattr(AdminServiceStub(channel), method)(request, metadata=metadata)


@contextmanager
def serving(install, folder, database=None, program="sixgun-server", config=_CONFIG):
    """Run a server whose data is in `folder`/data, and stop it with SIGTERM."""
    file, log = folder / "sixgun.toml", folder / "server.log"
    file.write_text(config)
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        port, http_port = a.getsockname()[1], b.getsockname()[1]
    flags = ["--port", port, "--http-port", http_port, *database_flag(database)]
    command = install.command(program, "serve", "--config", file, "--data", "data", *flags)
    server = Server(f"127.0.0.1:{port}", f"127.0.0.1:{http_port}", folder / "data")

    def ready():
        assert process.poll() is None, log.read_text()
        with suppress(OSError):
            return server.get("/readyz")

    with log.open("w") as errors, subprocess.Popen(command, stderr=errors, cwd=folder) as process:
        try:
            until(ready)
            yield server
        finally:
            process.terminate()


def database_flag(database):
    return ["--database", database] if database else []
