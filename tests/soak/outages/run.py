"""One deployment's run: play, faults, and then the audit. `launch` starts it in a process."""

import asyncio
import json
import os
import sys
import time
from collections import Counter
from pathlib import Path
from random import Random

from sixgun.client import AdminClient, Client
from tests.soak.audit import audit_outages, demand
from tests.soak.outages.deployment import Deployment
from tests.soak.outages.faults import can_overlap, faults
from tests.soak.outages.player import Player, note

_NAMES = ["ann", "bob", "cal", "dot"]
_CALM_S = (0, 3)
_PATIENCE_S = 150


def rounds(deployment, plan, rng):
    """Yields the faults that are to overlap. Every kind comes once before any comes again."""
    deck, left = [], plan["faults"]
    while left:
        chosen = []
        for _ in range(min(left, rng.randint(*plan["together"]))):
            deck = deck or _one_of_each(deployment, plan["kinds"], rng)
            fits = (one for one in deck if all(can_overlap(one, other) for other in chosen))
            if fault := next(fits, None):
                deck.remove(fault)
                chosen.append(fault)
        left -= len(chosen)
        yield chosen


def _one_of_each(deployment, kinds, rng):
    by_kind = zip(*(faults(deployment, node) for node in deployment.nodes), strict=True)
    deck = [rng.choice(alike) for alike in by_kind if not kinds or alike[0].kind in kinds]
    demand(deck, f"this deployment can have none of {kinds}")
    rng.shuffle(deck)
    return deck


class _Run:
    def __init__(self, deployment, plan):
        self.counts = Counter()
        self.reconnected_s = []
        """For each stream that a round broke, how long after the round began it was back."""
        self.resumed_s = []
        """For each round, how long after its last repair both ladders were playing again."""
        self._deployment, self._plan = deployment, plan
        self._rng = Random(plan["seed"])
        self._playing = []

    async def play(self):
        deployment = self._deployment
        deployment.start_nginx()
        await asyncio.gather(
            *(asyncio.to_thread(deployment.start_node, n) for n in deployment.nodes)
        )
        node = deployment.nodes["one"]
        with AdminClient(f"plain://{node.address}", token=node.admin_token) as admin:
            for name in _NAMES:
                admin.create_owner(name)
            self.players = [
                Player(name, admin.create_bot(name, name), Random(self._rng.random()))
                for name in _NAMES
            ]
        self._playing = [
            asyncio.create_task(player.play(deployment, ladder))
            for player in self.players
            for ladder in deployment.ladders
        ]
        await self._until(
            lambda: all('"hosting"' in each.log() for each in deployment.nodes.values()),
            "a node got no ladder",
        )
        await self._until_all_play()
        for chosen in rounds(deployment, self._plan, self._rng):
            await self._suffer(chosen)
        for player in self.players:
            player.is_leaving.set()
        async with asyncio.timeout(_PATIENCE_S):
            tallies = await asyncio.gather(*self._playing)
        demand(not any(tally.unverified for tally in tallies), "a bot could not verify an ending")

    async def _suffer(self, chosen):
        rng, began = self._rng, time.monotonic()
        delays = [0, *(rng.uniform(0, self._plan["seconds"][0]) for _ in chosen[1:])]
        await asyncio.gather(
            *(
                asyncio.to_thread(_inflict, fault, delay, rng.uniform(*self._plan["seconds"]))
                for fault, delay in zip(chosen, delays, strict=True)
            )
        )
        self.counts.update(fault.kind for fault in chosen)
        self.counts["faults"] += len(chosen)
        self.resumed_s.append(await self._until_all_play())
        for stream in self._streams():
            self.reconnected_s += [at - began for at in stream.welcomed_at if at > began][:1]
        await asyncio.sleep(rng.uniform(*_CALM_S))

    async def _until_all_play(self):
        """Wait until every stream is up and each ladder has had a turn. Returns the wait."""
        began = time.monotonic()

        def all_play():
            moving = {stream.ladder for stream in self._streams() if stream.active_at > began}
            connected = all(stream.is_connected for stream in self._streams())
            return connected and moving == self._deployment.ladders.keys()

        await self._until(all_play, "play has stopped")
        return time.monotonic() - began

    async def _until(self, condition, complaint):
        give_up = time.monotonic() + _PATIENCE_S
        while not condition():
            for task in self._playing:
                demand(not task.done(), f"a bot stopped by itself: {task}")
            demand(time.monotonic() < give_up, complaint)
            await asyncio.sleep(0.1)

    def _streams(self):
        return [stream for player in self.players for stream in player.streams.values()]


def _inflict(fault, delay_s, seconds):
    time.sleep(delay_s)
    note(f"FAULT {fault.kind} ({fault.target}) for {seconds:.0f} s")
    with fault.lasting():
        time.sleep(seconds)
    note(f"MENDED {fault.kind} ({fault.target})")


def main(folder):
    assert os.getpid() == 1, "only the first process of a PID namespace takes the others with it"
    plan = json.loads((folder / "plan.json").read_text())
    deployment = Deployment(folder, plan["engine"], plan["clock"])
    run = _Run(deployment, plan)
    asyncio.run(run.play())
    result = {"reconnected_s": run.reconnected_s, "resumed_s": run.resumed_s}
    note(f"{dict(run.counts)} {result}")
    for name, node in deployment.nodes.items():
        demand("Traceback" not in node.log(), f"node {name} logged a traceback")
    node = deployment.nodes["one"]
    with Client(f"plain://{node.address}", token=node.admin_token) as client:
        result["counts"] = dict(run.counts) | audit_outages(client, deployment.ladders, run.players)
    (folder / "result.json").write_text(json.dumps(result))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
