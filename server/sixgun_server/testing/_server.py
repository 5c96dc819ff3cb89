"""The test's side of the child process."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sixgun.client import AdminClient, ServerError
from sixgun.errors import SixgunError
from sixgun.v1 import errors_pb2

_STOP_S = 30


class Server:
    """What `server` gives. It keeps its ports and its data when it is stopped and started."""

    address: str
    """For gRPC, as `--server` takes it."""
    http_url: str
    admin_token: str

    def __init__(self, settings: dict[str, Any], log: Path) -> None:
        self._settings = settings
        self._log = log
        self._process: subprocess.Popen[str] | None = None

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    def log(self) -> str:
        """All that the server has logged, a JSON object to a line."""
        return self._log.read_text(errors="replace")

    def add_bot(self, name: str, owner: str | None = None) -> str:
        """A new bot's token. Its owner is made if need be, and by default has the bot's name."""
        owner = owner or name
        with AdminClient(self._local_address, token=self.admin_token) as client:
            try:
                client.create_owner(owner)
            except ServerError as error:
                if error.reason != errors_pb2.ERROR_REASON_TAKEN:
                    raise
            return client.create_bot(owner, name)

    def start(self) -> None:
        """Returns once it is listening."""
        if self._process is not None:
            raise SixgunError("the server is already running")
        with self._log.open("a") as log:
            self._process = process = subprocess.Popen(
                [sys.executable, "-P", "-m", "sixgun_server.testing._child"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        assert process.stdin and process.stdout
        print(json.dumps(self._settings, default=str), file=process.stdin, flush=True)
        told = json.loads(process.stdout.readline() or "{}")
        if "ports" not in told:
            self.kill()
            raise SixgunError(told.get("error") or f"the server did not start:\n{self.log()}")
        self._settings |= told["ports"]
        self.address, self.http_url = told["address"], told["http_url"]
        self.admin_token, self._local_address = told["admin_token"], told["local_address"]

    def stop(self) -> None:
        """As SIGTERM does."""
        if self._process is not None:
            self._process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_STOP_S)
            self.kill()

    def kill(self) -> None:
        """As a crash does."""
        if self._process is not None:
            with self._process:
                self._process.kill()
            self._process = None


@contextmanager
def server(**settings: Any) -> Iterator[Server]:
    """Run a server with the keys of its configuration file, such as `ladders={...}`.

    By default each game has a ladder of its name, with `random` and `heuristic` as house bots.
    The data is thrown away at the end, unless `data` names a folder.
    """
    with TemporaryDirectory(prefix="sixgun-test-") as scratch:
        defaults = {"data": Path(scratch, "data"), "port": 0, "http_port": 0}
        running = Server(defaults | settings, Path(scratch, "server.log"))
        try:
            running.start()
            yield running
        finally:
            running.stop()
