"""Who is winning, for one who sees both seats' cards, and exactly how lucky each roll was."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from sixgun.games.quickdraw import (
    BUTTERFINGERS,
    DICE,
    DUCK,
    FAN_THE_HAMMER,
    HEAD_START,
    Event,
    View,
)
from sixgun.games.quickdraw.model.files import arrays
from sixgun.games.quickdraw.model.race import Doubles, race

_HEAD_START, _BUTTERFINGERS, _FAN = 0.5, 0.25, 0.2
"""Roughly what a card in hand adds to the log-odds of a match with one duel left."""


class _Side(NamedTuple):
    gunslingers: tuple[int, ...]
    """The one that is out comes first."""
    cards: tuple[int, ...]
    wait: int


def chance(view: View) -> float:
    """Seat 0's chance of winning a match that is not over."""
    a, b = _sides(view)
    if view.phase != View.PHASE_DUEL:
        return float(_with_cards(np.array(_between_duels(a.gunslingers, b.gunslingers)), a, b))
    first, second = (race(rival.gunslingers[0]) for rival in (b, a))
    return float(
        _by_stages(a, b)[first.stage(view.seats[0].faces), second.stage(view.seats[1].faces)]
    )


def dice_rolled(events: Sequence[Event]) -> dict[int, Sequence[int]]:
    """By seat. No move rolls one seat's dice twice."""
    rolled: dict[int, Sequence[int]] = {}
    for event in events:
        match event.WhichOneof("kind"):
            case "rolled":
                rolled[event.rolled.seat] = range(len(DICE))
            case "rerolled":
                rolled[event.rerolled.seat] = event.rerolled.dice[:]
            case "fumbled":
                rolled[event.fumbled.seat] = [event.fumbled.die]
    return rolled


def luck_of_roll(view: View, rolled: dict[int, Sequence[int]]) -> float:
    """Seat 0's chance after a roll, less its mean over every way that those dice could fall."""
    a, b = _sides(view)
    stages, spreads = [], []
    for seat, rival in enumerate((b, a)):
        target, faces = race(rival.gunslingers[0]), view.seats[seat].faces[:]
        dice = rolled.get(seat, ())
        stages.append(target.stage(faces))
        spreads.append(target.start if len(dice) == len(DICE) else target.spread(faces, dice))
    chances = _by_stages(a, b)
    return float(chances[stages[0], stages[1]] - spreads[0] @ chances @ spreads[1])


def _sides(view: View) -> tuple[_Side, _Side]:
    a, b = (
        _Side(
            tuple(one.number for one in (seat.out, *seat.reserve) if one.number),
            (*seat.cards, *[FAN_THE_HAMMER] * seat.fan),
            seat.wait,
        )
        for seat in view.seats
    )
    return a, b


@lru_cache(maxsize=64)
def _by_stages(a: _Side, b: _Side) -> Doubles:
    """Seat 0's chance during a duel, by its stage and then by seat 1's."""
    ours, theirs = a.gunslingers, b.gunslingers
    wins = _duel_wins()
    chances = (
        wins * _between_duels(ours, theirs[1:])
        + wins.T * _between_duels(ours[1:], theirs)
        + (1 - wins - wins.T) * _between_duels(ours, theirs)
    )
    roll = arrays("quickdraw")["roll"]
    for _ in range(b.wait - a.wait):
        chances = roll @ chances
    for _ in range(a.wait - b.wait):
        chances = chances @ roll.T
    return _with_cards(chances, a, b)


@cache
def _duel_wins() -> Doubles:
    """By both stages, the chance that the first seat finishes strictly sooner."""
    roll = arrays("quickdraw")["roll"]
    wins = np.zeros(roll.shape)
    for _ in range(60):
        wins = roll @ wins @ roll.T
        wins[0], wins[:, 0] = 1, 0
    return wins


@lru_cache(maxsize=4096)
def _between_duels(ours: tuple[int, ...], theirs: tuple[int, ...]) -> float:
    if not ours or not theirs:
        return float(bool(ours))
    us, them = race(theirs[0]).start, race(ours[0]).start
    won, lost = us @ _duel_wins() @ them, them @ _duel_wins() @ us
    after = won * _between_duels(ours, theirs[1:]) + lost * _between_duels(ours[1:], theirs)
    return float(after / (won + lost))


def _with_cards(chances: Doubles, a: _Side, b: _Side) -> Doubles:
    duels = len(a.gunslingers) + len(b.gunslingers) - 1
    odds = np.exp((_edge(a, b) - _edge(b, a)) / duels**0.4)
    shifted: Doubles = chances * odds / (chances * odds + 1 - chances)
    return shifted


def _edge(side: _Side, rival: _Side) -> float:
    ducks = rival.cards.count(DUCK)
    head_starts = side.cards.count(HEAD_START)
    butterfingers = side.cards.count(BUTTERFINGERS) - max(0, ducks - head_starts)
    return (
        _HEAD_START * max(0, head_starts - ducks)
        + _BUTTERFINGERS * max(0, butterfingers)
        + _FAN * side.cards.count(FAN_THE_HAMMER)
    )
