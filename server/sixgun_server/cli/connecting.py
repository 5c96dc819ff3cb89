"""Finds the running server and the admin token for an operator's command."""

import inspect
import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sixgun.errors import BadSetup
from sixgun_server.access import admin_files

if TYPE_CHECKING:
    from sixgun.client import AdminClient

ConfigFile = Annotated[
    Path | None,
    typer.Option("--config", metavar="FILE", help="Default: SIXGUN_CONFIG, or ./sixgun.toml."),
]
Data = Annotated[
    Path | None, typer.Option("--data", metavar="DIR", help="The server's data folder.")
]
_Server = Annotated[
    str | None,
    typer.Option(
        "--server",
        metavar="ADDR",
        help="A server elsewhere, with its token in SIXGUN_ADMIN_TOKEN. "
        "Default: the one that runs on the data folder.",
    ),
]
_Ca = Annotated[
    Path | None,
    typer.Option("--ca", metavar="FILE", help="The PEM certificate of that server's private CA."),
]


def connect(
    config: ConfigFile = None, data: Data = None, server: _Server = None, ca: _Ca = None
) -> "AdminClient":
    from sixgun.client import AdminClient
    from sixgun_server.config.file import load_config

    token = os.environ.get("SIXGUN_ADMIN_TOKEN", "").strip()
    if token and not (config or data):
        server = server or os.environ.get("SIXGUN_SERVER")
    if not (token and server):
        folder = load_config(config, data=data).data
        if server is None:
            address = admin_files.read(folder, admin_files.ADDRESS)
            if not address:
                raise BadSetup(
                    f"no server is running on {folder}: start it, or name it with --config, "
                    "--data or --server"
                )
            server = f"plain://{address}"
        token = token or admin_files.read(folder, admin_files.TOKEN)
        if not token:
            raise BadSetup(
                f"there is no admin token in {folder} or SIXGUN_ADMIN_TOKEN; "
                "a server that lacks its file writes a new one when it starts"
            )
    return AdminClient(server, token=token, ca=ca)


def online(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of `connect`, and the client as its first argument."""
    shared = inspect.signature(connect).parameters

    @wraps(command)
    def run(**options: Any) -> None:
        with connect(**{name: options.pop(name) for name in shared}) as admin:
            command(admin, **options)

    _, *own = inspect.signature(command).parameters.values()
    parameters = [*own, *shared.values()]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
