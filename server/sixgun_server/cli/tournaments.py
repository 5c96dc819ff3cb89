"""`sixgun-server admin tournament`."""

from typing import TYPE_CHECKING, Annotated

import typer

from sixgun.support.listing import describe_tournament, parse_time
from sixgun_server.cli.connecting import online

if TYPE_CHECKING:
    from sixgun.client import AdminClient

commands = typer.Typer(no_args_is_help=True, help="Create and cancel tournaments.")


@commands.command()
@online
def create(
    admin: "AdminClient",
    name: Annotated[str, typer.Argument(metavar="TOURNAMENT")],
    ladder: Annotated[str, typer.Option(metavar="NAME", help="A two-seat ladder.")],
    closes: Annotated[
        str, typer.Option(metavar="TIME", help="Such as 2030-05-17T18:30Z. Local if no zone.")
    ],
    opens: Annotated[str | None, typer.Option(metavar="TIME", help="Default: now.")] = None,
    matches: Annotated[int, typer.Option(min=1, metavar="N", help="For each pairing.")] = 10,
) -> None:
    """Announce a round robin, which authors then enter."""
    created = admin.create_tournament(
        name,
        ladder,
        matches_per_pairing=matches,
        closes=parse_time("--closes", closes),
        opens=None if opens is None else parse_time("--opens", opens),
    )
    print(describe_tournament(created))
    print(f"Authors run: sixgun tournament enter {name} BOT")


@commands.command()
@online
def cancel(
    admin: "AdminClient", name: Annotated[str, typer.Argument(metavar="TOURNAMENT")]
) -> None:
    """Start no more of a tournament's matches, for good."""
    print(describe_tournament(admin.cancel_tournament(name)))
