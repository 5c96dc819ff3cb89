"""`sixgun export`."""

import os
import signal
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from sixgun.cli._online import Ca, Server
from sixgun.errors import BadLog, BadSetup
from sixgun.support.commands import complain

app = typer.Typer()


@app.command()
def export(
    sources: Annotated[
        list[str],
        typer.Argument(metavar="LOG", help="Log files, shards, folders of them, or match ids."),
    ],
    out: Annotated[
        Path | None,
        typer.Option(
            "--out",
            metavar="FILE",
            help="A .jsonl or .parquet file. Default: JSON Lines on standard output.",
        ),
    ] = None,
    per_match: Annotated[
        bool, typer.Option("--per-match", help="Write a row per match, not per decision.")
    ] = False,
    notes: Annotated[
        bool, typer.Option("--notes", help="Add a column with your own bots' notes.")
    ] = False,
    server: Server = None,
    ca: Ca = None,
) -> None:
    """Turn logs into training data. A bad log is reported and skipped, and the exit status is 1."""
    from sixgun.cli._sources import LogFinder
    from sixgun.lab import export as exporting
    from sixgun.support.text import counted, printable

    skipped = 0

    def skip(error: BadLog) -> None:
        nonlocal skipped
        skipped += 1
        complain(error)

    logs = LogFinder(sources, server, skip, ca)
    write = partial(
        exporting.export,
        logs,
        per_match=per_match,
        on_bad=skip,
        notes=logs.notes if notes else None,
    )
    if out is None or out == Path("-"):
        try:
            write(sys.stdout.buffer)
        except BrokenPipeError:
            # The reader has all that it wants. Python's last flush must not fail again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    else:
        if out.exists() and any(
            path.exists() and path.samefile(out) for path in map(Path, sources)
        ):
            raise BadSetup(f"{out} is one of the inputs: give --out another name")
        # Unwind, so that the unfinished file is removed.
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        rows = write(out)
        print(f"Wrote {counted(rows, 'row')} to {printable(str(out))}", file=sys.stderr)
    if skipped:
        raise typer.Exit(1)
