"""A Python bot's end of the pipe protocol."""

import os
import sys
import threading
from collections import deque

from sixgun.runtime.protocol import Frames, delimited
from sixgun.v1.pipe_pb2 import BotFault, FromBot, ToBot

_MAX_TEXT = 20_000


class Channel:
    """One thread may receive, and any may send."""

    def __init__(self, read_fd: int, write_fd: int) -> None:
        if sys.platform == "win32":
            import msvcrt

            read_fd = msvcrt.open_osfhandle(read_fd, os.O_RDONLY)
            write_fd = msvcrt.open_osfhandle(write_fd, 0)
        self.read_fd, self.write_fd = read_fd, write_fd
        for fd in read_fd, write_fd:
            os.set_inheritable(fd, False)
        self._frames = Frames(1 << 30)
        self._received: deque[bytes] = deque()
        self._lock = threading.RLock()

    @property
    def has_messages(self) -> bool:
        """Whether `receive` would return without reading."""
        return bool(self._received)

    def receive(self) -> ToBot | None:
        """Wait for the next message. None means that the input has closed."""
        received = self._received
        while not received:
            data = os.read(self.read_fd, 1 << 16)
            if not data:
                return None
            # Nearly every read is one whole message, whose length takes two bytes.
            size = len(data) - 2
            is_whole = size > 127 and data[0] == size & 0x7F | 0x80 and data[1] == size >> 7 < 128
            if is_whole and not self._frames.pending:
                return ToBot.FromString(data[2:])
            received += self._frames.feed(data)
        return ToBot.FromString(received.popleft())

    def send(self, message: FromBot) -> None:
        self.write(delimited(message.SerializeToString()))

    def write(self, data: bytes) -> None:
        """Write messages that already follow their lengths."""
        with self._lock:
            try:
                while data:
                    data = data[os.write(self.write_fd, data) :]
            except OSError:
                pass  # The parent has gone, which the next `receive` shows.

    def send_fault(self, fault: BotFault, text: str) -> None:
        fault.message = fitted(text)
        self.send(FromBot(fault=fault))

    def send_warning(self, text: str) -> None:
        self.send(FromBot(warning=fitted(text)))

    def detach(self) -> None:
        """In a forked child: let go of the pipes, so that the parent sees when the bot exits."""
        null = os.open(os.devnull, os.O_RDWR)
        for fd in self.read_fd, self.write_fd:
            os.dup2(null, fd, inheritable=False)
        os.close(null)
        self._lock = threading.RLock()


def fitted(text: str) -> str:
    """Make text valid UTF-8, and short enough for a message."""
    if len(text) > _MAX_TEXT:
        text = f"{text[: _MAX_TEXT // 2]}\n[...]\n{text[-_MAX_TEXT // 2 :]}"
    return text.encode(errors="backslashreplace").decode()
