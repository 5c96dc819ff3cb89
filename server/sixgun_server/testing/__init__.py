"""A real server for a test, in a child process, on free loopback ports.

with server() as ladder_server:
    token = ladder_server.add_bot("mine")
    connect(MyBot, server=ladder_server.address, ladder="gunslingers", token=token, matches=3)
"""

from importlib.util import find_spec

from sixgun.errors import MissingExtra

if not all(map(find_spec, ("alembic", "grpc_health", "prometheus_client"))):
    raise MissingExtra("sixgun_server.testing", "server")

from sixgun_server.testing._server import Server, server

__all__ = ["Server", "server"]
