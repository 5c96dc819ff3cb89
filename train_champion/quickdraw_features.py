"""What a learner is told of Quick Draw, which `champion` itself plays from tables.

Each row begins with the tables' own judgement, so a network that passes it on plays as they do.
"""

from collections.abc import Sequence
from math import log

import numpy as np

from sixgun.analysis._network import Groups, floats
from sixgun.games.quickdraw import ACTION_DECK, GAME, GUNSLINGERS, Action, View
from sixgun.games.quickdraw.model import chances, choices

_KINDS = [field.name for field in Action.DESCRIPTOR.fields]
_CARDS = sorted(set(ACTION_DECK))
_MOVES = floats(
    [
        [
            *(action.WhichOneof("kind") == kind for kind in _KINDS),
            *(action.pick.gunslinger == number for number in GUNSLINGERS),
            *(len(action.lock.dice) / 3, len(action.reroll.dice) / 3),
        ]
        for action in GAME.all_actions()
    ]
)


class Choices:
    def __init__(self) -> None:
        self._shared: list[list[float]] = []
        self._judged: list[list[float]] = []
        self._moves: list[int] = []
        self._sizes: list[int] = []

    def add(self, view: View, legal: Sequence[int], also: int | None = None) -> list[int]:
        values = choices.values(view, legal, also)
        best = max(values, key=values.__getitem__)
        self._shared.append([2 * values[best] - 1, *GAME.encode(view)])
        for move, value in values.items():
            self._judged.append([(move == best) - min(2, 50 * (values[best] - value))])
        self._moves += values
        self._sizes.append(len(values))
        return list(values)

    def groups(self) -> Groups:
        rows = np.hstack([floats(self._judged), _MOVES[self._moves]])
        return Groups(floats(self._shared), rows, np.array(self._sizes))


class Standings:
    def __init__(self) -> None:
        self._shared: list[list[float]] = []
        self._rows: list[list[float]] = []

    def add(self, view: View) -> None:
        chance = min(max(chances.chance(view), 1e-3), 1 - 1e-3)
        lead = log(chance / (1 - chance)) / 2
        first, second = map(_side, view.seats)
        self._shared.append([view.phase == View.PHASE_DUEL, len(view.pending)])
        self._rows += [lead, *first, *second], [-lead, *second, *first]

    def groups(self) -> Groups:
        return Groups(floats(self._shared), floats(self._rows), np.full(len(self._shared), 2))


def _side(seat: View.Seat) -> list[float]:
    return [
        *map(seat.cards[:].count, _CARDS),
        *(seat.asked == question for question in View.Question.values()),
        *(seat.gunslingers_left - 2, len(seat.locked) / 3, seat.wait / 2, seat.fan),
    ]
