import asyncio
import gc
import weakref

import pytest

from sixgun_server import sweeping
from tests.server.puppet import until


class Knot:
    def __init__(self):
        self.itself = self


@pytest.fixture
async def sweeper(monkeypatch):
    monkeypatch.setattr(sweeping, "_FULL_EVERY_S", 0.5)
    task = asyncio.create_task(sweeping.sweep())
    await asyncio.sleep(0)
    yield
    task.cancel()
    await asyncio.wait([task])
    gc.unfreeze()
    assert gc.isenabled()


async def test_cycles_are_freed_whether_they_die_young_or_old(sweeper):
    assert not gc.isenabled()
    kept = Knot()
    young, old = weakref.ref(Knot()), weakref.ref(kept)
    await until(lambda: young() is None)
    del kept
    await until(lambda: old() is None)
