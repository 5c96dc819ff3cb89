"""The commands of `sixgun-server admin` that change many matches at once."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from sixgun.support.commands import AsJson
from sixgun.support.listing import parse_time
from sixgun.support.text import counted, printable
from sixgun_server.cli.connecting import online

if TYPE_CHECKING:
    from sixgun.client import AdminClient

commands = typer.Typer()

DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Say what would change, and change nothing.")
]
Ladder = Annotated[str, typer.Option(metavar="NAME", help="Default: every ladder.")]
Time = Annotated[
    str, typer.Option(metavar="TIME", help="Such as 2030-05-17T18:30Z. Local if no zone.")
]


@commands.command()
@online
def void_range(
    admin: "AdminClient",
    since: Time,
    until: Time,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Everyone is shown this.")],
    ladder: Ladder = "",
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Void every match that ended in a span of time, for good."""
    span = parse_time("--since", since), parse_time("--until", until)
    ids = list(admin.void_range(*span, reason, ladder=ladder, dry_run=dry_run))
    text = f"{'Would void' if dry_run else 'Voided'} {counted(len(ids), 'match', 'matches')}."
    print(json.dumps({"dry_run": dry_run, "match_ids": ids}) if as_json else text)


@commands.command()
@online
def prune(
    admin: "AdminClient",
    before: Time,
    ladder: Ladder = "",
    notes_only: Annotated[bool, typer.Option("--notes-only", help="Keep the logs.")] = False,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Delete old matches' logs and notes, for good. Results and ratings stay."""
    time = parse_time("--before", before)
    logs = notes = size = 0
    for batch in admin.prune(time, ladder=ladder, notes_only=notes_only, dry_run=dry_run):
        logs, notes, size = logs + batch.logs, notes + batch.notes, size + batch.bytes
    totals = {"dry_run": dry_run, "logs": logs, "notes": notes, "bytes": size}
    text = (
        f"{'Would delete' if dry_run else 'Deleted'} {counted(logs, 'log')} and the notes of "
        f"{counted(notes, 'match', 'matches')}: {counted(size, 'byte')}."
    )
    print(json.dumps(totals) if as_json else text)


@commands.command()
@online
def erase_owner(
    admin: "AdminClient",
    name: Annotated[str, typer.Argument(metavar="NAME")],
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Delete an owner's account, bots and notes, for good. Its results get pseudonyms."""
    done = admin.erase_owner(name, dry_run=dry_run)
    if as_json:
        counts = {"matches": done.matches, "live_matches": done.live_matches}
        names = {"owner": done.owner, "bots": list(done.bots), "pseudonym": done.pseudonym or None}
        print(json.dumps({"dry_run": dry_run} | names | counts))
        return
    erase, void, rename = (
        ("Would erase", "void", "rename") if dry_run else ("Erased", "voided", "renamed")
    )
    print(
        printable(f"{erase} {done.owner} and its bots ({', '.join(done.bots) or 'none'}),"),
        f"{void} {counted(done.live_matches, 'live match', 'live matches')},",
        f"and {rename} it in {counted(done.matches, 'result')}"
        + (printable(f" as {done.pseudonym}.") if done.pseudonym else "."),
    )
    print("The logs of its matches keep the names until they are pruned, and so do backups.")
