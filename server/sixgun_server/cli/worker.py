"""`worker`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from sixgun.errors import BadSetup

app = typer.Typer()


@app.command()
def worker(
    server: Annotated[
        str, typer.Option(metavar="ADDR", envvar="SIXGUN_SERVER", help="Or several, with commas.")
    ],
    slots: Annotated[
        int, typer.Option(min=1, max=1024, metavar="N", help="How many bots to run at once.")
    ] = 2,
    token_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The worker's token. [default: $SIXGUN_WORKER_TOKEN]"),
    ] = None,
    runtime: Annotated[
        Path | None, typer.Option(metavar="DIR", help="More packages and programs for bots.")
    ] = None,
    ca: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The server's private CA, as PEM.")
    ] = None,
    name: Annotated[
        str | None, typer.Option(metavar="TEXT", help="For the operator. [default: the host name]")
    ] = None,
) -> None:
    """Run submitted bots for a server, each in a sandbox, until SIGTERM or Ctrl-C."""
    from sixgun.sandbox.requirements import find_bubblewrap

    find_bubblewrap()
    token = _read_token(token_file)

    import socket

    from sixgun_server.logging_setup import configure_logging
    from sixgun_server.worker.cache import cache_folder
    from sixgun_server.worker.process import WorkerSettings, check_sandbox, run_worker

    configure_logging()
    with cache_folder() as cache:
        # A server on this machine may keep its data beside the worker.
        data = Path(os.environ.get("SIXGUN_DATA") or "sixgun-data")
        hidden = [cache, data, *filter(None, [token_file])]
        environment, offered = check_sandbox(runtime, hidden)
        name = name or socket.gethostname()
        run_worker(WorkerSettings(server, token, slots, cache, environment, offered, name, ca))


def _read_token(file: Path | None) -> str:
    token = os.environ.get("SIXGUN_WORKER_TOKEN", "")
    if file is not None:
        try:
            token = file.read_text(encoding="utf-8-sig", errors="replace")
        except OSError as error:
            raise BadSetup(f"cannot read the token file {file}: {error.strerror}") from None
    if not token.strip():
        raise BadSetup("a worker needs its token: set SIXGUN_WORKER_TOKEN, or give --token-file")
    return token.strip()
