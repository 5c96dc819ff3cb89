"""Reads a model's weights and tables."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Arrays: TypeAlias = dict[str, NDArray[Any]]


def reader(folder: Path) -> Callable[[str], Arrays]:
    """Return a function that loads the folder's NAME.npz, once."""

    @cache
    def arrays(name: str) -> Arrays:
        with np.load(folder / f"{name}.npz") as stored:
            return dict(stored)

    return arrays
