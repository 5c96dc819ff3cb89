"""Play on every kind of ladder while the server, the bots and their connections are killed.

The seed fixes the faults and the bots' choices. The deals and the timing differ in every run.
"""

import asyncio
import json
from collections import Counter
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from sixgun.client import Client
from sixgun_server import testing
from tests.soak.audit import audit, demand
from tests.soak.diarist import Diarist
from tests.soak.wire import Wire
from tests.soak.witness import Witness

_TERMS = {"clock": "0.5+1.5", "house_bots": [], "matches_per_hour": 0}
LADDERS = {
    name: _TERMS | ladder
    for name, ladder in {
        "gunslingers-2": {"game": "gunslingers", "options": {"rounds": 3}},
        "gunslingers-3": {"game": "gunslingers", "seats": 3, "options": {"rounds": 2}},
        "gunslingers-6": {"game": "gunslingers", "seats": 6},
        "outlaws-2": {"game": "outlaws", "options": {"max_rounds": 4}},
        "outlaws-4": {"game": "outlaws", "seats": 4, "options": {"max_rounds": 3}},
        "quickdraw-beats": {"game": "quickdraw"},
        "quickdraw-live": {"game": "quickdraw", "options": {"pace": "live", "fouls": "called"}},
        "house": {"game": "gunslingers", "seats": 3, "house_bots": ["random"]},
    }.items()
}
_SDK_LADDERS = {
    "sal": ["gunslingers-2", "outlaws-4", "quickdraw-live"],
    "sid": ["gunslingers-3", "outlaws-2", "quickdraw-beats"],
}
_NAMES = ["ann", "bob", "cal", "dot", "eve", "fay"]
_PATIENCE_S = 180


async def soak(seed, kills, turns=600, database=None, go_on=lambda counts: True):
    """Returns counts of what happened.

    The server lives for up to about `turns` turns at a time. `go_on` is asked after each kill.
    """
    settings = {"ladders": LADDERS, "database": database, "limits": {"suspension_minutes": 0}}
    with testing.server(**settings) as server, TemporaryDirectory() as diaries:
        async with Wire(server.address) as wire:
            run = _Run(server, wire, Random(seed), Path(diaries))
            await run.play(kills, turns, go_on)
        complaints = [line for line in server.log().splitlines() if _is_complaint(line)]
        demand(not complaints, "the server complained:\n" + "\n".join(complaints[:5]))
        with Client(server.address, token=server.admin_token) as client:
            _, checked = audit(client, LADDERS, run.witnesses + run.diarists)
    return sum((witness.deeds for witness in run.witnesses), run.counts) + checked


def _is_complaint(line):
    if line.startswith("{"):
        return json.loads(line)["level"] in ("error", "critical")
    return line.startswith("Traceback")


class _Run:
    def __init__(self, server, wire, rng, diaries):
        self.counts = Counter()
        self._server, self._wire, self._rng = server, wire, rng
        tokens = {name: server.add_bot(name) for name in [*_NAMES, *_SDK_LADDERS]}
        self.witnesses = [
            Witness(name, tokens[name], [wire.address], ladder, terms["game"], Random(rng.random()))
            for ladder, terms in LADDERS.items()
            for name in _NAMES[: 1 if terms["house_bots"] else terms.get("seats", 2)]
        ]
        self.diarists = [
            Diarist(
                name,
                tokens[name],
                wire.address,
                {ladder: LADDERS[ladder]["game"] for ladder in ladders},
                diaries / name,
            )
            for name, ladders in _SDK_LADDERS.items()
        ]

    async def play(self, kills, turns, go_on):
        playing = [asyncio.create_task(witness.play()) for witness in self.witnesses]
        try:
            for diarist in self.diarists:
                await diarist.start()
            for _ in range(kills):
                await self._harass(turns)
                await self._restart()
                if not go_on(self.counts):
                    break
            if not self.counts["SDK process kills"]:
                await self._until(self.diarists[0].has_played, "an SDK bot never played")
                await self._kill(self.diarists[0])
            await self._until(self._all_have_played, "a ladder or an SDK bot never played")
            for witness in self.witnesses:
                witness.leave()
            async with asyncio.timeout(_PATIENCE_S):
                await asyncio.gather(*playing, *(diarist.leave() for diarist in self.diarists))
        finally:
            for task in playing:
                task.cancel()
            for diarist in self.diarists:
                await diarist.kill()

    async def _harass(self, turns):
        """One life of the server. Faults are spaced by play, so a slow machine gets no more."""
        rng = self._rng
        for _ in range(rng.randint(3, 10)):
            goal = self._heard() + rng.randint(1, turns // 5)
            await self._until(lambda goal=goal: self._heard() >= goal, "play has stopped")
            if rng.random() < 0.5:
                self.counts["cut connections"] += self._wire.cut_one(Random(rng.random()))
            else:
                rng.choice(self.witnesses).kill()
                self.counts["bot kills"] += 1
        diarist, doomed = rng.choice(self.diarists), rng.random() < 0.5
        demand(not diarist.has_failed(), f"{diarist.name} stopped by itself")
        if doomed and diarist.has_played():
            await self._kill(diarist)

    async def _kill(self, diarist):
        await diarist.kill()
        await diarist.start()
        self.counts["SDK process kills"] += 1

    async def _restart(self):
        self._wire.up = False
        if self.counts["server kills"] % 10 == 9:
            await asyncio.to_thread(self._server.stop)
            await self._start()
            self.counts["server stops"] += 1
            await asyncio.sleep(self._rng.uniform(0, 0.6))
            self._wire.up = False
        self._server.kill()
        self.counts["server kills"] += 1
        await self._start()

    async def _start(self):
        await asyncio.to_thread(self._server.start)
        self._wire.up = True

    def _heard(self):
        return sum(len(witness.heard) for witness in self.witnesses)

    def _all_have_played(self):
        played = {each.ladder for each in self.witnesses if each.sent}
        return played == LADDERS.keys() and all(each.has_played() for each in self.diarists)

    async def _until(self, condition, complaint):
        give_up = asyncio.get_running_loop().time() + _PATIENCE_S
        while not condition():
            demand(asyncio.get_running_loop().time() < give_up, complaint)
            await asyncio.sleep(0.01)
