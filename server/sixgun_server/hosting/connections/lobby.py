"""Bots arriving at a ladder, speaking and leaving."""

import asyncio
from collections import deque
from collections.abc import Callable
from math import inf

import structlog

from sixgun.v1.match_pb2 import MatchSummary
from sixgun.v1.play_service_pb2 import BotMessage, Goodbye, Hello, Lapse, Refusal, Welcome
from sixgun_server.callers import Caller
from sixgun_server.errors import Invalid, OverLimit, Refused
from sixgun_server.hosting import messages
from sixgun_server.hosting.clock import GRACE_S
from sixgun_server.hosting.connections.entrant import HOUR_MS, Entrant
from sixgun_server.hosting.connections.link import LocalLink
from sixgun_server.hosting.play import recovery
from sixgun_server.hosting.play.tables import Tables
from sixgun_server.hosting.resources import HostResources
from sixgun_server.hosting.scheduling.offers import Offers
from sixgun_server.hosting.scheduling.scheduler import Scheduler
from sixgun_server.logging_setup import where_raised
from sixgun_server.store.matches import archive, history
from sixgun_server.times import wall_ms

log = structlog.get_logger()

_RESUMED_AT_ONCE = 64
_MATCH_ID_LENGTH = 64

# A few times what it costs to resume a live match, and to replay a finished one.
_REST_PER_MATCH_S = 0.0005
_REST_PER_DECISION_S = 0.0002
_FREE_REST_S = 4.0


class Lobby:
    def __init__(
        self,
        services: HostResources,
        tables: Tables,
        offers: Offers,
        seating: Scheduler,
        seat_soon: Callable[[], None],
    ) -> None:
        self.entrants: dict[str, Entrant] = {}
        self._name = tables.ledger.ladder
        self._services = services
        self._tables = tables
        self._offers = offers
        self._seating = seating
        self._seat_soon = seat_soon
        self._resumptions: dict[LocalLink, asyncio.Task[None]] = {}

    def entrant(self, caller: Caller) -> Entrant:
        return self.entrants.setdefault(caller.bot, Entrant(caller))

    async def connect(self, caller: Caller, hello: Hello) -> LocalLink:
        limits, tables = self._services.config.limits, self._tables
        if len(hello.live_match_ids) > 2 * limits.live_matches_per_owner:
            most = 2 * limits.live_matches_per_owner
            raise OverLimit(f"the hello is past the limit of {most} live match ids")
        if not all(
            each.isalnum() and len(each) <= _MATCH_ID_LENGTH for each in hello.live_match_ids
        ):
            raise Invalid("one of the hello's live match ids is not a match id")
        await self._look_up_last_hour(self.entrant(caller))
        await tables.ledger.wait_committed()
        entrant = self.entrant(caller)
        if entrant.link is not None:
            entrant.link.say_goodbye(Goodbye.REASON_REPLACED)
            entrant = self.entrant(caller)
        link: LocalLink = LocalLink(
            limits,
            entrant.waste,
            lambda message, read_at: self._hear(entrant, link, message, read_at),
            lambda: self._gone(entrant, link),
            tables.metrics.turn_latency.observe,
        )
        now = tables.clock.now()
        entrant.link, entrant.version, entrant.resuming = link, hello.version, True
        entrant.concurrency = min(hello.concurrency, limits.live_matches_per_owner)
        entrant.matches_wanted = hello.match_limit if hello.HasField("match_limit") else inf
        entrant.waiting_since, entrant.told_waiting = now, 0
        entrant.grace_until = min(entrant.grace_until, now)
        self._seating.present[caller.bot] = self._seating.free[caller.bot] = entrant
        if entrant.is_author:
            self._seating.authors[caller.owner] += 1
        game = self._services.config.ladders[self._name].game
        welcome = Welcome(
            owner=caller.owner, bot=caller.bot, game=game, concurrency=entrant.concurrency
        )
        link.tell(messages.message(welcome=welcome))
        missed = [each for each in dict.fromkeys(hello.live_match_ids) if each not in entrant.seats]
        resuming = self._resume(entrant, link, list(entrant.seats), missed)
        self._resumptions[link] = asyncio.create_task(resuming)
        self._seat_soon()
        log.info("bot connected", ladder=self._name, bot=caller.bot, version=hello.version)
        return link

    def grant_grace(self) -> None:
        """Restart every open turn from when its bot is next heard, or when the grace runs out."""
        until = self._tables.clock.now() + GRACE_S
        for entrant in self.entrants.values():
            entrant.grace_until = until

    def excuse(self, bot: str) -> None:
        self.entrants[bot].grace_until = self._tables.clock.now() + GRACE_S

    def see_off(self, entrant: Entrant) -> None:
        """Say goodbye to a bot, if it wants no more matches and has none left."""
        if entrant.seats or entrant.offers or entrant.resuming:
            return
        if entrant.link is None:
            # An author's bot is remembered, for its strikes and its hourly count.
            if entrant.caller.is_visitor:
                self.entrants.pop(entrant.name, None)
        elif not entrant.matches_wanted:
            self._tables.ledger.after_commit(entrant.link.say_goodbye, Goodbye.REASON_FINISHED)

    async def _look_up_last_hour(self, entrant: Entrant) -> None:
        capped = self._services.config.ladders[self._name].matches_per_hour
        if capped and entrant.is_author and entrant.started_ms is None:
            since_ms = wall_ms() - HOUR_MS
            db = self._services.db
            ended = await db.read(archive.ended_since, self._name, entrant.name, since_ms)
            entrant.started_ms = deque(ended + [wall_ms()] * len(entrant.seats))

    async def _resume(
        self, entrant: Entrant, link: LocalLink, live: list[str], missed: list[str]
    ) -> None:
        """A little at a time, so that a bot with many matches does not overflow its outbox."""
        ledger, db = self._tables.ledger, self._services.db
        try:
            if live:
                await self._rest(entrant, len(live) * _REST_PER_MATCH_S)
            for at in range(0, len(live), _RESUMED_AT_ONCE):
                for match_id in live[at : at + _RESUMED_AT_ONCE]:
                    if seat := entrant.seats.get(match_id):
                        seat.match.resume(seat)
                await ledger.wait_committed()
                await link.drained()
            for match_id in missed:
                await ledger.wait_committed()
                ended = await db.read(history.summary, match_id) or MatchSummary()
                if any(player.bot == entrant.name for player in ended.players):
                    await self._rest(entrant, ended.decisions * _REST_PER_DECISION_S)
                    link.tell(await db.read(recovery.missed_ending, match_id, entrant.name))
                else:
                    link.tell(messages.message(lapse=Lapse(match_id=match_id)))
                await link.drained()
        except Refused as error:
            link.close(error)
        except Exception as error:
            log.error("resuming failed", bot=entrant.name, error=where_raised(error))
            link.close(Refused("the server failed; its log says where"))
        else:
            entrant.resuming = False
            self.see_off(entrant)

    async def _rest(self, entrant: Entrant, owed_s: float) -> None:
        """A bot that dials again and again waits, rather than keep the server working for it."""
        now = self._tables.clock.now()
        if entrant.rests_until > now:
            await asyncio.sleep(entrant.rests_until - now)
        entrant.rests_until = max(entrant.rests_until, now - _FREE_REST_S) + owed_s

    def _hear(self, entrant: Entrant, link: LocalLink, message: BotMessage, read_at: float) -> bool:
        if entrant.grace_until > (now := self._tables.clock.now()):
            entrant.grace_until = now
        kind = message.WhichOneof("kind")
        if kind == "answer":
            answer = message.answer
            if seat := entrant.seats.get(answer.match_id):
                return seat.match.answer(seat, link, answer, read_at)
            self._refuse_unknown(link, answer.match_id, answer.turn_id)
        elif kind == "accept":
            return self._offers.accept(entrant, link, message.accept)
        elif kind == "resign":
            if seat := entrant.seats.get(message.resign.match_id):
                return seat.match.resign(seat)
            self._refuse_unknown(link, message.resign.match_id, 0)
        elif kind == "leave":
            entrant.matches_wanted = 0
            self._offers.lapse_all_of(entrant)
            self.see_off(entrant)
        elif kind == "hello":
            raise Invalid("a stream has only one hello")
        return False

    def _refuse_unknown(self, link: LocalLink, match_id: str, turn_id: int) -> None:
        detail = "this bot has no such live match"
        self._tables.refuse(link, match_id, turn_id, Refusal.REASON_UNKNOWN_MATCH, detail)

    def _gone(self, entrant: Entrant, link: LocalLink) -> None:
        self._resumptions.pop(link).cancel()
        entrant.link, entrant.resuming = None, False
        seating = self._seating
        del seating.present[entrant.name]
        seating.free.pop(entrant.name, None)
        if entrant.is_author:
            seating.authors[entrant.caller.owner] -= 1
            if not seating.authors[entrant.caller.owner]:
                del seating.authors[entrant.caller.owner]
        for seat in entrant.seats.values():
            seat.link = None
        self._offers.lapse_all_of(entrant)
        self.see_off(entrant)
        log.info("bot disconnected", ladder=self._name, bot=entrant.name)
