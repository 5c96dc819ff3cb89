"""A bot's stream as its ladder's host sees it: an outbox that never makes a match wait."""

import asyncio
import time
from collections import deque
from collections.abc import Callable

from sixgun.v1.play_service_pb2 import BotMessage, Goodbye, PlayRequest
from sixgun_server.config import Limits
from sixgun_server.errors import OverLimit, Refused
from sixgun_server.hosting import messages

FRAME_BYTES = 256 << 10
"""The server's frames stop growing at this size."""
WASTE_PER_SECOND = 500
"""Refused, repeated or empty messages. Useful ones come only as fast as turns go out."""
_BURST_S = 4


class Allowance:
    def __init__(self, per_second: int, what: str) -> None:
        self._per_second = per_second
        self._what = what
        self._left = float(per_second * _BURST_S)
        self._at = time.monotonic()

    def spend(self, count: int) -> None:
        now = time.monotonic()
        earned = (now - self._at) * self._per_second
        self._left, self._at = min(self._left + earned, self._per_second * _BURST_S) - count, now
        if self._left < 0:
            raise OverLimit(f"the stream passed the limit of {self._per_second} {self._what}")


def waste_allowance() -> Allowance:
    return Allowance(WASTE_PER_SECOND, "refused, repeated or empty messages a second")


class LocalLink:
    def __init__(
        self,
        limits: Limits,
        waste: Allowance,
        hear: Callable[[BotMessage, float], bool],
        on_close: Callable[[], None],
        on_turn_sent: Callable[[float], None],
    ) -> None:
        """`hear` takes a message and when it was read, and says whether it was of any use."""
        self.closed = False
        self._hear = hear
        self._on_close = on_close
        self._on_turn_sent = on_turn_sent
        self._outbox: deque[tuple[bytes, float | None]] = deque()
        self._room = self._outbox_bytes = limits.outbox_bytes
        self._error: Refused | None = None
        self._filled = asyncio.Event()
        self._drained = asyncio.Event()
        self._messages = Allowance(
            limits.messages_per_second, "messages a second (limits.messages_per_second)"
        )
        self._waste = waste

    def tell(self, message: bytes, answered_at: float | None = None) -> None:
        """Queue a message. For a turn, `answered_at` is when the answer that led to it was read."""
        if self.closed:
            return
        self._room -= len(message)
        if self._room < 0:
            limit = f"{self._outbox_bytes} unread bytes (limits.outbox_bytes)"
            self.close(OverLimit(f"the bot stopped reading, and passed the limit of {limit}"))
            return
        self._outbox.append((message, answered_at))
        self._filled.set()

    def say_goodbye(self, reason: "Goodbye.Reason.ValueType") -> None:
        self.tell(messages.message(goodbye=Goodbye(reason=reason)))
        self.close()

    async def drained(self) -> None:
        while self._outbox and not self.closed:
            self._drained.clear()
            await self._drained.wait()

    async def send(self, frame: PlayRequest) -> None:
        read_at = time.perf_counter()
        try:
            self._messages.spend(len(frame.messages))
            if not frame.messages:
                self._waste.spend(1)
            for message in frame.messages:
                if self.closed:
                    break
                if not self._hear(message, read_at):
                    self._waste.spend(1)
        except Refused as error:
            self.close(error)

    async def receive(self) -> bytes | None:
        outbox = self._outbox
        while not outbox:
            if self._error is not None:
                raise self._error
            if self.closed:
                return None
            self._filled.clear()
            await self._filled.wait()
        frame: list[bytes] = []
        size, now = 0, time.perf_counter()
        while outbox and (not frame or size + len(outbox[0][0]) <= FRAME_BYTES):
            message, answered_at = outbox.popleft()
            frame.append(message)
            size += len(message)
            if answered_at is not None:
                self._on_turn_sent(now - answered_at)
        self._room += size
        self._drained.set()
        return b"".join(frame)

    def close(self, error: Refused | None = None) -> None:
        if self.closed:
            return
        self.closed, self._error = True, error
        if error is not None:
            self._outbox.clear()
        self._filled.set()
        self._drained.set()
        self._on_close()
