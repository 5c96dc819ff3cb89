"""The test's side of the child process."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sixgun.client import AdminClient, ServerError
from sixgun.errors import SixgunError
from sixgun.v1 import errors_pb2
from sixgun_server.children import Child, ChildEnded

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
        self._child: Child | None = None

    @property
    def pid(self) -> int | None:
        return self._child.process.pid if self._child else None

    def log(self) -> str:
        """All that the server has logged, a JSON object to a line."""
        return self._log.read_text(errors="replace")

    def add_bot(self, name: str, owner: str | None = None) -> str:
        """Create a bot and return its token. Its owner, made if need be, defaults to its name."""
        owner = owner or name
        with AdminClient(self._local_address, token=self.admin_token) as client:
            try:
                client.create_owner(owner)
            except ServerError as error:
                if error.reason != errors_pb2.ERROR_REASON_TAKEN:
                    raise
            return client.create_bot(owner, name)

    def start(self) -> None:
        """Start the server, and return once it is listening."""
        if self._child is not None:
            raise SixgunError("the server is already running")
        settings = json.dumps(self._settings, default=str)
        with self._log.open("a") as log:
            self._child = Child("sixgun_server.testing._child:serve", settings, stderr=log)
        try:
            report = self._child.report()
        except ChildEnded:
            report = {}
        if "ports" not in report:
            self.kill()
            raise SixgunError(report.get("error") or f"the server did not start:\n{self.log()}")
        self._settings |= report["ports"]
        self.address, self.http_url = report["address"], report["http_url"]
        self.admin_token, self._local_address = report["admin_token"], report["local_address"]

    def stop(self) -> None:
        """Stop the server in good order, as SIGTERM does."""
        if self._child is not None:
            self._child.process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self._child.process.wait(_STOP_S)
            self.kill()

    def kill(self) -> None:
        """End the server at once, as a crash does."""
        if self._child is not None:
            self._child.kill()
            self._child = None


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
