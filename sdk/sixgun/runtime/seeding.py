"""Seeds `random` and `numpy.random`, which a bot may use in place of `turn.rng`."""

import hashlib
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import PathFinder
from typing import Any

_latest: int | None = None


def match_seed(nonce: bytes) -> int:
    """Return the seed for a match. The nonce is in the log, so a replay repeats it."""
    digest = hashlib.sha256(f"sixgun local global {nonce.hex()}".encode()).digest()
    return int.from_bytes(digest[-4:])


def seed_globals(seed: int | None) -> None:
    global _latest
    _latest = seed
    random.seed(seed)
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed(seed)


@contextmanager
def globals_seeded(seed: int | None) -> Iterator[None]:
    """Seed the generators, and afterwards give the caller back their states."""
    numpy = sys.modules.get("numpy")
    state, numpy_state = random.getstate(), numpy and numpy.random.get_state()
    seed_globals(seed)
    try:
        yield
    finally:
        random.setstate(state)
        if numpy:
            if isinstance(numpy_state, tuple):
                # NumPy reads the 624 words one by one, and from a list in half the time.
                numpy_state = (numpy_state[0], numpy_state[1].tolist(), *numpy_state[2:])
            numpy.random.set_state(numpy_state)


class NumPySeeder:
    """On `sys.meta_path`, it gives `numpy.random` the latest seed as soon as that is imported.

    Importing NumPy up front would instead slow the start of every bot that does not use it.
    """

    def find_spec(self, name: str, path: Any = None, target: object = None) -> Any:
        spec: Any = PathFinder.find_spec(name, path) if name == "numpy.random" else None
        if spec is not None:
            run = spec.loader.exec_module
            spec.loader.exec_module = lambda module: (run(module), module.seed(_latest))
        return spec
