"""Our ends of the two pipes to a bot. Writing never blocks, and reading has a time limit."""

import os
import queue
import select
import sys
import threading
from contextlib import suppress

_CHUNK_BYTES = 1 << 16


class PolledPipes:
    """For systems that can poll a pipe."""

    def __init__(self, read_fd: int, write_fd: int) -> None:
        self.read_fd, self.write_fd = read_fd, write_fd
        self.unsent = b""
        os.set_blocking(write_fd, False)
        self._poll = select.poll()
        self._poll.register(read_fd, select.POLLIN)

    def write(self, data: bytes) -> None:
        """Keep what does not fit in the pipe. It is sent during later reads and writes."""
        if self.unsent:
            data, self.unsent = self.unsent + data, b""
        try:
            self.unsent = data[os.write(self.write_fd, data) :]
        except BlockingIOError:
            self.unsent = data
        except OSError:
            pass  # The bot has closed its input. The reader sees whether it has exited.

    def read(self, seconds: float) -> bytes | None:
        """Return b"" at the end of the output, and None if there is nothing yet."""
        if self.unsent:
            self.write(b"")
            seconds = min(seconds, 0.001)
        if self._poll.poll(seconds * 1000):
            return os.read(self.read_fd, _CHUNK_BYTES)
        return None

    def close_input(self) -> None:
        if self.write_fd >= 0:
            self.write(b"")
            os.close(self.write_fd)
            self.write_fd, self.unsent = -1, b""

    def close(self) -> None:
        self.close_input()
        os.close(self.read_fd)


class ThreadedPipes:
    """The same for Windows, where only a thread can wait on a pipe."""

    unsent = b""

    def __init__(self, read_fd: int, write_fd: int) -> None:
        self._to_write: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._chunks: queue.Queue[bytes] = queue.Queue(1)
        self._closed = False
        threading.Thread(target=self._write_all, args=(write_fd,), daemon=True).start()
        threading.Thread(target=self._read_all, args=(read_fd,), daemon=True).start()

    def write(self, data: bytes) -> None:
        self._to_write.put(data)

    def read(self, seconds: float) -> bytes | None:
        try:
            return self._chunks.get(timeout=seconds)
        except queue.Empty:
            return None

    def close_input(self) -> None:
        self._to_write.put(None)

    def close(self) -> None:
        self.close_input()
        self._closed = True
        self.read(0)

    def _write_all(self, fd: int) -> None:
        with suppress(OSError), os.fdopen(fd, "wb") as file:
            while (data := self._to_write.get()) is not None:
                file.write(data)
                file.flush()

    def _read_all(self, fd: int) -> None:
        with os.fdopen(fd, "rb", buffering=0) as file:
            chunk = b"?"
            while chunk and not self._closed:
                chunk = file.read(_CHUNK_BYTES)
                self._chunks.put(chunk)


def open_pipes(read_fd: int, write_fd: int) -> PolledPipes | ThreadedPipes:
    return (ThreadedPipes if sys.platform == "win32" else PolledPipes)(read_fd, write_fd)
