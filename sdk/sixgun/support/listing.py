"""Tables, times and JSON, for the commands that show standings."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sixgun.errors import BadSetup
from sixgun.support.text import counted, printable

if TYPE_CHECKING:
    from google.protobuf.message import Message
    from google.protobuf.timestamp_pb2 import Timestamp

    from sixgun.v1.tournament_service_pb2 import Tournament

AsCsv = Annotated[bool, typer.Option("--csv", help="Print CSV, for a spreadsheet.")]


def one_format(as_csv: bool, as_json: bool) -> None:
    if as_csv and as_json:
        raise BadSetup("give --csv or --json, not both")


def show_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A heading that starts with > has its column set to the right. Nothing is cut short."""
    lines = [[heading.lstrip(">") for heading in headings]]
    lines += [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (
            cell.rjust(width) if heading.startswith(">") else cell.ljust(width)
            for heading, cell, width in zip(headings, line, widths, strict=True)
        )
        print("  ".join(cells).rstrip())


def local_time(time: "Timestamp") -> str:
    return f"{datetime.fromtimestamp(time.seconds).astimezone():%Y-%m-%d %H:%M %Z}"


def parse_time(flag: str, text: str) -> datetime:
    try:
        return datetime.fromisoformat(text.strip()).astimezone()
    except (ValueError, OverflowError):
        raise BadSetup(
            f"{flag} takes a time such as 2030-05-17 or 2030-05-17T18:30Z, not {text!r}"
        ) from None


def as_dict(message: "Message") -> dict[str, Any]:
    from sixgun.support import json_form

    fields = json_form.as_dict(message)
    # Protobuf writes 64-bit integers as strings.
    return fields | {
        field.name: getattr(message, field.name)
        for field in message.DESCRIPTOR.fields
        if field.type == field.TYPE_UINT64
    }


def describe_tournament(tournament: "Tournament") -> str:
    opens, closes, deadline = tournament_times(tournament)
    facts = [f"{opens} to {closes}" if closes else f"from {opens}", tournament_size(tournament)]
    if tournament.final:
        facts.append("a final among submitted bots")
    if tournament.stages > 1:
        is_open = tournament.state == tournament.STATE_OPEN
        stages = f"stage {tournament.stage} of {tournament.stages}"
        facts.append(stages if is_open else f"in {tournament.stages} stages")
    if tournament.replay_of:
        facts.append(f"with the versions of {tournament.replay_of}")
    elif deadline:
        facts.append(f"entry deadline {deadline}")
    state = tournament_state(tournament)
    return printable(f"{tournament.name} on {tournament.ladder} ({state}): {', '.join(facts)}")


def tournament_size(tournament: "Tournament") -> str:
    if tournament.budget:
        return f"up to {counted(tournament.budget, 'match', 'matches')} in all"
    each = "for each table" if tournament.seats > 2 else "a pairing"
    return f"{counted(tournament.matches_per_pairing, 'match', 'matches')} {each}"


def tournament_times(tournament: "Tournament") -> tuple[str, str, str]:
    """Return the opening, the close and the deadline. One that it lacks is empty."""
    return (
        local_time(tournament.open_time),
        local_time(tournament.close_time) if tournament.HasField("close_time") else "",
        local_time(tournament.deadline) if tournament.HasField("deadline") else "",
    )


def tournament_state(tournament: "Tournament") -> str:
    names = {number: name for name, number in tournament.State.items()}
    return names.get(tournament.state, "unknown").removeprefix("STATE_").lower()
