"""Garbage collection in small steps, so that it does not hold up play.

Python collects when the number of objects has grown. Steady play frees as many as it makes, so
the turns of every live match pile up unvisited, and then are visited in one long pause.
"""

import asyncio
import gc
import time

_YOUNG_EVERY_S = 0.05
_FULL_EVERY_S = 60.0
_FULL_SHARE = 0.001
"""A full collection visits every live match and finds little: an ended match leaves no cycles."""


async def sweep() -> None:
    """Stands in for Python's own collections, until it is cancelled."""
    gc.disable()
    # What the imports made is here to stay.
    gc.freeze()
    full_at = time.monotonic() + _FULL_EVERY_S
    try:
        while True:
            await asyncio.sleep(_YOUNG_EVERY_S)
            began = time.monotonic()
            if began < full_at:
                gc.collect(1)
                continue
            gc.collect()
            full_at = began + max(_FULL_EVERY_S, (time.monotonic() - began) / _FULL_SHARE)
    finally:
        gc.enable()
