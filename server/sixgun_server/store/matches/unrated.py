"""Which rated and tournament matches still count, as a query and as a test of a summary.

The ratings leave out the same matches: see `ladders.standings.add_batch`.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from sqlalchemy import ColumnElement, Connection, and_, exists, or_, select

from sixgun.v1.match_pb2 import MatchSummary
from sixgun_server.store.db.schema.matches import matches, seats
from sixgun_server.store.db.schema.standings import tournament_entries as entries
from sixgun_server.times import wall_ms


@dataclass(frozen=True, slots=True)
class Unrated:
    banned_bots: Collection[str] = ()
    closed_ms: Mapping[str, int] = field(default_factory=dict)
    """When each ladder closed or will close, if ever."""
    disqualified: Collection[tuple[str, str]] = ()
    """Each is a tournament and a bot."""

    def correct(self, match: MatchSummary) -> MatchSummary:
        """Clear the summary's `rated` if the match does not count, and give the reason."""
        if (match.rated or match.tournament) and (reason := self._reason(match)):
            match.rated, match.unrated_reason = False, reason
        return match

    def counts(self) -> ColumnElement[bool]:
        """Return the condition that a row of `matches` counts. It offers the planner no index."""
        tests = [matches.c.rated, ~matches.c.voided]
        for ladder, closed_ms in self.closed_ms.items():
            tests.append(or_(matches.c.ladder + "" != ladder, matches.c.ended_ms + 0 <= closed_ms))
        if self.banned_bots:
            seat = seats.alias()
            same = seat.c.ladder == matches.c.ladder, seat.c.number == matches.c.number
            tests.append(~exists().where(*same, (seat.c.bot + "").in_(self.banned_bots)))
        return and_(*tests)

    def _reason(self, match: MatchSummary) -> str:
        if match.result.voided:
            return "it is void"
        for player in match.players:
            if player.bot in self.banned_bots:
                return f"{player.bot} is banned"
            if (match.tournament, player.bot) in self.disqualified:
                return f"{player.bot} is disqualified"
        if not match.rated:
            return ""
        ended_ms = match.end_time.ToMilliseconds() if match.HasField("result") else wall_ms()
        if ended_ms > self.closed_ms.get(match.ladder, ended_ms):
            return "the ladder closed before it ended"
        return ""


def disqualified(connection: Connection) -> set[tuple[str, str]]:
    """Return each tournament and bot whose entry is disqualified."""
    query = select(entries.c.tournament, entries.c.bot).where(entries.c.disqualified.is_not(None))
    return {(tournament, bot) for tournament, bot in connection.execute(query)}
