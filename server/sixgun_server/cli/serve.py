"""The `serve` and `demo` commands."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from sixgun.support.commands import json_output

app = typer.Typer()

ConfigFile = Annotated[Path | None, typer.Option("--config", metavar="FILE", help="A TOML file.")]
Data = Annotated[Path | None, typer.Option(metavar="DIR", help="The folder for the server's data.")]
DatabaseUrl = Annotated[
    str | None, typer.Option(metavar="URL", help="postgresql://..., in place of SQLite.")
]
Host = Annotated[str | None, typer.Option(help="The address to listen on. [default: 127.0.0.1]")]
Port = Annotated[int | None, typer.Option(help="For gRPC; 0 takes a free one. [default: 7600]")]
HttpPort = Annotated[int | None, typer.Option(help="For pages and /metrics. [default: 7680]")]
Insecure = Annotated[
    bool, typer.Option("--insecure", help="Allow listening beyond loopback without TLS.")
]
Slots = Annotated[
    int | None,
    typer.Option(metavar="N", help="Run this many submitted bots at once. It needs bubblewrap."),
]


@app.command()
def serve(
    config: ConfigFile = None,
    data: Data = None,
    database: DatabaseUrl = None,
    host: Host = None,
    port: Port = None,
    http_port: HttpPort = None,
    insecure: Insecure = False,
    slots: Slots = None,
) -> None:
    """Run the server until SIGTERM or Ctrl-C. Live matches resume at the next start."""
    from sixgun_server.app.process import run_node
    from sixgun_server.config.file import load_config
    from sixgun_server.logging_setup import configure_logging

    loaded = load_config(
        config,
        data=data,
        database=database,
        host=host,
        port=port,
        http_port=http_port,
        insecure=insecure or None,
        slots=slots,
    )
    configure_logging()
    run_node(loaded, lambda node: node.stopping.wait())


@app.command()
def demo(
    matches: Annotated[
        int | None, typer.Option(min=1, help="Play this many more at full speed, then stop.")
    ] = None,
    logs: Annotated[
        Path | None, typer.Option(metavar="DIR", help="On stopping, save every finished log here.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the outcome as JSON.")] = False,
    config: ConfigFile = None,
    data: Data = None,
    database: DatabaseUrl = None,
    host: Host = None,
    port: Port = None,
    http_port: HttpPort = None,
    insecure: Insecure = False,
    slots: Slots = None,
) -> None:
    """Run a server on which house bots play. Without --data, its data lasts only while it runs."""
    import logging
    from tempfile import TemporaryDirectory

    from sixgun_server.app.demo import demo_defaults, run_demo
    from sixgun_server.config.file import load_config
    from sixgun_server.logging_setup import configure_logging

    with ExitStack() as stack:
        print_json = stack.enter_context(json_output(as_json))
        scratch = stack.enter_context(TemporaryDirectory(prefix="sixgun-demo-"))
        loaded = load_config(
            config,
            defaults=demo_defaults(Path(scratch), counted=matches is not None),
            data=data,
            database=database,
            host=host,
            port=port,
            http_port=http_port,
            insecure=insecure or None,
            slots=slots,
        )
        configure_logging(logging.WARNING)
        print_json(run_demo(loaded, matches, logs))
