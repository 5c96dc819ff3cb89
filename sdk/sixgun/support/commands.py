"""What both commands share: one line for an error, and standard output kept for `--json`."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from sixgun.errors import SixgunError
from sixgun.support.text import printable

if TYPE_CHECKING:
    from rich.console import Console


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        from sixgun.support.native import build_name

        print(f"Sixgun {version('sixgun')} ({build_name()} build)")
        raise typer.Exit


Version = Annotated[
    bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


def new_app(help: str) -> typer.Typer:
    return typer.Typer(
        help=help,
        no_args_is_help=True,
        add_completion=False,
        # Rich's help is slow to import, and its tracebacks show local variables.
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


def run(app: typer.Typer) -> None:
    # Card suits must not crash a terminal or a pipe that cannot show them.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app()
    except SixgunError as error:
        complain(error)
        sys.exit(1)
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else error)
        sys.exit(1)
    except UnicodeEncodeError as error:
        complain(f"{error.object[:80]!r} is not UTF-8 text")
        sys.exit(1)


def complain(error: object) -> None:
    print("error:", "\n".join(map(printable, str(error).split("\n"))), file=sys.stderr)


def console(stderr: bool = False) -> "Console":
    """For tables and progress. It reads no markup; pass others' text through `printable`."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


@contextmanager
def json_output(wanted: bool) -> Iterator[Callable[[object], None]]:
    """Gives a function that prints the one JSON object, if wanted.

    Meanwhile all else goes to standard error, even what bots and child processes print.
    """
    if not wanted:
        yield lambda _: None
        return
    sys.stdout.flush()
    with os.fdopen(os.dup(1), "w") as real:
        os.dup2(2, 1)
        try:
            yield lambda value: print(json.dumps(value), file=real)
        finally:
            sys.stdout.flush()
            os.dup2(real.fileno(), 1)
