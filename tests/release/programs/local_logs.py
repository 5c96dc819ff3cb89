"""Prints a digest of the log and the notes of each of many seeded local matches, as JSON."""

import hashlib
import json
from pathlib import Path

from sixgun import lab

TABLES = [
    *(("gunslingers", seats, {}) for seats in (2, 3, 4, 6)),
    ("gunslingers", 2, {"rounds": 4}),
    ("gunslingers", 5, {"rounds": 2}),
    *(("outlaws", seats, {}) for seats in (2, 3, 5)),
    ("outlaws", 4, {"max_rounds": 3}),
    ("quickdraw", 2, {}),
    ("quickdraw", 2, {"pace": "live"}),
    ("quickdraw", 2, {"fouls": "called"}),
    ("quickdraw", 2, {"action_cards": "off"}),
    ("quickdraw", 2, {"pace": "live", "fouls": "called"}),
]
BOTS = ["yardstick.py", "random"]

assert Path(BOTS[0]).exists(), "run this in its own folder, since a log holds the bots' names"
digests = {}
for game, seats, options in TABLES:
    for seed in range(6):
        bots = [BOTS[(seat + seed) % 2] for seat in range(seats)]
        played = lab.play(game, bots, seed=seed, options=options)
        assert not played.faults
        notes = "\n".join(note.text for note in played.notes).encode()
        match = f"{game}, {seats} seats, {options}, seed {seed}"
        digests[f"log of {match}"] = hashlib.sha256(played.log.data).hexdigest()
        digests[f"turns of {match}"] = hashlib.sha256(notes).hexdigest()
print(json.dumps(digests))
