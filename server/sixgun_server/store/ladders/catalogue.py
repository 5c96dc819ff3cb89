"""The ladders as authors see them: their configuration, joined with their stored state."""

from sqlalchemy import Connection

from sixgun.v1.ladder_service_pb2 import Ladder
from sixgun_server.config import Config, LadderConfig
from sixgun_server.errors import NotFound, NotNow
from sixgun_server.store.accounts import sanctions
from sixgun_server.store.ladders import ladders
from sixgun_server.store.submissions import submissions


def configured(config: Config, name: str) -> LadderConfig:
    if name not in config.ladders:
        known = ", ".join(config.ladders)
        raise NotFound(f"there is no ladder {name[:80]!r}; the ladders are {known}")
    return config.ladders[name]


def current(config: Config, name: str) -> LadderConfig:
    """Like `configured`, but refuse a past season."""
    if (ladder := configured(config, name)).past_season:
        raise NotNow(f"ladder {name} is a past season: it is no longer in the server's file")
    return ladder


def all_ladders(connection: Connection, config: Config, now_ms: int) -> list[Ladder]:
    return [ladder(connection, config, name, now_ms) for name in config.ladders]


def ladder(connection: Connection, config: Config, name: str, now_ms: int) -> Ladder:
    settings = configured(config, name)
    state = ladders.state(connection, name, settings)
    described = Ladder(
        name=name,
        game=settings.game,
        options=settings.game_options,
        seats=settings.seats,
        time_control=settings.time_control,
        rated=settings.rated,
        paused=state.paused,
        closed=state.is_closed(now_ms),
        past_season=state.past_season,
        matches_per_hour=settings.matches_per_hour,
        house_bots=settings.house_bots,
        bots=settings.bots,
    )
    if settings.takes_submissions:
        active = submissions.active_versions(connection, name)
        for bot in sorted(active.keys() - sanctions.banned_bots(connection)):
            described.submitted_bots.append(bot)
            described.active_versions[bot] = active[bot]
    if state.closed_ms is not None:
        described.close_time.FromMilliseconds(state.closed_ms)
    return described
