"""Take a seat: who may sit down, and what becomes of a seat that is left.

A visitor is known only by a key that the browser keeps, so any node can give the seat back.
"""

import asyncio
import hashlib
import random
from collections import Counter
from functools import partial
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError
from starlette.websockets import WebSocket

from sixgun.match import parse_clock
from sixgun.v1.match_pb2 import Challenge, MatchSummary
from sixgun.v1.play_service_pb2 import Hello
from sixgun_server.callers import VISITOR, Caller
from sixgun_server.config import Config, LadderConfig
from sixgun_server.errors import Invalid, NotFound, NotNow, OverLimit
from sixgun_server.services.ladders import LadderService, house_bots
from sixgun_server.services.matches import MatchService
from sixgun_server.web.http import Responder, address
from sixgun_server.web.seat import VisitorSession, receive_text

CLOCK = parse_clock("60+600")
_GREETING_S = 30


class Greeting(BaseModel):
    key: Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
    opponent: Annotated[str, Field(max_length=64)] = ""
    match_id: Annotated[str, Field(pattern=r"^[0-9a-f]{0,64}$")] = ""
    """The match that the browser was playing, which may have ended since."""


def ladders(config: Config) -> list[str]:
    if not config.site.take_a_seat:
        raise NotFound("this server has no seats for visitors")
    return [name for name, settings in config.ladders.items() if settings.house_bots]


def ladder(config: Config, service: LadderService, name: str) -> LadderConfig:
    open_to_visitors, settings = ladders(config), service.settings(name)
    if name not in open_to_visitors:
        raise NotFound(f"ladder {name} has no house bots to play against")
    return settings


class Visitors:
    def __init__(
        self, config: Config, ladders: LadderService, matches: MatchService, responder: Responder
    ) -> None:
        self._config = config
        self._ladders = ladders
        self._matches = matches
        self._new_session = partial(VisitorSession, ladders, matches, responder, config.limits)
        # Each seat's address, from its greeting until its match ends or it is resigned.
        self._taken: dict[VisitorSession, str] = {}
        self._holding: set[asyncio.Task[None]] = set()

    async def close(self) -> None:
        """Let go of held seats without resigning: their matches go on after a restart."""
        for task in self._holding:
            task.cancel()
        await asyncio.gather(*self._holding, return_exceptions=True)

    async def play(self, socket: WebSocket) -> None:
        name = socket.path_params["ladder"]
        settings = ladder(self._config, self._ladders, name)
        try:
            greeting = Greeting.model_validate_json(
                await asyncio.wait_for(receive_text(socket), _GREETING_S)
            )
        except (ValidationError, TimeoutError):
            raise Invalid("the first message must be a greeting with a key") from None
        caller, proof = _identity(greeting.key)
        live = await self._matches.newest_live(name, caller.bot, 1)
        if live and not _is_seated(live[0], caller, proof):
            raise NotNow("another visitor has that name: deal again")
        hello = Hello(ladder=name, version=proof, match_limit=0)
        seat = self._new_session(caller, settings.rules)
        challenge = None
        if match_id := live[0].match_id if live else greeting.match_id:
            hello.live_match_ids.append(match_id)
        else:
            challenge = _challenge(name, settings, caller, greeting.opponent)
            self._check_room(address(socket))
            hello.concurrency = hello.match_limit = 1
        self._taken[seat] = address(socket)
        try:
            await seat.play(socket, hello, challenge)
        finally:
            task = asyncio.create_task(self._hold(seat))
            self._holding.add(task)
            task.add_done_callback(self._holding.discard)

    def _check_room(self, asking: str) -> None:
        limits = self._config.limits
        # After a reload, the seat that was left stands here for a moment beside the new one.
        addresses = Counter({seat.caller: at for seat, at in self._taken.items()}.values())
        if addresses.total() >= limits.visitors:
            raise OverLimit(f"every seat is taken: this server has {limits.visitors} for visitors")
        if addresses[asking] >= limits.visitors_per_address:
            most = limits.visitors_per_address
            raise OverLimit(f"your address has reached its limit of {most} seats")

    async def _hold(self, seat: VisitorSession) -> None:
        try:
            await seat.hold(self._config.limits.visitor_away_seconds)
        finally:
            del self._taken[seat]


def _identity(key: str) -> tuple[Caller, str]:
    """Derive a visitor's name and proof from a key. The name alone could be guessed."""
    digest = hashlib.sha256(key.encode()).hexdigest()
    name = f"visitor-{int(digest[32:], 16) % 10**6:06}"
    return Caller(owner=VISITOR + name, bot=name), digest[:32]


def _is_seated(match: MatchSummary, caller: Caller, proof: str) -> bool:
    return any(player.bot == caller.bot and player.version == proof for player in match.players)


def _challenge(name: str, settings: LadderConfig, caller: Caller, opponent: str) -> Challenge:
    """Challenge the chosen opponent, fill the table with house bots, and shuffle the seats."""
    if opponent and opponent not in settings.house_bots:
        raise Invalid(f"the house bots here are {', '.join(settings.house_bots)}")
    house = house_bots(settings)
    rivals = sorted(house, key=lambda bot: house[bot] != opponent)[: settings.seats - 1]
    bots = random.sample([caller.bot, *rivals], settings.seats)
    return Challenge(ladder=name, bots=bots, time_control=CLOCK)
