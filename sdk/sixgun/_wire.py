"""Protobuf's wire format, for the few messages that are made for every move.

Joining bytes that were made before costs a fraction of building a nested message from keywords,
and messages whose bytes are joined end to end parse as one.
"""

from functools import lru_cache

_LENGTH_DELIMITED = 2


def varint(number: int) -> bytes:
    out = bytearray()
    while number > 0x7F:
        out.append(number & 0x7F | 0x80)
        number >>= 7
    out.append(number)
    return bytes(out)


def nested(body: bytes, *fields: int) -> bytes:
    """A message with `body` at this path of field numbers, the outermost first."""
    return _opening(len(body), fields) + body


def delimited(body: bytes, *fields: int) -> bytes:
    """The same after its length, as a log holds a record."""
    return _delimited_opening(len(body), fields) + body


@lru_cache(maxsize=1 << 14)
def _opening(size: int, fields: tuple[int, ...]) -> bytes:
    opening = b""
    for field in reversed(fields):
        opening = varint(field << 3 | _LENGTH_DELIMITED) + varint(len(opening) + size) + opening
    return opening


@lru_cache(maxsize=1 << 12)
def _delimited_opening(size: int, fields: tuple[int, ...]) -> bytes:
    opening = _opening(size, fields)
    return varint(len(opening) + size) + opening
