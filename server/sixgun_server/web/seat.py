"""A visitor at a table: a bot's stream on one side, and a browser on the other."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError
from starlette.websockets import WebSocket, WebSocketDisconnect

from sixgun import games, viewer
from sixgun.engine import game_of, match_of, unwrap, wrap
from sixgun.errors import MalformedAction
from sixgun.games import AnyGame
from sixgun.games.chance import NONCE_BYTES
from sixgun.v1 import play_service_pb2 as pb
from sixgun.v1.game_pb2 import GameAction
from sixgun.v1.match_pb2 import Challenge
from sixgun_server.access.rate_limit import RateLimit
from sixgun_server.callers import Caller
from sixgun_server.config import Limits
from sixgun_server.errors import Invalid, NotFound, NotNow, Refused, Unavailable
from sixgun_server.hosting.api import Link
from sixgun_server.services.ladders import LadderService
from sixgun_server.services.matches import MatchService
from sixgun_server.web import replays
from sixgun_server.web.http import Responder
from sixgun_server.web.rendering import compact
from sixgun_server.web.sockets import PONG, Displaced, race

_DEAL_S = 60
_PARTING_S = 2
"""Time for a resignation to reach a ladder on another node, before the stream closes."""

Uint32 = Annotated[int, Field(ge=0, lt=1 << 32)]


class Command(BaseModel):
    ping: bool = False
    """A page cannot see a WebSocket's own pings, so it sends these to notice a dead connection."""
    resign: bool = False
    turn_id: Uint32 = 0
    move: Uint32 = 0


class VisitorSession:
    def __init__(
        self,
        ladders: LadderService,
        matches: MatchService,
        responder: Responder,
        limits: Limits,
        caller: Caller,
        game: AnyGame,
    ) -> None:
        self.caller = caller
        self._ladders = ladders
        self._matches = matches
        self._responder = responder
        self._limits = limits
        self._game = game
        self._link: Link | None = None
        self._start = pb.Start()
        self._turn = pb.Turn()
        self._match_id = ""
        self._over = self._resigned = self._is_out = False

    async def play(self, socket: WebSocket, hello: pb.Hello, challenge: Challenge | None) -> None:
        """Play until the match ends or the browser goes. Always call `hold` afterwards."""
        self._match_id = "".join(hello.live_match_ids)
        self._link = await self._ladders.connect(self.caller, hello)
        await race(self._forward(socket), self._read_commands(socket), self._deal(challenge))

    async def hold(self, away_s: float) -> None:
        """Hold the seat for a browser that may come back, to any node, and resign if none does.

        A seat that is out has no more to play, and keeps the place that it has earned.
        """
        if self._link is None:
            return
        try:
            with suppress(Refused):
                if self._over or self._is_out or not self._match_id:
                    return
                if self._resigned or not await self._ends_within(away_s):
                    await self._send(resign=pb.Resign(match_id=self._match_id))
                    await self._ends_within(_PARTING_S)
        finally:
            self._link.close()

    async def _ends_within(self, seconds: float) -> bool:
        """Wait for the match or this stream to end. A browser that comes back ends the stream."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                async for message in self._messages():
                    if message.WhichOneof("kind") in ("end", "lapse"):
                        break
            return True
        return False

    async def _deal(self, challenge: Challenge | None) -> None:
        """Start the challenge, if any. Never return, since that would end `play`."""
        if challenge is not None:
            try:
                async with aclosing(self._ladders.challenge(self.caller, challenge)) as matches:
                    # Not wait_for, which on Python 3.11 can swallow the cancellation from `race`.
                    async with asyncio.timeout(_DEAL_S):
                        await anext(matches)
            except TimeoutError:
                # A match that began just as the page was reloaded has taken this one's place.
                if not self._start.HasField("header"):
                    raise NotNow("the house bots are all busy: try again shortly") from None
            except NotNow as refusal:
                # A pause passes, and house bots take a moment to connect after the server starts.
                raise Unavailable(str(refusal)) from None
        await asyncio.Event().wait()

    async def _forward(self, socket: WebSocket) -> None:
        async for message in self._messages():
            async for text in self._translate(message):
                await socket.send_text(text)
            if self._over:
                return

    async def _translate(self, message: pb.ServerMessage) -> AsyncIterator[str]:
        run = self._responder.page_worker.run
        match message.WhichOneof("kind"):
            case "offer":
                self._match_id = message.offer.match_id
                nonce = secrets.token_bytes(NONCE_BYTES)
                await self._send(accept=pb.Accept(match_id=self._match_id, nonce=nonce))
            case "start":
                self._start, self._match_id = message.start, message.start.header.match_id
                yield compact(self._table(message.start))
            case "update":
                update, turn = message.update, self._turn
                self._is_out = update.out
                yield await run(_update, self._start, update)
                if update.turn_id == turn.turn_id and update.legal_ids != turn.legal_ids:
                    turn.view.CopyFrom(update.view)
                    turn.legal_ids[:] = update.legal_ids
                    yield await run(_turn, self._start, turn)
            case "turn":
                self._turn = message.turn
                yield await run(_turn, self._start, message.turn)
            case "withdrawal" if message.withdrawal.timed_out:
                yield compact({"timed_out": True})
            case "refusal" if message.refusal.reason == pb.Refusal.REASON_ILLEGAL:
                yield compact({"refused": message.refusal.detail})
            case "end":
                self._over = True
                yield compact(self._table(message.end) | await self._ending(message.end.seat))
            case "lapse":
                self._over = True
                raise NotFound("that match is no longer on: deal again")
            case "goodbye" if message.goodbye.reason == pb.Goodbye.REASON_REPLACED:
                raise Displaced("this match has moved to another window")
            case "goodbye":
                raise Unavailable("the server is restarting")

    async def _ending(self, seat: int) -> dict[str, Any]:
        stored = await self._matches.finished(self._match_id)
        void_reason = stored.void_reason if stored.result.voided else None
        log = await self._matches.log(self._match_id)
        last = await self._responder.replay_worker.run(replays.last_update, log, seat, void_reason)
        return {"update": last, "over": True}

    def _table(self, message: pb.Start | pb.End) -> dict[str, Any]:
        table = viewer.match_data(self._game, message.header.players)
        return {"match": table | {"match_id": message.header.match_id, "seat": message.seat}}

    async def _read_commands(self, socket: WebSocket) -> None:
        rate = self._limits.site_requests_per_second
        limit = RateLimit(rate, burst=rate)
        while True:
            try:
                command = Command.model_validate_json(await receive_text(socket))
                action = wrap(GameAction, self._game, self._game.action(command.move))
            except (ValidationError, MalformedAction):
                raise Invalid("that is neither a move of this game nor a resignation") from None
            if command.ping:
                await socket.send_text(PONG)
            elif command.resign:
                self._resigned = True
                await self._send(resign=pb.Resign(match_id=self._match_id))
            else:
                answer = pb.Answer(match_id=self._match_id, turn_id=command.turn_id, action=action)
                await self._send(answer=answer)
            limit.spend()
            await limit.wait()

    async def _messages(self) -> AsyncIterator[pb.ServerMessage]:
        assert self._link is not None
        while (frame := await self._link.receive()) is not None:
            for message in pb.PlayResponse.FromString(frame).messages:
                yield message

    async def _send(self, **kind: Any) -> None:
        assert self._link is not None
        await self._link.send(pb.PlayRequest(messages=[pb.BotMessage(**kind)]))


async def receive_text(socket: WebSocket) -> str:
    message = await socket.receive()
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    return str(message.get("text") or "")


def _update(start: pb.Start, update: pb.Update) -> str:
    game = game_of(start.header)
    events = [unwrap(game, event) for event in update.events]
    shown = viewer.update_data(game, start.header.players, unwrap(game, update.view), events)
    own = {"turn_id": update.turn_id, "forfeited": update.forfeited, "resigned": update.resigned}
    own["out"] = update.out
    return compact({"update": shown | own})


def _turn(start: pb.Start, asked: pb.Turn) -> str:
    """Encode a turn as JSON. It runs in a worker, as a turn may offer hundreds of actions."""
    match = match_of(start.header, start.seat, start.nonce)
    turn: games.AnyTurn = games.Turn(
        match,
        asked.turn_id,
        unwrap(match.game, asked.view),
        asked.legal_ids,
        asked.default_id,
        [],  # Updates have told them.
        lambda: asked.left_ms / 1000,
    )
    return compact({"turn": viewer.turn_data(turn)})
