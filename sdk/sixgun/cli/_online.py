"""What the commands that reach a server share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from sixgun.client import Client

Server = Annotated[
    str | None,
    typer.Option(
        "--server",
        metavar="ADDR",
        help="HOST[:PORT], perhaps after tls:// or plain://; or several, between commas. "
        "Default: SIXGUN_SERVER, the last login, or 127.0.0.1:7600.",
    ),
]
Ca = Annotated[
    Path | None,
    typer.Option(
        "--ca",
        metavar="FILE",
        help="The PEM certificate of the server's private CA. Default: SIXGUN_CA or the login's.",
    ),
]


def client(server: str | None, ca: Path | None, token: str | None = None) -> "Client":
    from sixgun.client import Client

    return Client(server, ca=ca, token=token)
