"""Real servers on loopback."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

PATIENCE_S = 120
SERVER = [sys.executable, "-m", "sixgun_server"]


def eventually(find):
    deadline = time.monotonic() + PATIENCE_S
    while not (found := find()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.2)
    return found


def get(address, path):
    try:
        with build_opener(ProxyHandler({})).open(f"http://{address}{path}") as answer:
            return answer.status, answer.read().decode()
    except HTTPError as error:
        return error.code, error.read().decode()


@contextmanager
def running(command, log, announcement, env=None):
    """Gives the address that the program says it listens on."""

    def announced():
        assert process.poll() is None, log.read_text()
        return re.search(rf'{announcement}(127\.0\.0\.1:[1-9]\d*)[\s"]', log.read_text())

    with (
        log.open("w") as out,
        subprocess.Popen(command, stdout=out, stderr=out, env=env) as process,
    ):
        try:
            yield eventually(announced)[1]
        finally:
            process.terminate()


def serving(data, **variables):
    """`serve` with the test's environment, moved to free loopback ports. Gives the site."""
    here = {
        "SIXGUN_DATA": str(data),
        "SIXGUN_HOST": "127.0.0.1",
        "SIXGUN_PORT": "0",
        "SIXGUN_HTTP_PORT": "0",
        "SIXGUN_CLUSTER__ADDRESS": "127.0.0.1",
        "SIXGUN_CLUSTER__PORT": "0",
    }
    log = data.with_suffix(".log")
    return running([*SERVER, "serve"], log, "http://", os.environ | here | variables)
