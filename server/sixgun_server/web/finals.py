"""The finals that the pages announce."""

from sixgun.v1.tournament_service_pb2 import Tournament
from sixgun_server.services.tournaments import TournamentService


async def coming_finals(tournaments: TournamentService, ladder: str = "") -> list[Tournament]:
    """Return the finals that have yet to open, on one ladder or on all, the soonest first."""
    latest, _ = await tournaments.page(ladder, 0, "")
    coming = [each for each in latest if each.final and each.state == Tournament.STATE_UPCOMING]
    return sorted(coming, key=lambda final: final.open_time.seconds)
