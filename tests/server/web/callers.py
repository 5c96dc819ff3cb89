"""The site's callers, without a browser."""

import http.client
import json
import secrets
import time
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

PATIENCE_S = 90
UNPACED = {"site_requests_per_second": 10_000, "calls_per_second": 10_000}


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    @property
    def json(self):
        return json.loads(self.body)


def get(server, path, method="GET", **headers):
    connection = http.client.HTTPConnection(urlsplit(server.http_url).netloc, timeout=PATIENCE_S)
    try:
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request(method, path, headers=named)
        response = connection.getresponse()
        return Answer(response.status, response.headers, response.read())
    finally:
        connection.close()


def eventually(look):
    deadline = time.monotonic() + PATIENCE_S
    while not (found := look()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def result_of(server, match_id):
    return eventually(lambda: get(server, f"/api/matches/{match_id}").json["match"].get("result"))


class Socket:
    def __init__(self, server, path, **options):
        address = server.http_url.replace("http", "ws", 1) + path
        dialling = connect(address, proxy=None, open_timeout=PATIENCE_S, max_queue=None, **options)
        self.socket = dialling.__enter__()
        self.heard = []

    def send(self, **message):
        self.socket.send(json.dumps(message))

    def next(self):
        self.heard.append(json.loads(self.socket.recv(PATIENCE_S)))
        return self.heard[-1]

    def skip_to(self, *kinds):
        while not self.next().keys() & kinds:
            pass
        return self.heard[-1]

    def close(self):
        self.socket.close()


class Visitor(Socket):
    """Waits for the house bots if the server has just started. `first` is what it then hears."""

    def __init__(self, server, ladder, key=None, **greeting):
        self.key = key or secrets.token_hex(16)

        def greet():
            Socket.__init__(self, server, f"/sockets/play/{ladder}")
            with suppress(ConnectionClosed):  # It may be refused before it has spoken.
                self.send(key=self.key, **greeting)
            if self.next().get("retry"):
                self.close()
                return None
            return self.heard[0]

        self.first = eventually(greet)
        table = self.first.get("match", {})
        self.match_id, self.seat = table.get("match_id"), table.get("seat")

    def move(self, turn):
        self.send(turn_id=turn["turn_id"], move=turn["default"])

    def resign(self):
        self.send(resign=True)
        ending = self.skip_to("over")
        self.close()
        return ending
