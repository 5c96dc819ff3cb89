"""Standings as CSV, for the command and the site."""

import csv
import io
from collections.abc import Iterable, Sequence

from google.protobuf.message import Message

from sixgun.support.text import printable
from sixgun.v1.ladder_service_pb2 import Leaderboard
from sixgun.v1.tournament_service_pb2 import TournamentStandings


def leaderboard_csv(leaderboard: Leaderboard) -> str:
    columns = ("rank", "bot", "owner", "version", "rating", "low", "high", "matches", "provisional")
    return _csv((*columns, "score", "versions_tried", "inactive"), leaderboard.rows)


def tournament_csv(standings: TournamentStandings) -> str:
    """Those who were left out come last, with the reason, no points, and no rank or share."""
    counts = ("points", "wins", "ties", "losses", "unplayed")
    columns = (
        "rank",
        "bot",
        "owner",
        *counts,
        "win_share",
        "low",
        "high",
        "version",
        "submitted",
        "stage",
        "rating",
        "forfeits",
    )
    rows = [[*(_cell(row, column) for column in columns), ""] for row in standings.rows]
    for entry in standings.excluded:
        cells = {"bot": entry.bot, "owner": entry.owner, "version": entry.version}
        rows.append([*(cells.get(it, 0 if it in counts else "") for it in columns), entry.reason])
    return rows_csv([(*columns, "left_out"), *rows])


def rows_csv(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_inert, row) for row in rows)
    return text.getvalue()


def _inert(value: object) -> object:
    if not isinstance(value, str):
        return value
    # A spreadsheet would run text that starts like a formula. Numbers keep their minus sign.
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _csv(columns: Sequence[str], rows: Iterable[Message]) -> str:
    return rows_csv([columns, *([_cell(row, column) for column in columns] for row in rows)])


def _cell(row: Message, column: str) -> object:
    if row.DESCRIPTOR.fields_by_name[column].has_presence and not row.HasField(column):
        return ""
    value = getattr(row, column)
    return "" if column == "rank" and not value else value
