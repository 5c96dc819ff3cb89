"""Encoded views as NumPy arrays, written straight from the states."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sixgun.games import AnyGame
from sixgun.games._rows import Rows
from sixgun.lab._learning.episodes import observation_size
from sixgun.lab._learning.stepping import write_observations


def observations(game: AnyGame, states: list[Any], seats: list[int]) -> NDArray[np.float32]:
    """Return a row for each state, with what its seat knows."""
    numbers = np.zeros(len(states) * observation_size(game), np.float32)
    rows = Rows(numbers.data)
    write_observations(game, states, seats, rows)
    numbers += np.frombuffer(rows.ones, np.uint8)
    return numbers.reshape(len(states), -1)
