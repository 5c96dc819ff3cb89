"""Compressing a log as it grows, so that ending a long match holds up no other."""

import zlib

PIECE_BYTES = 64 << 10
"""About a millisecond of work."""


def gzipped(data: bytes) -> bytes:
    return GrowingGzip().finish(data)


class GrowingGzip:
    """Makes one gzip member of a buffer that is only ever appended to."""

    def __init__(self) -> None:
        # A compressor takes 256 KiB, and most logs end before they need one.
        self._compressor: zlib._Compress | None = None
        self._read = 0
        self._packed = bytearray()

    def keep_up(self, data: bytes | bytearray) -> None:
        if len(data) - self._read >= PIECE_BYTES:
            self._compress(data)

    def finish(self, data: bytes | bytearray) -> bytes:
        rest = self._compress(data).flush()
        return bytes(self._packed + rest)

    def _compress(self, data: bytes | bytearray) -> "zlib._Compress":
        compressor = self._compressor = self._compressor or zlib.compressobj(3, wbits=31)
        self._packed += compressor.compress(data[self._read :])
        self._read = len(data)
        return compressor
