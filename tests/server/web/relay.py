"""A TCP relay on loopback, which stands for the network between a browser and a site."""

import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Relay:
    """New connections go to `server`. While that is None, they are closed at once."""

    def __init__(self, server):
        self.server = server
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self._sockets, self._silent = [], set()

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._sockets.append(self._listener)
        self.cut()
        for each in self._sockets:
            each.close()

    def cut(self):
        self.server = None
        self._shut(self._sockets)

    def go_silent(self):
        """The open connections stay open, and never carry anything again."""
        self.server = None
        self._silent.update(self._sockets)

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                self._sockets.append(near)
                try:
                    port = urlsplit(self.server.http_url).port
                    far = socket.create_connection(("127.0.0.1", port))
                except (AttributeError, OSError):
                    self._shut([near])
                    continue
                self._sockets.append(far)
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, source, sink):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                if source not in self._silent:
                    sink.sendall(data)
        if source not in self._silent:
            self._shut([source, sink])

    def _shut(self, sockets):
        for each in list(sockets):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
