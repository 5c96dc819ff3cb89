"""Protobuf's wire format, for the messages that are made for every move.

The generated `sixgun.v1._encode_*` modules are built on these functions.
"""

from collections.abc import Sequence
from functools import cache
from typing import Final

_LENGTH_DELIMITED: Final = 2
_LONGEST_CACHED: Final = 4096
_BYTES: Final = [bytes([number]) for number in range(256)]


def varint(number: int) -> bytes:
    """Encode a number that is not negative."""
    if number < 0:
        raise ValueError(f"{number} is negative, and its field is unsigned")
    out = b""
    while number > 0x7F:
        out = out + _BYTES[number & 0x7F | 0x80]
        number >>= 7
    return out + _BYTES[number]


def packed(numbers: Sequence[int]) -> bytes:
    """Encode the body of a repeated number field."""
    out = b""
    for number in numbers:
        out = out + (_BYTES[number] if 0 <= number < 128 else varint(number))
    return out


@cache
def one_byte_fields(tag: int) -> list[bytes]:
    """Return the tag followed by each number below 128, as a field's value or its length."""
    return [varint(tag) + byte for byte in _BYTES[:128]]


class FieldPrefix:
    """Puts an encoded message or a string into a field, which may lie inside other fields."""

    def __init__(self, *fields: int, delimited: bool = False) -> None:
        """Take a path of field numbers, the outermost first.

        With `delimited` the whole begins with its length, as a record does in a log.
        """
        self._tags = [varint(field << 3 | _LENGTH_DELIMITED) for field in reversed(fields)]
        if delimited:
            self._tags.append(b"")
        self._by_size: dict[int, bytes] = {}

    def around(self, body: bytes) -> bytes:
        size = len(body)
        prefix = self._by_size.get(size)
        if prefix is None:
            prefix = self._prefix(size)
            if size <= _LONGEST_CACHED:
                self._by_size[size] = prefix
        return prefix + body

    def _prefix(self, size: int) -> bytes:
        prefix = b""
        for tag in self._tags:
            prefix = tag + varint(len(prefix) + size) + prefix
        return prefix
