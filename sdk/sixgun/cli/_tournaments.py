"""`sixgun tournament`."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from sixgun._text import counted, printable
from sixgun.cli._listing import AsCsv, as_dict, local_time, one_format, show_table
from sixgun.cli._online import AsJson, Ca, Server, client

if TYPE_CHECKING:
    from sixgun.v1.tournament_service_pb2 import Tournament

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
            (it.name, it.ladder, _state(it), *_times(it), it.entries, it.matches_per_pairing)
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
    from sixgun._spreadsheet import tournament_csv

    one_format(as_csv, as_json)
    with client(server, ca, token="") as online:
        table = online.tournament_standings(tournament)
    if as_json:
        print(json.dumps(as_dict(table)))
    elif as_csv:
        print(tournament_csv(table), end="")
    else:
        print(describe(table.tournament))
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
    print(describe(entered))
    print(printable(f"Entered {bot}. Keep it connected to ladder {entered.ladder} to play."))


@commands.command()
def withdraw(tournament: Name, server: Server = None, ca: Ca = None) -> None:
    """Withdraw your entry, before the tournament opens."""
    with client(server, ca) as online:
        print(printable(f"Withdrew from {online.withdraw_from_tournament(tournament).name}."))


def describe(tournament: "Tournament") -> str:
    opens, closes = _times(tournament)
    return printable(
        f"{tournament.name} on {tournament.ladder} ({_state(tournament)}): {opens} to {closes}, "
        f"{counted(tournament.matches_per_pairing, 'match', 'matches')} a pairing"
    )


def _times(tournament: "Tournament") -> tuple[str, str]:
    return local_time(tournament.open_time), local_time(tournament.close_time)


def _state(tournament: "Tournament") -> str:
    names = {number: name for name, number in tournament.State.items()}
    return names.get(tournament.state, "unknown").removeprefix("STATE_").lower()
