"""Finished matches put straight into the archive, with no play."""

from sixgun.v1.match_pb2 import MatchSummary
from sixgun_server.store.matches import archive
from sixgun_server.times import wall_ms

# Recent, so that the bots are still active.
EPOCH_MS = wall_ms() // 1000 * 1000 - 3 * 86_400_000


def ended_ms(number):
    return EPOCH_MS + 1000 * number


def store_results(connection, tables, *, ranks=None, ladder="main", faults=None, **fields):
    """Each table names its bots, as `bot` or `bot@version`, from first to last."""
    first, summaries = archive.last_number(connection, ladder) + 1, []
    for number, table in enumerate(tables, first):
        summary = MatchSummary(
            match_id=f"{ladder}-{number}", ladder=ladder, number=number, **{"rated": True} | fields
        )
        summary.end_time.FromMilliseconds(ended_ms(number))
        for seat, name in enumerate(table):
            bot, _, version = name.partition("@")
            summary.players.add(owner=f"{bot}-owner", bot=bot, version=version or "1")
            rank = ranks[seat] if ranks else seat + 1
            summary.result.seats.add(rank=rank, **(faults or {}).get(bot, {}))
        summaries.append(summary)
    archive.store(connection, [archive.Finished.pack(summary, b"") for summary in summaries])
    return summaries
