"""Solving Quick Draw: the fewest rolls to each target, and then when to play a card."""

from collections.abc import Iterator
from functools import reduce
from itertools import product
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sixgun import cards
from sixgun.games.quickdraw import DICE, GUNSLINGERS
from sixgun.games.quickdraw.model.choices import DUCKED
from sixgun.games.quickdraw.model.files import FOLDER
from sixgun.games.quickdraw.model.race import ROLL, Target, rough_rolls

Array: TypeAlias = NDArray[Any]

_RACES = 40_000
"""For each target: how many races measure the moves between stages."""
_ROUGH = 64
_FEWEST_VISITS = 500


def write(seed: int) -> None:
    rng = np.random.default_rng(seed)
    tables: dict[str, Any] = {}
    moves = []
    for number in GUNSLINGERS:
        target = Target(number)
        rolls, best = solve(target)
        tables[f"rolls_{number}"] = np.round(rolls * ROLL).astype(np.uint16)
        cells = target.missing.astype(int) * _ROUGH + rough_rolls(tables[f"rolls_{number}"])
        moves.append(_race(target, best, cells, rng))
    starts = np.concatenate([each[0, :_RACES] for each in moves])
    before, rolled, fanned = np.hstack(moves)
    stages = _stages(before)
    roll, fan = (
        _transitions(stages.take(before), stages.take(after)) for after in (rolled, fanned)
    )
    start = np.bincount(stages.take(starts), minlength=len(roll)) / len(starts)
    timing = np.round(_timing(roll, fan, start) * 0xFFFF).astype(np.uint16)
    np.savez_compressed(FOLDER / "quickdraw.npz", stages=stages, roll=roll, timing=timing, **tables)


def solve(target: Target) -> tuple[Array, Array]:
    """By value iteration, for each position: the mean rolls to go, and the best axes as bits."""
    barred = {axes: _barred(target, axes) for axes, _ in _means(target.missing, ())}
    racing = target.missing > 0
    rolls = np.float32(3) * target.missing
    for _ in range(200):
        fewest = np.full(rolls.shape, np.inf, np.float32)
        for axes, mean in _means(rolls, ()):
            if not barred[axes].all():
                np.minimum(fewest, mean + barred[axes], out=fewest)
        before, rolls = rolls, np.where(racing, fewest + 1, np.float32(0))
        if np.abs(rolls - before).max() < 1e-4:
            break
    best = np.zeros(rolls.shape, int)
    for axes, mean in _means(before, ()):
        best[mean + barred[axes] == fewest] = sum(1 << axis for axis in axes)
    return rolls, best


def _means(table: Array, axes: tuple[int, ...]) -> Iterator[tuple[tuple[int, ...], Array]]:
    """The table's mean over each set of axes that extends this one."""
    for axis in range(axes[-1] + 1 if axes else 0, table.ndim):
        mean = table.mean(axis=axis, keepdims=True)
        yield (*axes, axis), mean
        yield from _means(mean, (*axes, axis))


def _barred(target: Target, axes: tuple[int, ...]) -> Array:
    """0 where these dice match and none of them helps yet, and infinity elsewhere."""
    faces = np.ix_(*(DICE[die] if at in axes else [0] for at, die in enumerate(target.dice)))
    shown = [faces[axis] for axis in axes]
    useless = reduce(np.logical_and, [~np.isin(each, list(target.wanted)) for each in shown])
    alike = []
    for trait in (cards.rank, cards.suit):
        of = np.array([trait(card) or 0 for card in range(len(cards.DECK) + 1)])
        alike.append(reduce(np.logical_and, [of[each] == of[shown[0]] for each in shown]))
    return np.where(useless & (alike[0] | alike[1]), np.float32(0), np.float32(np.inf))


def _race(target: Target, best: Array, cells: Array, rng: np.random.Generator) -> Array:
    """For each roll of many races, its cell before, after, and after a Fan in its place."""
    axes = np.arange(len(target.dice))[:, None]
    helps = np.array([[face in target.wanted for face in DICE[die]] for die in target.dice])
    sides = rng.integers(6, size=(len(axes), _RACES))
    moves = []
    while sides.size:
        fresh = rng.integers(6, size=sides.shape)
        rolled = np.where(best[tuple(sides)] >> axes & 1, fresh, sides)
        fanned = np.where(helps[axes, sides], sides, fresh)
        moves.append([cells[tuple(each)] for each in (sides, rolled, fanned)])
        sides = rolled[:, target.missing[tuple(rolled)] > 0]
    return np.hstack(moves)


def _stages(visited: Array) -> Array:
    """By dice missing and rough rolls. A cell that is rarely visited joins its nearest stage."""
    common = np.flatnonzero(np.bincount(visited[visited > 0]) >= _FEWEST_VISITS)
    cells = np.arange(6 * _ROUGH)[:, None]
    distances = np.abs(cells - common) + 1000 * (cells // _ROUGH != common // _ROUGH)
    stages: Array = (1 + distances.argmin(axis=1)).reshape(6, _ROUGH).astype(np.uint8)
    stages[0] = 0
    return stages


def _transitions(before: Array, after: Array) -> Array:
    counts = np.zeros((before.max() + 1,) * 2)
    np.add.at(counts, (before, after), 1)
    counts[0] = np.arange(len(counts)) == 0
    shares: Array = counts / counts.sum(axis=1, keepdims=True)
    return shares


def _timing(roll: Array, fan: Array, start: Array) -> Array:
    """A seat's chance against a rival who plays no card of its own, with the best use of ours.

    It is by our lives and the rival's (from 1), our Head Starts and Fans, and both stages.
    """
    table = np.zeros((3, 3, 4, 4, *roll.shape))
    for lives, rivals, delays, fans in product(range(3), range(3), range(4), range(4)):
        if delays + fans > 3:
            continue
        won = start @ table[lives, rivals - 1, delays, fans] @ start if rivals else 1
        lost = start @ table[lives - 1, rivals, delays, fans] @ start if lives else 0
        with_card = np.zeros(roll.shape)
        if delays:
            spent = table[lives, rivals, delays - 1, fans]
            with_card = (1 - DUCKED) * roll @ roll @ spent + DUCKED * spent
        if fans:
            with_card = np.maximum(with_card, fan @ table[lives, rivals, delays, fans - 1] @ roll.T)
        chances = np.zeros(roll.shape)
        for _ in range(150):
            standoff = start @ chances @ start
            chances = np.maximum(roll @ chances @ roll.T, with_card)
            chances[0], chances[:, 0], chances[0, 0] = won, lost, standoff
        table[lives, rivals, delays, fans] = chances
    return table
