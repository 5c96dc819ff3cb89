"""`sixgun-server`, which also writes each route that it gives Starlette to ./routes.txt."""

from importlib.metadata import entry_points
from pathlib import Path

from starlette.routing import Route, WebSocketRoute


def record(kind, method):
    original = kind.__init__

    def init(self, path, *args, **kwargs):
        with Path("routes.txt").open("a") as file:
            print(method, path, file=file)
        original(self, path, *args, **kwargs)

    kind.__init__ = init


if __name__ == "__main__":
    record(Route, "GET")
    record(WebSocketRoute, "SOCKET")
    entry_points(group="console_scripts")["sixgun-server"].load()()
