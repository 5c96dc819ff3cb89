"""Keeps the start and the end of what a bot prints."""

import re
import threading

_HEAD_BYTES = 16_000
_TAIL_BYTES = 48_000
_JAVAS_NOTICE = re.compile(rb"Picked up JAVA_TOOL_OPTIONS: -XX:MaxRAM=.*\n")
"""Java prints the settings that the sandbox gives it."""


class OutputLog:
    """Any thread may add to it."""

    def __init__(self) -> None:
        self._size = 0
        self._head = self._tail = b""
        self._lock = threading.Lock()

    def add(self, data: bytes) -> None:
        with self._lock:
            self._size += len(data)
            room = _HEAD_BYTES - len(self._head)
            self._head += data[:room]
            self._tail = (self._tail + data[room:])[-_TAIL_BYTES:]

    def text(self) -> str:
        """Return at most 64 KiB of UTF-8, with no NUL, which PostgreSQL would refuse."""
        with self._lock:
            return self._text()

    def take(self) -> str:
        """Return the text, and start afresh."""
        with self._lock:
            text = self._text()
            self._size, self._head, self._tail = 0, b"", b""
        return text

    def _text(self) -> str:
        left_out = self._size - len(self._head) - len(self._tail)
        gap = f"\n[{left_out:,} bytes left out]\n" if left_out else ""
        kept = _JAVAS_NOTICE.sub(b"", self._head) + gap.encode() + self._tail
        # U+FFFD takes three bytes, so it could triple the size.
        return kept.decode(errors="replace").replace("\ufffd", "?").replace("\0", "?")
