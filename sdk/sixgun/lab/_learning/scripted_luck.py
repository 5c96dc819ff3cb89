"""Luck that follows a script, and stops the rules when the script runs out."""

from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from itertools import islice
from typing import Any, TypeVar

from sixgun.games.chance import Chance, Stream

T = TypeVar("T")

_script: ContextVar[Iterator[int]] = ContextVar("script")


class DrawsNeeded(BaseException):
    """The rules want more luck. It is no Exception, so a game's own handlers let it through."""

    def __init__(self, bounds: Sequence[int]) -> None:
        self.bounds = tuple(bounds)
        """Those of the next draws: one, or all that a shuffle still needs."""


class ScriptedChance(Chance, Stream):
    """It holds no state, so a game's state can be copied and then played with any script."""

    __slots__ = ()

    def stream(self, label: str) -> Stream:
        return self

    def copy(self) -> Stream:
        return self

    def below(self, bound: int) -> int:
        return _draw([bound])[0] if bound > 1 else 0

    def shuffle(self, items: list[Any]) -> None:
        # The swaps of `Stream.shuffle`. Asking for them all at once saves a replay for each.
        bounds = range(len(items), 1, -1)
        for bound, other in zip(bounds, _draw(bounds), strict=True):
            items[bound - 1], items[other] = items[other], items[bound - 1]


def scripted(draws: Sequence[int], call: Callable[[], T]) -> T:
    """Call rules that use a ScriptedChance. DrawsNeeded leaves their state half changed."""
    token = _script.set(iter(draws))
    try:
        return call()
    finally:
        _script.reset(token)


def _draw(bounds: Sequence[int]) -> list[int]:
    draws = list(islice(_script.get(), len(bounds)))
    if len(draws) < len(bounds):
        raise DrawsNeeded(bounds[len(draws) :])
    return draws
