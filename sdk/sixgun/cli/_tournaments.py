"""`sixgun tournament`."""

import json
from typing import Annotated

import typer

from sixgun.cli._online import Ca, Server, client
from sixgun.support.commands import AsJson
from sixgun.support.listing import (
    AsCsv,
    as_dict,
    describe_tournament,
    one_format,
    show_table,
    tournament_state,
    tournament_times,
)
from sixgun.support.text import printable

commands = typer.Typer(no_args_is_help=True)
app = typer.Typer()
app.add_typer(commands, name="tournament", help="Enter and follow round-robin tournaments.")

Name = Annotated[str, typer.Argument(metavar="TOURNAMENT")]


@commands.command("list")
def list_tournaments(
    ladder: Annotated[str, typer.Option(metavar="NAME", help="Only this ladder's.")] = "",
    server: Server = None,
    ca: Ca = None,
    as_json: AsJson = False,
) -> None:
    """List a server's tournaments."""
    with client(server, ca, token="") as online:
        found = list(online.tournaments(ladder))
    if as_json:
        print(json.dumps({"tournaments": [*map(as_dict, found)]}))
        return
    show_table(
        ("tournament", "ladder", "state", "opens", "closes", ">entries", ">per pairing"),
        (
            (
                it.name,
                it.ladder,
                tournament_state(it),
                *tournament_times(it),
                it.entries,
                it.matches_per_pairing,
            )
            for it in found
        ),
    )


@commands.command()
def standings(
    tournament: Name,
    server: Server = None,
    ca: Ca = None,
    as_csv: AsCsv = False,
    as_json: AsJson = False,
) -> None:
    """Show a tournament's entries and their points."""
    from sixgun.support.spreadsheet import tournament_csv

    one_format(as_csv, as_json)
    with client(server, ca, token="") as online:
        table = online.tournament_standings(tournament)
    if as_json:
        print(json.dumps(as_dict(table)))
    elif as_csv:
        print(tournament_csv(table), end="")
    else:
        print(describe_tournament(table.tournament))
        show_table(
            (">rank", "bot", "owner", ">points", ">wins", ">ties", ">losses", ">unplayed"),
            (
                (it.rank, it.bot, it.owner, it.points, it.wins, it.ties, it.losses, it.unplayed)
                for it in table.rows
            ),
        )


@commands.command()
def enter(
    tournament: Name,
    bot: Annotated[str, typer.Argument(metavar="BOT", help="The name of one of your bots.")],
    server: Server = None,
    ca: Ca = None,
) -> None:
    """Enter a bot. An owner has one entry."""
    with client(server, ca) as online:
        entered = online.enter_tournament(tournament, bot)
    print(describe_tournament(entered))
    print(printable(f"Entered {bot}. Keep it connected to ladder {entered.ladder} to play."))


@commands.command()
def withdraw(tournament: Name, server: Server = None, ca: Ca = None) -> None:
    """Withdraw your entry, before the tournament opens."""
    with client(server, ca) as online:
        print(printable(f"Withdrew from {online.withdraw_from_tournament(tournament).name}."))
