"""Protobuf's wire format, for the few messages that are made for every move.

Joining bytes that were made before costs a fraction of building a nested message from keywords,
and messages whose bytes are joined end to end parse as one.
"""

_LENGTH_DELIMITED = 2
_LONGEST_KEPT = 1 << 12


def varint(number: int) -> bytes:
    out = bytearray()
    while number > 0x7F:
        out.append(number & 0x7F | 0x80)
        number >>= 7
    out.append(number)
    return bytes(out)


class FieldPrefix(dict[int, bytes]):
    """A path of field numbers, the outermost first.

    `prefix[size]` is what goes before a body of that size to put it there. With `delimited` that
    begins with the length of the whole, as a log holds a record.
    """

    __slots__ = ("_delimited", "_fields")

    def __init__(self, *fields: int, delimited: bool = False) -> None:
        self._fields = fields
        self._delimited = delimited

    def around(self, body: bytes) -> bytes:
        return self[len(body)] + body

    def __missing__(self, size: int) -> bytes:
        opening = b""
        for field in reversed(self._fields):
            opening = varint(field << 3 | _LENGTH_DELIMITED) + varint(len(opening) + size) + opening
        if self._delimited:
            opening = varint(len(opening) + size) + opening
        if size <= _LONGEST_KEPT:
            self[size] = opening
        return opening
