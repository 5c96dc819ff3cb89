"""The tournaments of a hosted ladder. All of it is reloaded from the database after a restart."""

import asyncio
import hmac
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache

import structlog
from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from sixgun.v1.game_pb2 import GameOptions
from sixgun.v1.match_pb2 import MatchSummary
from sixgun_server.callers import Caller
from sixgun_server.hosting.scheduling.bookings import Deal, Fixture
from sixgun_server.store.db.database import Database
from sixgun_server.store.matches import archive
from sixgun_server.store.tournaments import entries, opening, tournaments
from sixgun_server.store.tournaments.field import Entry
from sixgun_server.store.tournaments.tournaments import Scheduled
from sixgun_server.times import wall_ms
from sixgun_server.tournaments.schedule import Seating

log = structlog.get_logger()


class Tournaments:
    def __init__(self, db: Database, ladder_name: str, options: GameOptions) -> None:
        self._db, self._ladder, self._options = db, ladder_name, options
        self._running: dict[str, Scheduled] = {}
        self._loaded_through = 0
        self._loading = asyncio.Lock()
        self._ended_meanwhile: list[MatchSummary] = []

    async def refresh(self) -> None:
        async with self._loading:
            self._ended_meanwhile.clear()
            loaded = await self._db.read(_load, self._ladder, wall_ms())
            self._running, self._loaded_through = loaded
            for summary in self._ended_meanwhile:
                self._record(summary)

    async def store_versions(self, connected: Mapping[str, str], now_ms: int) -> None:
        """Store connected entries' versions until a deadline, and begin play and later stages.

        The next refresh brings in what it has written.
        """
        for name, running in list(self._running.items()):
            if running.deadline_ms is None:
                continue
            if running.frozen:
                has_time = now_ms < running.closes_ms
                if has_time and running.has_next_stage and running.schedule.is_finished:
                    await self._db.write(opening.advance, name, now_ms)
            elif running.opens_ms <= now_ms and not running.field.validating:
                await self._db.write(opening.freeze, name, now_ms)
            elif now_ms < running.deadline_ms and not running.field.form.paired:
                changed = {
                    bot: connected[bot]
                    for bot, entry in running.field.playing.items()
                    if not entry.submitted and connected.get(bot, entry.version) != entry.version
                }
                if changed:
                    await self._db.write(entries.note_versions, name, changed)

    def due(
        self, room: Callable[[Entry], int | None], underway: Sequence[Fixture], now_ms: int
    ) -> Iterator[Fixture]:
        """Yield the matches to start or to keep a seat for, beside those that are under way.

        `room` says how many more matches an entry can take, or None if it is not there to play.
        """
        for name, running in self._running.items():
            is_open = running.frozen or (running.deadline_ms is None and running.opens_ms <= now_ms)
            if is_open and now_ms < running.closes_ms:
                playing = running.field.playing.items()
                rooms = {bot: n for bot, entry in playing if (n := room(entry)) is not None}
                busy = (
                    Seating(each.bots, each.deal.number if each.deal else 0)
                    for each in underway
                    if each.tournament == name
                )
                for seating in running.schedule.due(rooms, busy):
                    yield self._fixture(name, running, seating)

    def entries_at(self, fixture: Fixture, now_ms: int) -> list[Entry]:
        """Return the entries of a match that is yet to start, or none if it is no longer due."""
        running = self._running.get(fixture.tournament)
        if running is None or now_ms >= running.closes_ms:
            return []
        table = [entry for bot in fixture.bots if (entry := running.field.playing.get(bot))]
        submitted = {entry.bot: entry.version for entry in table if entry.submitted}
        return table if (len(table), submitted) == (len(fixture.bots), fixture.submitted) else []

    def entered(self, bot: str, now_ms: int) -> str | None:
        """Name a tournament that has yet to close, and that the bot must be connected for."""
        return next((name for name, _, _ in self._connected_entries(bot, now_ms)), None)

    def other_version(self, bot: str, version: str, now_ms: int) -> tuple[str, str] | None:
        """Name a tournament that has frozen another version of a connected bot, and that one."""
        for name, running, entry in self._connected_entries(bot, now_ms):
            is_fixed = running.deadline_ms is not None and running.deadline_ms <= now_ms
            if is_fixed and entry.version not in ("", version):
                return name, entry.version
        return None

    def ended(self, summary: MatchSummary) -> None:
        """Call this once the match is committed. A void match is left to be played again."""
        if summary.tournament and not summary.result.voided:
            self._record(summary)
            if self._loading.locked():
                self._ended_meanwhile.append(summary)

    def _connected_entries(self, bot: str, now_ms: int) -> Iterator[tuple[str, Scheduled, Entry]]:
        for name, running in self._running.items():
            entry = running.field.playing.get(bot)
            takes_connected = now_ms < running.closes_ms and not running.field.form.paired
            if takes_connected and entry and not entry.submitted:
                yield name, running, entry

    def _record(self, summary: MatchSummary) -> None:
        running = self._running.get(summary.tournament)
        if running and summary.number > self._loaded_through:
            bots = tuple(player.bot for player in summary.players)
            running.schedule.record(Seating(bots, summary.deal))

    def _fixture(self, name: str, running: Scheduled, seating: Seating) -> Fixture:
        table = [running.field.playing[bot] for bot in seating.bots]
        deal, later_deals = None, tuple[Deal, ...]()
        if seating.deal:
            draws = tuple(sorted(entry.draw for entry in table))
            deal, later_deals = _leg(running.deal_key, draws, running.schedule.leg(seating))
        return Fixture(
            tuple(Caller(entry.owner, entry.bot) for entry in table),
            self._options,
            running.time_control,
            tournament=name,
            rules_version=running.rules_version,
            submitted={entry.bot: entry.version for entry in table if entry.submitted},
            deal=deal,
            later_deals=later_deals,
        )


def _load(connection: Connection, ladder: str, now_ms: int) -> tuple[dict[str, Scheduled], int]:
    """Return a ladder's tournaments that are not over, and the last match number counted."""
    through, found = archive.last_number(connection, ladder), {}
    for row in tournaments.not_over(connection, ladder, now_ms):
        try:
            if row.clock is not None:
                found[row.name] = tournaments.scheduled(connection, row, through, now_ms)
        except SQLAlchemyError:
            raise
        except Exception:
            # The ladder and its other tournaments play on.
            log.exception("a tournament cannot be planned", tournament=row.name)
    return found, through


@lru_cache(maxsize=512)
def _leg(
    key: bytes, draws: tuple[int, ...], numbers: tuple[int, ...]
) -> tuple[Deal, tuple[Deal, ...]]:
    """Return a leg's first deal and the rest. A leg that waits is asked for again and again."""
    first, *rest = (_deal(key, draws, number) for number in numbers)
    return first, tuple(rest)


def _deal(key: bytes, draws: Sequence[int], number: int) -> Deal:
    """Derive a deal of a final. Its log reveals nothing of the key, and so of no other deal."""
    label = f"deal {number} of {list(draws)}"
    secret, *nonces = (
        hmac.digest(key, f"{label}, part {part}".encode(), "sha256")
        for part in range(1 + len(draws))
    )
    return Deal(number, secret, tuple(nonces))
