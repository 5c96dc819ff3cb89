"""Accepts a match for a bot that cannot be loaded, so that it is played and that bot loses it."""

import asyncio
import secrets
from collections.abc import Awaitable
from contextlib import closing, suppress
from typing import Any

from sixgun.games.chance import NONCE_BYTES
from sixgun.v1.play_service_pb2 import Accept, BotMessage, PlayRequest, PlayResponse
from sixgun_server.errors import Refused
from sixgun_server.hosting.api import Link
from sixgun_server.hosting.connections.presence import HEARTBEAT_S


async def accept_one_match(connecting: Awaitable[Link]) -> None:
    async def send(**message: Any) -> None:
        await link.send(PlayRequest(messages=[BotMessage(**message)]))

    with suppress(Refused), closing(await connecting) as link:
        while True:
            try:
                async with asyncio.timeout(HEARTBEAT_S):
                    frame = await link.receive()
            except TimeoutError:
                await send(heartbeat={})
                continue
            if frame is None:
                return
            for message in PlayResponse.FromString(frame).messages:
                if message.HasField("offer"):
                    nonce = secrets.token_bytes(NONCE_BYTES)
                    await send(accept=Accept(match_id=message.offer.match_id, nonce=nonce))
                elif message.HasField("start"):
                    return
