"""The calls of TournamentService."""

from collections.abc import Iterator
from datetime import datetime
from functools import cached_property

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
        """Enter a bot, with its owner's token. Entering the same bot again is harmless."""
        request = pb.EnterTournamentRequest(tournament=tournament, bot=bot)
        return self._call(self._tournaments.EnterTournament, request).tournament

    def withdraw_from_tournament(self, tournament: str) -> pb.Tournament:
        """Withdraw the owner's entry, with its token, before the tournament opens."""
        request = pb.WithdrawFromTournamentRequest(tournament=tournament)
        return self._call(self._tournaments.WithdrawFromTournament, request).tournament

    def create_tournament(
        self,
        name: str,
        ladder: str,
        *,
        matches_per_pairing: int,
        closes: datetime,
        opens: datetime | None = None,
    ) -> pb.Tournament:
        """Create a tournament, with an admin token.

        It opens at once by default. A time with no zone is local.
        """
        if not 0 < matches_per_pairing < 1 << 32:
            raise BadSetup(f"a pairing cannot have {matches_per_pairing} matches")
        request = pb.CreateTournamentRequest(
            name=name, ladder=ladder, matches_per_pairing=matches_per_pairing
        )
        for field, time in ((request.open_time, opens), (request.close_time, closes)):
            if time is not None:
                try:
                    field.FromDatetime(time.astimezone())
                except (ValueError, OverflowError):
                    raise BadSetup(f"the time {time} is out of range") from None
        return self._call(self._tournaments.CreateTournament, request).tournament

    def cancel_tournament(self, tournament: str) -> pb.Tournament:
        """Cancel a tournament, with an admin token."""
        request = pb.CancelTournamentRequest(tournament=tournament)
        return self._call(self._tournaments.CancelTournament, request).tournament
