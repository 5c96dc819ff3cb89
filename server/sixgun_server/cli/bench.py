"""The `bench` command."""

import signal
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from sixgun.errors import SixgunError
from sixgun.support.commands import json_output

app = typer.Typer()


@app.command()
def bench(
    data: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Measure this folder's disk, leaving its files alone. [default: a temporary one]",
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Measure how fast this machine hosts matches. It takes about 20 seconds."""
    from tempfile import TemporaryDirectory

    from sixgun_server.bench.measuring import ECHO_STREAMS, MATCHES_AT_ONCE, measure

    if data is not None:
        # A data folder that is yet to be made will be on its parent's disk.
        data = next(folder for folder in (data, *data.parents) if folder.exists())
        if not data.is_dir():
            raise SixgunError(f"{data} is not a folder")
    # So that the scratch folder is removed, as it is after Ctrl-C.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with (
        json_output(as_json) as print_json,
        TemporaryDirectory(prefix="sixgun-bench-", dir=data) as scratch,
    ):
        found = measure(Path(scratch), lambda news: print(news, file=sys.stderr))
        print(
            f"{MATCHES_AT_ONCE} matches at once: {found.decisions_per_s:,.0f} decisions a second\n"
            f"  {found.decisions_per_s / found.echo_per_s:.2f} times a bare gRPC echo, which made "
            f"{found.echo_per_s:,.0f} round trips a second on {ECHO_STREAMS} streams\n"
            f"One match: a median of {found.turn_p50_ms:.2f} ms from an answer to the next turn\n"
            f"  {found.turn_p50_ms / found.floor_ms:.2f} times the floor of {found.floor_ms:.2f} "
            f"ms: {found.echo_ms:.2f} for one echo, and {found.commit_ms:.2f} for one commit in "
            f"{Path(scratch).parent}"
        )
        print_json(asdict(found))
