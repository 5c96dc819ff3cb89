"""Where all luck comes from. docs/chance.md specifies the keyed streams byte for byte."""

import hashlib
import hmac
import struct
from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import partial
from random import Random
from typing import Any

__all__ = ["Chance", "KeyedChance", "RandomChance", "Stream", "commitment", "turn_rng"]

SECRET_BYTES = 32
NONCE_BYTES = 32

_WORDS = struct.Struct(">8I")
_WORD_RANGE = 1 << 32


class Stream(ABC):
    """The luck of one deck or one seat's dice."""

    __slots__ = ()

    @abstractmethod
    def below(self, bound: int) -> int:
        """A whole number from 0 to `bound - 1`, each as likely as the others."""

    @abstractmethod
    def copy(self) -> "Stream":
        """The stream for a copy of the state that holds this one."""

    def shuffle(self, items: list[Any]) -> None:
        below = self.below
        for last in range(len(items) - 1, 0, -1):
            other = below(last + 1)
            items[last], items[other] = items[other], items[last]


class Chance(ABC):
    """A match's luck. Streams with different labels do not disturb one another."""

    __slots__ = ()

    @abstractmethod
    def stream(self, label: str) -> Stream:
        """A new stream, at its beginning. Ask for each label once."""


def commitment(secret: bytes) -> bytes:
    return hashlib.sha256(secret).digest()


def turn_rng(nonce: bytes, turn_id: int) -> Random:
    """A bot's own luck for one turn, which tells it nothing of the deal."""
    return Random(int.from_bytes(hmac.digest(nonce, b"sixgun turn v1%d" % turn_id, "sha256")))


class KeyedChance(Chance):
    """The luck of a real match, fixed by the secret and every seat's nonce."""

    __slots__ = ("_key",)

    def __init__(self, secret: bytes, nonces: Iterable[bytes]) -> None:
        self._key = hmac.digest(secret, b"sixgun chance v1" + b"".join(nonces), "sha256")

    def stream(self, label: str) -> Stream:
        return _KeyedStream(self._key, label.encode() + b"\0", 0, [])


class _KeyedStream(Stream):
    __slots__ = ("_block", "_key", "_prefix", "_words")

    def __init__(self, key: bytes, prefix: bytes, block: int, words: list[int]) -> None:
        self._key = key
        self._prefix = prefix
        self._block = block
        self._words = words

    def below(self, bound: int) -> int:
        words = self._words
        # Words past the last whole multiple of the bound would favour small numbers.
        fair = _WORD_RANGE - _WORD_RANGE % bound
        while True:
            if not words:
                block = hmac.digest(self._key, self._prefix + self._block.to_bytes(8), "sha256")
                words += _WORDS.unpack(block)[::-1]
                self._block += 1
            word = words.pop()
            if word < fair:
                return word % bound

    def shuffle(self, items: list[Any]) -> None:
        # The same draws as `below` makes, without a call for a word that is fair for every bound.
        words, fair = self._words, _WORD_RANGE - len(items)
        for bound in range(len(items), 1, -1):
            other = words.pop() % bound if words and words[-1] < fair else self.below(bound)
            items[bound - 1], items[other] = items[other], items[bound - 1]

    def copy(self) -> Stream:
        return _KeyedStream(self._key, self._prefix, self._block, self._words[:])


class RandomChance(Chance, Stream):
    """The luck of a sampled world. Its copies share the generator, so each has its own future."""

    __slots__ = ("_random", "_random_key")

    def __init__(self, rng: Random) -> None:
        self._random = rng.random
        # It ignores the item that it is given, as `next`'s default, and is quicker than a lambda.
        self._random_key = partial(next, iter(rng.random, None))

    def stream(self, label: str) -> Stream:
        return self

    def below(self, bound: int) -> int:
        return int(self._random() * bound)

    def copy(self) -> Stream:
        return self

    def shuffle(self, items: list[Any]) -> None:
        items.sort(key=self._random_key)
