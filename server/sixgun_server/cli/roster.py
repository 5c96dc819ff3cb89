"""`sixgun-server admin roster`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sixgun.support.text import counted, printable
from sixgun_server.cli.connecting import online
from sixgun_server.cli.tournaments import equal_versions

if TYPE_CHECKING:
    from sixgun.client import AdminClient
    from sixgun.v1.admin_service_pb2 import Student

commands = typer.Typer(
    no_args_is_help=True, help="Invite a class, and see how each student stands."
)


@commands.command("import")
@online
def import_list(
    admin: "AdminClient",
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A CSV file with headings.")],
    id_column: Annotated[
        str, typer.Option(metavar="HEADING", help="The column that tells students apart.")
    ] = "id",
    team_column: Annotated[
        str | None,
        typer.Option(metavar="HEADING", help="Teammates share an owner. Default: team, if any."),
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="Such as windows-1252. Default: Unicode.")
    ] = None,
) -> None:
    """Add a class list's students, and print it as CSV with a personal invite for each.

    Importing again adds the new rows, updates the others, and prints the same invites, except
    that one which was revoked unused is replaced.
    """
    from sixgun.support import class_list

    students = class_list.read(file, id_column, team_column, encoding)
    done = admin.import_roster(students)
    _print_csv(students, ["invite"], [[code] for code in done.invites])
    teams = {class_list.folded(student.team) for student in students} - {""}
    _note(
        f"Read {counted(len(students), 'student')} and {counted(len(teams), 'team')}; "
        f"{done.added:,} new. Each runs: sixgun register NAME --server ADDR --invite CODE"
    )
    for warning in done.warnings:
        _note(warning)


@commands.command()
@online
def report(
    admin: "AdminClient",
    tournament: Annotated[
        str, typer.Option(metavar="NAME", help="Default: go by the latest submissions.")
    ] = "",
) -> None:
    """Print the roster as CSV, with each student's owner, status, version and result."""
    lines = list(admin.roster_report(tournament))
    headings = ["owner", "status", "version"]
    rows: list[list[object]] = [[line.owner, line.status, line.version] for line in lines]
    if tournament:
        headings += ["rank", "win_share", "forfeits", "bot"]
        for row, line in zip(rows, lines, strict=True):
            row += [line.rank, round(line.win_share, 4), line.forfeits] if line.rank else [""] * 3
            row.append(line.bot)
    _print_csv([line.student for line in lines], headings, rows)
    if tournament:
        for sentence in equal_versions(admin.tournament_standings(tournament)):
            _note(sentence)


@commands.command()
@online
def remove(admin: "AdminClient", student_id: Annotated[str, typer.Argument(metavar="ID")]) -> None:
    """Delete a student's row, invite and token. Their owner stays: see erase-owner."""
    admin.remove_student(student_id)
    print(printable(f"Removed {student_id} from the roster."))


def _print_csv(
    students: Sequence["Student"], headings: Sequence[str], added: Sequence[Sequence[object]]
) -> None:
    """Print the students' own columns and then ours. One of theirs that clashes is renamed."""
    from sixgun.support.spreadsheet import rows_csv

    cells = [{cell.column: cell.text for cell in student.cells} for student in students]
    columns = list(dict.fromkeys(column for row in cells for column in row))
    theirs = [f"roster {it}" if it.casefold() in headings else it for it in columns]
    rows = (
        # A cell that was wrapped over several lines is printed on one.
        [*(" ".join(row.get(column, "").split()) for column in columns), *more]
        for row, more in zip(cells, added, strict=True)
    )
    print(rows_csv([[*theirs, *headings], *rows]), end="")


def _note(text: str) -> None:
    typer.echo(printable(text), err=True)
