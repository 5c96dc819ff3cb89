"""Prints a tournament's standings, for authors and for the operator."""

from typing import TYPE_CHECKING

from sixgun.support.listing import describe_tournament, show_table
from sixgun.support.text import printable

if TYPE_CHECKING:
    from sixgun.v1.tournament_service_pb2 import TournamentStandings


def show_standings(table: "TournamentStandings") -> None:
    print(describe_tournament(table.tournament))
    rows = [_cells(row, has_stages=table.tournament.stages > 1) for row in table.rows]
    # A column that is empty in every row is left out.
    headings = [heading for heading in (rows[0] if rows else ()) if any(it[heading] for it in rows)]
    if rows:
        show_table(headings, ([row[heading] for heading in headings] for row in rows))
    if len(table.stage_sizes) > 1:
        sizes = ", ".join(map(str, table.stage_sizes))
        print(f"Stages of {sizes} entries. The rank goes by the stage reached, then by the rating.")
    for entry in table.excluded:
        print(printable(f"Left out: {entry.bot}, by {entry.owner} ({entry.reason})"))
    for sentence in filter(None, (*table.waiting, table.verdict)):
        print(printable(sentence))


def _cells(row: "TournamentStandings.Row", *, has_stages: bool) -> dict[str, str]:
    has_played = row.wins + row.ties + row.losses
    return {
        ">rank": str(row.rank),
        "bot": row.bot,
        "owner": row.owner,
        ">stage": str(row.stage) if has_stages else "",
        ">rating": f"{round(row.rating):+}" if has_stages and has_played else "",
        ">points": str(round(row.points, 2)),
        ">wins": str(row.wins),
        ">ties": str(row.ties),
        ">losses": str(row.losses),
        ">unplayed": str(row.unplayed),
        ">forfeits": str(row.forfeits or ""),
        ">share": f"{row.win_share:.1%}" if has_played else "",
        "95% interval": f"{row.low:.1%} to {row.high:.1%}" if has_played else "",
        "version": row.version,
    }
