"""Protobuf's wire format, for the messages that are made for every move.

The generated `sixgun.v1._encode_*` modules are built on these functions.
"""

from collections.abc import Sequence
from functools import cache
from typing import Final

from sixgun.support.native import i64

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


class FieldReader:
    """Reads fields with one-byte tags, in the order of their numbers, as protobuf writes them.

    A field that does not come next is taken to be unset. Reading past the end raises IndexError.
    """

    def __init__(self, data: bytes, at: i64) -> None:
        self._data = data
        self._at = at

    def varint(self) -> i64:
        """Read up to eight bytes, which is all that a machine integer is sure to hold."""
        number: i64 = 0
        shift: i64 = 0
        while True:
            byte: i64 = self._data[self._at]
            self._at += 1
            number |= (byte & 0x7F) << shift
            shift += 7
            if byte < 0x80 or shift == 56:
                return number

    def number(self, field: i64) -> i64:
        return self.varint() if self._takes(field << 3) else 0

    def enter(self, field: i64) -> i64:
        """Go into a message field, and return its length."""
        return self.varint() if self._takes(field << 3 | _LENGTH_DELIMITED) else 0

    def body(self, field: i64) -> bytes:
        size = self.enter(field)
        self._at += size
        return self._data[self._at - size : self._at]

    def _takes(self, tag: i64) -> bool:
        if self._data[self._at] != tag:
            return False
        self._at += 1
        return True
