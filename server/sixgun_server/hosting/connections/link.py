"""The host's end of a bot's stream: rate limits coming in, and a bounded outbox going out."""

import time
from collections.abc import Callable

from sixgun.v1.play_service_pb2 import Goodbye, PlayRequest
from sixgun_server.access.rate_limit import RateLimit
from sixgun_server.config import Limits
from sixgun_server.errors import OverLimit, Refused
from sixgun_server.hosting import messages
from sixgun_server.queues import ClosableQueue

FRAME_BYTES = 256 << 10
"""The server's frames stop growing at this size."""
BURST_S = 4
"""A bot may send this many seconds' worth of messages at once."""


class LocalLink:
    """A `Link` to a ladder on this node. No match ever waits for it."""

    def __init__(
        self,
        limits: Limits,
        on_frame: Callable[[PlayRequest, float], None],
        on_close: Callable[[], None],
        on_turn_sent: Callable[[float], None],
        *,
        ids_only: bool = False,
    ) -> None:
        """`on_frame` gets a frame and when it was read."""
        self.closed = False
        self.ended_by_server = False
        self.ids_only = ids_only
        """Its turns give moves as ids, and not also as actions."""
        self._limits = limits
        self._on_frame = on_frame
        self._on_close = on_close
        self._on_turn_sent = on_turn_sent
        self._outbox = ClosableQueue[tuple[bytes, float | None]](limit=None)
        self._room = limits.outbox_bytes
        self._rate = RateLimit(limits.messages_per_second, limits.messages_per_second * BURST_S)

    def put(self, message: bytes, answered_at: float | None = None) -> None:
        """Queue a message. For a turn, `answered_at` is when the answer that led to it was read."""
        self._room -= len(message)
        if self._room < 0:
            limit = f"{self._limits.outbox_bytes} unread bytes (limits.outbox_bytes)"
            self.close(OverLimit(f"the bot stopped reading, and passed the limit of {limit}"))
        self._outbox.put((message, answered_at))

    def say_goodbye(self, reason: "Goodbye.Reason.ValueType") -> None:
        self.put(messages.message(goodbye=Goodbye(reason=reason)))
        self.ended_by_server = True
        self.close()

    async def wait_until_drained(self) -> None:
        await self._outbox.wait_until_drained()

    async def send(self, frame: PlayRequest) -> None:
        read_at = time.perf_counter()
        try:
            if not self._rate.spend(cost=len(frame.messages)):
                raise OverLimit(
                    f"the stream passed the limit of {self._limits.messages_per_second} "
                    "messages a second (limits.messages_per_second)"
                )
            self._on_frame(frame, read_at)
        except Refused as error:
            self.close(error)

    async def receive(self) -> bytes | None:
        outbox, queued = self._outbox, self._outbox.items
        if not await outbox.wait_for_item():
            return None
        frame: list[bytes] = []
        size, now = 0, time.perf_counter()
        while queued and (not frame or size + len(queued[0][0]) <= FRAME_BYTES):
            message, answered_at = queued.popleft()
            frame.append(message)
            size += len(message)
            if answered_at is not None:
                self._on_turn_sent(now - answered_at)
        self._room += size
        outbox.note_taken()
        return b"".join(frame)

    def close(self, error: Refused | None = None) -> None:
        if not self.closed:
            self.closed = True
            self.ended_by_server |= error is not None
            self._outbox.close(error, drop=error is not None)
            self._on_close()
