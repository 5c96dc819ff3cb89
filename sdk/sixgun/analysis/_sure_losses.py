"""Keeps a model from preferring a move that is sure to lose.

A model only estimates, and knows little of how an option makes a match end. So its choice is played
on by the rules, at random, until one future is found in which the seat has not lost.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import cycle, islice
from random import Random
from typing import Any

from sixgun.analysis._model import Model
from sixgun.games import State

_WORLDS = 100
_FUTURES = 400
"""How many futures of a move must all be lost before it is given up."""
_FUTURES_OF_OTHERS = 150
"""The same for the moves that might replace it, of which there may be dozens."""
_FUTURES_TO_VALUE = 32


def safe_policy(model: Model, view: Any, legal: Sequence[int]) -> dict[int, float]:
    """The model's policy, without the moves that surely lose unless all of them do."""
    odds, futures = model.policy(view, legal), _Futures(model, view)
    kept = {move: share for move, share in odds.items() if futures.has_hope(move)}
    if len(kept) == len(odds):
        return odds
    if kept:
        return {move: share / sum(kept.values()) for move, share in kept.items()}
    hopeful = futures.hopeful(legal)
    return model.policy(view, hopeful) if hopeful else odds


def safe_best(model: Model, view: Any, legal: Sequence[int], played: int) -> tuple[int, float]:
    """As the model's `best`, but a sure loss is never better, and costs all the chance left."""
    better, cost = model.best(view, legal, played)
    futures = _Futures(model, view)
    if futures.has_hope(played):
        if futures.has_hope(better):
            return better, cost
        return model.best(view, sorted({played, *futures.hopeful(legal)}), played)
    odds = safe_policy(model, view, legal)
    better = max(odds, key=odds.__getitem__)
    return (better, futures.chance(better)) if futures.has_hope(better) else (played, 0.0)


class _Futures:
    """What may follow a seat's moves. The same view always gets the same worlds and luck."""

    def __init__(self, model: Model, view: Any) -> None:
        self._model = model
        self._view = view
        self._horizon = model.horizon(view)
        self._worlds: list[State[Any]] = []
        self._hopes: dict[int, bool] = {}

    def has_hope(self, move: int, tries: int = _FUTURES) -> bool:
        if self._horizon is None:
            return True
        if move not in self._hopes:
            self._hopes[move] = False
            for world in self._after(move, tries):
                world.rollout(self._rng, self._horizon)
                if not self._model.has_lost(world, self._view.seat):
                    self._hopes[move] = True
                    break
        return self._hopes[move]

    def hopeful(self, legal: Sequence[int]) -> list[int]:
        return [move for move in legal if self.has_hope(move, _FUTURES_OF_OTHERS)]

    def chance(self, move: int) -> float:
        """The model's estimate of the seat's chance of winning after a move."""
        chances = self._model.chances_at(list(self._after(move, _FUTURES_TO_VALUE)))
        return sum(each[self._view.seat] for each in chances) / len(chances)

    def _after(self, move: int, count: int) -> Iterator[State[Any]]:
        for number in islice(cycle(range(_WORLDS)), count):
            if number == len(self._worlds):
                self._worlds.append(self._model.game.sample(self._view, self._rng))
            world = self._worlds[number].copy()
            world.play(self._view.seat, move)
            yield world

    @cached_property
    def _rng(self) -> Random:
        return Random(self._view.SerializeToString())
