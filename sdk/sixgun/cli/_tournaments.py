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
    tournament_size,
    tournament_state,
    tournament_times,
)
from sixgun.support.text import printable
from sixgun.support.tournament_table import show_standings

commands = typer.Typer(no_args_is_help=True)
app = typer.Typer()
app.add_typer(commands, name="tournament", help="Enter and follow tournaments.")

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
        ("tournament", "ladder", "state", "opens", "closes", "deadline", ">entries", "size"),
        (
            (
                it.name,
                it.ladder,
                tournament_state(it),
                *tournament_times(it),
                it.entries,
                tournament_size(it),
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
    """Show a tournament's entries, with their points and shares of wins."""
    from sixgun.support.spreadsheet import tournament_csv

    one_format(as_csv, as_json)
    with client(server, ca, token="") as online:
        table = online.tournament_standings(tournament)
    if as_json:
        print(json.dumps(as_dict(table)))
    elif as_csv:
        print(tournament_csv(table), end="")
    else:
        show_standings(table)


@commands.command()
def enter(
    tournament: Name,
    bot: Annotated[str, typer.Argument(metavar="BOT", help="The name of one of your bots.")],
    server: Server = None,
    ca: Ca = None,
) -> None:
    """Enter a bot. A final enters your last submission by itself, so there this chooses a bot."""
    with client(server, ca) as online:
        entered = online.enter_tournament(tournament, bot)
        table = online.tournament_standings(tournament)
    print(describe_tournament(entered))
    row = next((row for row in table.rows if row.bot.lower() == bot.lower()), None)
    is_left_out = any(entry.bot.lower() == bot.lower() for entry in table.excluded)
    if row is None and entered.automatic_entry and not is_left_out:
        advice = "It has no active submission, so until it has, your other bot stays your entry."
    elif row is None:
        advice = f"It is left out: see sixgun tournament standings {entered.name}"
    elif row.submitted:
        when = "the deadline" if entered.HasField("deadline") else "each match"
        advice = f"The submission that is active at {when} plays. Now that is {row.version}."
    elif entered.final:
        advice = f"By the deadline, run: sixgun submit BOT --ladder {entered.ladder} --as {bot}"
    else:
        advice = f"Keep it connected to ladder {entered.ladder} to play."
        if entered.HasField("deadline"):
            advice += " Only the last version that you connect before the deadline will play."
    print(printable(f"Entered {bot}. {advice}"))


@commands.command()
def withdraw(tournament: Name, server: Server = None, ca: Ca = None) -> None:
    """Take no part in a tournament that has yet to open. `enter` takes this back."""
    with client(server, ca) as online:
        print(printable(f"Withdrew from {online.withdraw_from_tournament(tournament).name}."))
