"""Encoded views as NumPy arrays, written straight from the states."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sixgun.games import AnyGame, State
from sixgun.games._rows import Rows
from sixgun.lab._learning.episodes import observation_size


def as_array(rows: Rows) -> NDArray[np.float32]:
    """Return the rows, end to end."""
    numbers = np.frombuffer(rows.numerators, np.uint8).astype(np.float32)
    numbers /= np.frombuffer(rows.denominators, np.uint8)
    numbers.put(list(rows.others), list(rows.others.values()))
    return numbers


def observation(game: AnyGame, state: State[Any], seat: int) -> NDArray[np.float32]:
    """Return what one seat knows."""
    row = Rows(observation_size(game))
    game.observe(state, seat, row)
    return as_array(row)
