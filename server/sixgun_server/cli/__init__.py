"""The `sixgun-server` command. Each command imports what it needs when it runs."""

import os
from importlib.util import find_spec

from sixgun.errors import MissingExtra
from sixgun.support.commands import Version, new_app, run
from sixgun_server.cli import (
    admin,
    bench,
    data,
    housekeeping,
    roster,
    serve,
    tournaments,
    worker,
    worker_tokens,
)

__all__ = ["main"]

_EXTRA = ("alembic", "filelock", "grpc_health", "grpc_reflection", "jinja2", "prometheus_client")


def _need_extra(version: Version = False) -> None:
    if not all(map(find_spec, _EXTRA)):
        raise MissingExtra("sixgun-server", "server")


def main() -> None:
    # A rating fit must leave a core for play, and gRPC's own complaints repeat ours less clearly.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    app = new_app("Run a Sixgun server.")
    app.callback()(_need_extra)
    admin.commands.add_typer(housekeeping.commands)
    admin.commands.add_typer(roster.commands, name="roster")
    admin.commands.add_typer(tournaments.commands, name="tournament")
    admin.commands.add_typer(worker_tokens.commands, name="worker")
    for commands in (serve, worker, admin, data, bench):
        app.add_typer(commands.app)
    run(app)
