"""The stream of a real match, as docs/log-format.md specifies it."""

import hmac
import struct
from typing import Any, Final

from sixgun.support.native import i64, mypyc_attr

_WORDS: Final = struct.Struct(">8I")
_WORD_RANGE: Final = 1 << 32


@mypyc_attr(serializable=True)
class KeyedStream:
    """A virtual subclass of `Stream`, since a compiled class cannot inherit from a plain one."""

    __slots__ = ("_block", "_key", "_prefix", "_used", "_words")

    def __init__(self, key: bytes, prefix: bytes) -> None:
        self._key = key
        self._prefix = prefix
        self._block = 0
        self._words: tuple[int, ...] = ()
        self._used: i64 = 8

    def below(self, bound: i64) -> int:
        # Words past the last whole multiple of the bound would favour small numbers.
        fair = _WORD_RANGE - _WORD_RANGE % bound
        while True:
            if self._used == 8:
                self._next_block()
            word: i64 = self._words[self._used]
            self._used += 1
            if word < fair:
                return word % bound

    def shuffle(self, items: Any) -> None:
        for last in range(len(items) - 1, 0, -1):
            other = self.below(last + 1)
            items[last], items[other] = items[other], items[last]

    def copy(self) -> "KeyedStream":
        twin = KeyedStream(self._key, self._prefix)
        twin._block, twin._words, twin._used = self._block, self._words, self._used
        return twin

    def _next_block(self) -> None:
        block = hmac.digest(self._key, self._prefix + self._block.to_bytes(8, "big"), "sha256")
        self._words, self._used = _WORDS.unpack(block), 0
        self._block += 1
