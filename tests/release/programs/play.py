"""Usage: play.py ADDRESS HOW TOKEN...  Each token's bot plays each game.

HOW is `new` (two matches each), `abandon` (exit in the middle of one) or `resume` (finish those).
"""

import asyncio
import os
import sys
from tempfile import TemporaryDirectory

from sixgun import games
from sixgun.client import play_online

GAMES = ("gunslingers", "outlaws", "quickdraw")
address, how, *tokens = sys.argv[1:]
abandoned = set()


class Noting(games.Bot):
    async def act(self, turn):
        if how == "abandon" and turn.id == 2:
            abandoned.add(turn.match.id)
            if len(abandoned) == len(GAMES):
                os._exit(0)
            await asyncio.Event().wait()
        turn.note(f"turn {turn.id}")
        return turn.rng.choice(turn.legal)


async def main(logs):
    matches = {"new": 2, "abandon": 1, "resume": 0}[how]
    terms = {"server": address, "version": "1", "matches": matches, "save_logs": logs}
    bots = [play_online(Noting, ladder=g, token=token, **terms) for g in GAMES for token in tokens]
    for tally in await asyncio.gather(*bots):
        assert (tally.matches, tally.faults, tally.unverified) == (matches or 1, 0, 0), tally


with TemporaryDirectory() as scratch:
    asyncio.run(main(scratch))
