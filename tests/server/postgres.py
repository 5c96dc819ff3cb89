"""A real PostgreSQL in a temporary folder, on a free loopback port."""

import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.needs import missing

_START_S = 120


def programs():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=os.path.getmtime)
    initdb = shutil.which("initdb") or next(reversed(debian), None)
    if initdb is None:
        missing("PostgreSQL")
    return Path(initdb).resolve().parent


class Postgres:
    def __init__(self, folder, host="127.0.0.1"):
        self.host = host
        self.password = secrets.token_hex(8)
        self._programs, self._folder = programs(), folder
        self._numbers = count()
        self._process = None
        self._as_user = []
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        (folder / "password").write_text(self.password)
        # PostgreSQL refuses to run as root.
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            # Popen's own `user` forks, which a process with gRPC's threads does not survive.
            ids = [f"--reuid={nobody.pw_uid}", f"--regid={nobody.pw_gid}", "--clear-groups"]
            self._as_user = ["setpriv", *ids]
            for path in (folder, folder / "password"):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        options = "-D data -U sixgun --pwfile password -A scram-sha-256 -E UTF8 --locale C -N"
        command = [*self._as_user, self._programs / "initdb", *options.split()]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, cwd=folder)
        (folder / "data" / "pg_hba.conf").write_text("host all all samenet scram-sha-256\n")

    def url(self, name):
        return f"postgresql://sixgun:{self.password}@{self.host}:{self.port}/{name}"

    def sql(self, statement, url=None):
        import psycopg

        with psycopg.connect(url or self.url("postgres"), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    @contextmanager
    def database(self, options=""):
        """The URL of one that is new and empty."""
        name = f"test{next(self._numbers)}"
        self.sql(f"CREATE DATABASE {name} {options}")
        yield self.url(name)
        self.sql(f"DROP DATABASE {name} WITH (FORCE)")

    def start(self):
        """Without fsync, which matters only if the machine itself crashes."""
        import psycopg

        settings = {
            "listen_addresses": self.host,
            "port": self.port,
            "unix_socket_directories": "",
            "fsync": "off",
            "log_checkpoints": "off",
            "shared_buffers": "32MB",
        }
        command = [*self._as_user, self._programs / "postgres", "-D", "data"]
        command += [f"--{key}={value}" for key, value in settings.items()]
        with (self._folder / "log").open("a") as log:
            self._process = subprocess.Popen(command, stderr=log, cwd=self._folder)
        deadline = time.monotonic() + _START_S
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(psycopg.OperationalError):
                self.sql("SELECT 1")
                return
            time.sleep(0.05)
        raise AssertionError((self._folder / "log").read_text())

    def crash(self):
        """Its next start replays the write-ahead log."""
        if self._process is not None:
            self._process.send_signal(signal.SIGQUIT)
            self._process.wait()
            self._process = None

    @contextmanager
    def frozen(self):
        """Its connections stay open, and say nothing."""
        import psycopg

        pids = [self._process.pid]
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            os.kill(self._process.pid, signal.SIGSTOP)
            try:
                others = "SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()"
                pids += [pid for (pid,) in connection.execute(others)]
                _signal(pids, signal.SIGSTOP)
                yield
            finally:
                _signal(pids, signal.SIGCONT)


def _signal(pids, number):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


@contextmanager
def running_postgres():
    # Not under pytest's own folder, which only its owner may enter.
    with TemporaryDirectory(prefix="sixgun-postgres-") as folder:
        postgres = Postgres(Path(folder))
        try:
            postgres.start()
            yield postgres
        finally:
            postgres.crash()
