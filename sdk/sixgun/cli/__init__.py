"""The `sixgun` command. Each command imports what it needs when it runs, to keep --help quick."""

import os

from sixgun.cli import (
    _account,
    _connect,
    _export,
    _game,
    _ladders,
    _league,
    _local,
    _logs,
    _measuring,
    _queries,
    _review,
    _submissions,
    _tournaments,
    _try,
)
from sixgun.support.commands import Version, new_app, run

__all__ = ["main"]


def _options(version: Version = False) -> None:
    pass


def main() -> None:
    # gRPC's own complaints repeat ours less clearly.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    app = new_app("Write, measure and connect bots for games of hidden information.")
    app.callback()(_options)
    for commands in (
        _local,
        _try,
        _measuring,
        _league,
        _logs,
        _review,
        _export,
        _connect,
        _submissions,
        _account,
        _ladders,
        _tournaments,
        _queries,
    ):
        app.add_typer(commands.app)
    app.add_typer(_game.app, name="game")
    run(app)
