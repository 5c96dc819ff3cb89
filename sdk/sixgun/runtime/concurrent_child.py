"""In a Python bot's process: joins the pipe to the concurrent runner."""

import asyncio
import threading
from collections import deque
from contextlib import suppress

from sixgun.games import AnyBot
from sixgun.runtime.channel import Channel
from sixgun.runtime.concurrent import ConcurrentRunner
from sixgun.v1.pipe_pb2 import BotFault, FromBot, HookDone, ToBot


class _PipeWriter:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    def answer(self, match_id: str, turn_id: int, move: int | None, note: str) -> None:
        reply = FromBot()
        answer = reply.answer
        answer.match_id, answer.turn_id, answer.note = match_id, turn_id, note
        if move is None:
            answer.failed = True
        else:
            answer.action_id = move
        self._channel.send(reply)

    def fault(self, text: str) -> None:
        self._channel.send_fault(BotFault(), text)

    def finished(self) -> None:
        self._channel.send(FromBot(done=HookDone()))


async def serve(bot: type[AnyBot], channel: Channel, concurrency: int) -> None:
    """Play until the input closes."""
    loop, runner = (
        asyncio.get_running_loop(),
        ConcurrentRunner(bot, concurrency, _PipeWriter(channel)),
    )
    arrivals: deque[ToBot] = deque()

    def deliver() -> None:
        while arrivals:
            message = arrivals.popleft()
            if kind := message.WhichOneof("kind"):
                getattr(runner, kind)(getattr(message, kind))
        runner.dispatch()

    def listen() -> None:
        with suppress(RuntimeError):  # The loop has closed.
            while (message := channel.receive()) is not None:
                arrivals.append(message)
                if not channel.has_messages:
                    loop.call_soon_threadsafe(deliver)
            loop.call_soon_threadsafe(running.cancel)

    running = asyncio.create_task(runner.run())
    threading.Thread(target=listen, name="sixgun-pipe", daemon=True).start()
    with suppress(asyncio.CancelledError):
        await running
