"""The stream of a real match, and the keyed hash behind it, as docs/chance.md specifies them."""

import hashlib
import struct
from typing import Any, Final

from sixgun.support.native import i64, mypyc_attr

_WORDS: Final = struct.Struct(">8I")
_WORD_RANGE: Final = 1 << 32


_BLOCK_BYTES: Final = 64
_INNER_PAD: Final = bytes([byte ^ 0x36 for byte in range(256)])
_OUTER_PAD: Final = bytes([byte ^ 0x5C for byte in range(256)])


class Hmac:
    """HMAC-SHA256 under one key. It hashes the key once, where `hmac.digest` does so every time."""

    __slots__ = ("_inner", "_key", "_outer")

    def __init__(self, key: bytes) -> None:
        self._key = key
        short = key if len(key) <= _BLOCK_BYTES else hashlib.sha256(key).digest()
        block = short.ljust(_BLOCK_BYTES, b"\0")
        self._inner = hashlib.sha256(block.translate(_INNER_PAD))
        self._outer = hashlib.sha256(block.translate(_OUTER_PAD))

    def digest(self, message: bytes) -> bytes:
        inner, outer = self._inner.copy(), self._outer.copy()
        inner.update(message)
        outer.update(inner.digest())
        return outer.digest()

    def __reduce__(self) -> tuple[Any, ...]:
        return Hmac, (self._key,)


@mypyc_attr(serializable=True)
class KeyedStream:
    """A virtual subclass of `Stream`, for the reason that `BuiltInState` is one of `State`."""

    __slots__ = ("_block", "_key", "_prefix", "_used", "_words")

    def __init__(self, key: Hmac, prefix: bytes) -> None:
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
        block = self._key.digest(self._prefix + self._block.to_bytes(8, "big"))
        self._words, self._used = _WORDS.unpack(block), 0
        self._block += 1
