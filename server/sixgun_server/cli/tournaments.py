"""`sixgun-server admin tournament`."""

from collections import defaultdict
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sixgun.errors import BadSetup
from sixgun.support.listing import describe_tournament, local_time, parse_time
from sixgun.support.text import counted, printable
from sixgun.support.tournament_table import show_standings
from sixgun_server.cli.connecting import online

if TYPE_CHECKING:
    from sixgun.client import AdminClient
    from sixgun.v1.tournament_service_pb2 import TournamentStandings

commands = typer.Typer(no_args_is_help=True, help="Create and manage tournaments.")

Name = Annotated[str, typer.Argument(metavar="TOURNAMENT")]
_TIMES = "Such as 2030-05-17T18:30Z. Local if no zone."


@commands.command()
@online
def create(
    admin: "AdminClient",
    name: Name,
    ladder: Annotated[str, typer.Option(metavar="NAME", help="Its game, seats and clock.")] = "",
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
    stages: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="N",
            help="For a final with a budget. A small field or budget may get fewer. "
            "Default: above 8 entries, enough to about halve the field each time.",
        ),
    ] = None,
    replay_of: Annotated[
        str,
        typer.Option(
            "--from",
            metavar="TOURNAMENT",
            help="Play its entries again, at their frozen versions and on new deals. "
            "The ladder and the size default to its own.",
        ),
    ] = "",
    top: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="With --from: only up to this rank.")
    ] = None,
) -> None:
    """Announce a tournament, or replay one."""
    if not (ladder or replay_of):
        raise BadSetup("give --ladder NAME, or --from TOURNAMENT")
    created = admin.create_tournament(
        name,
        ladder,
        matches_per_pairing=matches or (None if budget or replay_of else 10),
        budget=budget,
        final=final,
        stages=stages,
        replay_of=replay_of,
        top=top,
        closes=_time("--closes", closes),
        opens=_time("--opens", opens),
        deadline=_time("--deadline", deadline),
    )
    print(describe_tournament(created))
    if created.replay_of:
        print(f"It has {counted(created.entries, 'entry', 'entries')}.")
    elif created.automatic_entry:
        print(f"Authors are entered when they run: sixgun submit BOT --ladder {created.ladder}")
    else:
        print(f"Authors run: sixgun tournament enter {name} BOT")


@commands.command()
@online
def status(admin: "AdminClient", name: Name) -> None:
    """Show the standings, what holds up play, and which entries have the same version."""
    table = admin.tournament_standings(name)
    show_standings(table)
    if table.waiting:
        bots = {row.bot for row in table.rows}
        for each in admin.submissions(table.tournament.ladder):
            if each.waiting and each.bot in bots:
                print(printable(f"Version {each.version} of {each.bot} waits: {each.waiting}"))
    for sentence in equal_versions(table):
        print(sentence)


@commands.command()
@online
def enter(
    admin: "AdminClient", name: Name, bot: Annotated[str, typer.Argument(metavar="BOT")]
) -> None:
    """Enter an owner's bot, until play begins. Its version is still the one at their deadline."""
    table = admin.tournament_standings(admin.enter_tournament(name, bot).name)
    row = next((row for row in table.rows if row.bot.lower() == bot.lower()), None)
    if row is None:
        print(printable(f"Entered {bot}, but it has no version that can play."))
        print("`status` says why. If its upload was late, run `extend --owner`.")
    else:
        print(f"Entered {row.bot}" + (f", at version {row.version}." if row.version else "."))


@commands.command()
@online
def start(admin: "AdminClient", name: Name) -> None:
    """Begin play now that the deadlines have passed, without uploads yet to be validated."""
    print(describe_tournament(admin.start_tournament(name)))


@commands.command()
@online
def download(
    admin: "AdminClient",
    name: Name,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
) -> None:
    """Save every frozen entry, disqualified ones too, in a folder that `sixgun league` takes."""
    from sixgun.client import ServerError
    from sixgun.v1.errors_pb2 import ERROR_REASON_NOT_FOUND

    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise BadSetup(f"{folder} is there already: name a new folder")
    table, missing = admin.tournament_standings(name), []
    if not (versions := _versions(table)):
        raise BadSetup(f"no entry of {name} has a version")
    for bot, version in versions.items():
        try:
            admin.download_submission(table.tournament.ladder, bot, version, folder / bot)
        except ServerError as error:
            if error.reason != ERROR_REASON_NOT_FOUND:
                raise
            missing.append(bot)
    saved = counted(len(versions) - len(missing), "entry", "entries")
    print(printable(f"Saved {saved} in {folder}."))
    if missing:
        print(f"Not saved, as they were connected or have been deleted: {', '.join(missing)}")
    if table.tournament.state == table.tournament.STATE_UPCOMING:
        print(f"{name} has not opened, so these versions may still change.")
    for sentence in equal_versions(table):
        print(sentence)


@commands.command()
@online
def extend(
    admin: "AdminClient",
    name: Name,
    deadline: Annotated[
        str | None, typer.Option(metavar="TIME", help="Possible until the tournament opens.")
    ] = None,
    closes: Annotated[str | None, typer.Option(metavar="TIME", help=_TIMES)] = None,
    owner: Annotated[
        str,
        typer.Option(
            metavar="WHO",
            help="Move only this entrant's deadline: an owner, a bot, or an id in the roster.",
        ),
    ] = "",
) -> None:
    """Move the entry deadline or the close to a later time."""
    extended = admin.extend_tournament(
        name, deadline=_time("--deadline", deadline), closes=_time("--closes", closes), owner=owner
    )
    print(describe_tournament(extended))
    if owner:
        opens = local_time(extended.open_time)
        print(printable(f"Only the deadline of {owner} has moved. Play begins at {opens}."))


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


def equal_versions(table: "TournamentStandings") -> list[str]:
    """Return a sentence for each version that several entries have."""
    bots_of = defaultdict(list)
    for bot, version in sorted(_versions(table).items()):
        bots_of[version].append(bot)
    return [
        printable(f"The same code, version {version}, was entered as {' and '.join(bots)}.")
        for version, bots in bots_of.items()
        if len(bots) > 1
    ]


def _versions(table: "TournamentStandings") -> dict[str, str]:
    versions = {row.bot: row.version for row in table.rows}
    versions |= {entry.bot: entry.version for entry in table.excluded}
    return {bot: version for bot, version in versions.items() if version}


def _time(flag: str, text: str | None) -> datetime | None:
    return None if text is None else parse_time(flag, text)
