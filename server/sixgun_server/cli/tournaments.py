"""`sixgun-server admin tournament`."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from sixgun.support.listing import describe_tournament, parse_time
from sixgun.support.text import printable
from sixgun_server.cli.connecting import online

if TYPE_CHECKING:
    from sixgun.client import AdminClient

commands = typer.Typer(no_args_is_help=True, help="Create and manage tournaments.")

Name = Annotated[str, typer.Argument(metavar="TOURNAMENT")]
_TIMES = "Such as 2030-05-17T18:30Z. Local if no zone."


@commands.command()
@online
def create(
    admin: "AdminClient",
    name: Name,
    ladder: Annotated[str, typer.Option(metavar="NAME", help="Its game, seats and clock.")],
    closes: Annotated[
        str | None, typer.Option(metavar="TIME", help=f"{_TIMES} A final needs none.")
    ] = None,
    opens: Annotated[
        str | None, typer.Option(metavar="TIME", help="Default: at the deadline, or now.")
    ] = None,
    deadline: Annotated[
        str | None, typer.Option(metavar="TIME", help="Entries close, and versions are frozen.")
    ] = None,
    matches: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="For each pairing. Default: 10.")
    ] = None,
    budget: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Matches in all, in place of a full round robin."),
    ] = None,
    final: Annotated[
        bool,
        typer.Option(
            "--final",
            help="Only submitted bots, with each deal played from every seat. "
            "Implied on a ladder that takes no others.",
        ),
    ] = False,
) -> None:
    """Announce a tournament, which authors then enter."""
    created = admin.create_tournament(
        name,
        ladder,
        matches_per_pairing=matches or (None if budget else 10),
        budget=budget,
        final=final,
        closes=_time("--closes", closes),
        opens=_time("--opens", opens),
        deadline=_time("--deadline", deadline),
    )
    print(describe_tournament(created))
    print(f"Authors run: sixgun tournament enter {name} BOT")


@commands.command()
@online
def extend(
    admin: "AdminClient",
    name: Name,
    deadline: Annotated[
        str | None, typer.Option(metavar="TIME", help="Possible until the tournament opens.")
    ] = None,
    closes: Annotated[str | None, typer.Option(metavar="TIME", help=_TIMES)] = None,
) -> None:
    """Move the entry deadline or the close to a later time."""
    extended = admin.extend_tournament(
        name, deadline=_time("--deadline", deadline), closes=_time("--closes", closes)
    )
    print(describe_tournament(extended))


@commands.command()
@online
def disqualify(
    admin: "AdminClient",
    name: Name,
    bot: Annotated[str, typer.Argument(metavar="BOT")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Shown with the standings.")] = "",
    undo: Annotated[bool, typer.Option("--undo", help="Take a disqualification back.")] = False,
) -> None:
    """Take a bot and all its matches out of one tournament."""
    admin.disqualify_entry(name, bot, reason, undo=undo)
    print(printable(f"{bot} is {'back in' if undo else 'disqualified from'} {name}."))


@commands.command()
@online
def cancel(admin: "AdminClient", name: Name) -> None:
    """Start no more of a tournament's matches, for good."""
    print(describe_tournament(admin.cancel_tournament(name)))


def _time(flag: str, text: str | None) -> datetime | None:
    return None if text is None else parse_time(flag, text)
