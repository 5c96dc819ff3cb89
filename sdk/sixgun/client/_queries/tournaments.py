"""The calls of TournamentService."""

from collections.abc import Iterator
from datetime import datetime
from functools import cached_property

from google.protobuf.timestamp_pb2 import Timestamp

from sixgun.client._queries.connection import Connection
from sixgun.errors import BadSetup
from sixgun.v1 import tournament_service_pb2 as pb
from sixgun.v1.tournament_service_pb2_grpc import TournamentServiceStub


class TournamentCalls(Connection):
    @cached_property
    def _tournaments(self) -> TournamentServiceStub:
        return TournamentServiceStub(self._channel)

    def tournaments(self, ladder: str = "") -> Iterator[pb.Tournament]:
        """Yield the tournaments of one ladder or of all, starting with the one that opens last."""
        request = pb.ListTournamentsRequest(ladder=ladder)
        for page in self._pages(self._tournaments.ListTournaments, request):
            yield from page.tournaments

    def tournament_standings(self, tournament: str) -> pb.TournamentStandings:
        request = pb.GetTournamentStandingsRequest(tournament=tournament)
        return self._call(self._tournaments.GetTournamentStandings, request).standings

    def enter_tournament(self, tournament: str, bot: str) -> pb.Tournament:
        """Enter a bot, with its owner's token or an admin's. Entering it again is harmless."""
        request = pb.EnterTournamentRequest(tournament=tournament, bot=bot)
        return self._call(self._tournaments.EnterTournament, request).tournament

    def withdraw_from_tournament(self, tournament: str) -> pb.Tournament:
        """Withdraw the owner's entry, with its token, before the tournament opens."""
        request = pb.WithdrawFromTournamentRequest(tournament=tournament)
        return self._call(self._tournaments.WithdrawFromTournament, request).tournament

    def create_tournament(
        self,
        name: str,
        ladder: str = "",
        *,
        matches_per_pairing: int | None = None,
        closes: datetime | None = None,
        opens: datetime | None = None,
        deadline: datetime | None = None,
        budget: int | None = None,
        final: bool = False,
        stages: int | None = None,
        replay_of: str = "",
        top: int | None = None,
    ) -> pb.Tournament:
        """Create a tournament, with `matches_per_pairing` or a `budget`. Needs an admin token.

        By default it opens at the deadline, or at once if it has none. Only a final may leave out
        `closes`. A time with no zone is local. `replay_of` names an earlier tournament, whose
        entries, or those up to the rank `top`, play again at their frozen versions.
        """
        for what, matches in (("a pairing", matches_per_pairing), ("a budget", budget)):
            if matches is not None and not 0 < matches < 1 << 32:
                raise BadSetup(f"{what} cannot have {matches} matches")
        for what, number in (("stages", stages), ("top", top)):
            if number is not None and not 0 < number < 1 << 32:
                raise BadSetup(f"{what} cannot be {number}")
        request = pb.CreateTournamentRequest(
            name=name,
            ladder=ladder,
            matches_per_pairing=matches_per_pairing or 0,
            budget=budget or 0,
            final=final,
            stages=stages or 0,
            replay_of=replay_of,
            top=top or 0,
            open_time=_timestamp(opens),
            close_time=_timestamp(closes),
            deadline=_timestamp(deadline),
        )
        return self._call(self._tournaments.CreateTournament, request).tournament

    def extend_tournament(
        self,
        tournament: str,
        *,
        deadline: datetime | None = None,
        closes: datetime | None = None,
        owner: str = "",
    ) -> pb.Tournament:
        """Move the close or the deadline, or one owner's, to a later time. Needs an admin token."""
        request = pb.ExtendTournamentRequest(
            tournament=tournament,
            deadline=_timestamp(deadline),
            close_time=_timestamp(closes),
            owner=owner,
        )
        return self._call(self._tournaments.ExtendTournament, request).tournament

    def start_tournament(self, tournament: str) -> pb.Tournament:
        """Begin play now, without uploads that are yet to be validated. Needs an admin token."""
        request = pb.StartTournamentRequest(tournament=tournament)
        return self._call(self._tournaments.StartTournament, request).tournament

    def disqualify_entry(
        self, tournament: str, bot: str, reason: str = "", *, undo: bool = False
    ) -> pb.Tournament:
        """Take a bot and all its matches out of a tournament. Needs an admin token."""
        request = pb.DisqualifyEntryRequest(
            tournament=tournament, bot=bot, reason=reason, undo=undo
        )
        return self._call(self._tournaments.DisqualifyEntry, request).tournament

    def cancel_tournament(self, tournament: str) -> pb.Tournament:
        """Cancel a tournament, with an admin token."""
        request = pb.CancelTournamentRequest(tournament=tournament)
        return self._call(self._tournaments.CancelTournament, request).tournament


def _timestamp(time: datetime | None) -> Timestamp | None:
    if time is None:
        return None
    stamp = Timestamp()
    try:
        stamp.FromDatetime(time.astimezone())
    except (ValueError, OverflowError):
        raise BadSetup(f"the time {time} is out of range") from None
    return stamp
