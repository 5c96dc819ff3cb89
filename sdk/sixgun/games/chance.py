"""Where all luck comes from. docs/log-format.md specifies the keyed streams byte for byte."""

import hashlib
import hmac
from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import partial
from random import Random
from typing import Any, cast

from sixgun.games._keyed_stream import KeyedStream

__all__ = ["Chance", "KeyedChance", "RandomChance", "Stream", "commitment", "turn_rng"]

SECRET_BYTES = 32
NONCE_BYTES = 32


class Stream(ABC):
    """The luck of one deck or one seat's dice."""

    __slots__ = ()

    @abstractmethod
    def below(self, bound: int) -> int:
        """Draw a whole number from 0 to `bound - 1`, each as likely as the others."""

    @abstractmethod
    def copy(self) -> "Stream":
        """Return the stream for a copy of the state that holds this one."""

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
        """Return a new stream, at its beginning. Ask for each label once."""


def commitment(secret: bytes) -> bytes:
    """Return the hash that the server publishes before the bots choose their nonces."""
    return hashlib.sha256(secret).digest()


def turn_rng(nonce: bytes, turn_id: int) -> Random:
    """Return a bot's generator for one turn, which tells it nothing of the deal."""
    return Random(int.from_bytes(hmac.digest(nonce, b"sixgun turn v1%d" % turn_id, "sha256")))


class KeyedChance(Chance):
    """The luck of a real match, fixed by the secret and every seat's nonce."""

    __slots__ = ("_key",)

    def __init__(self, secret: bytes, nonces: Iterable[bytes]) -> None:
        self._key = hmac.digest(secret, b"sixgun chance v1" + b"".join(nonces), "sha256")

    def stream(self, label: str) -> Stream:
        return cast("Stream", KeyedStream(self._key, label.encode() + b"\0"))


Stream.register(KeyedStream)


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
