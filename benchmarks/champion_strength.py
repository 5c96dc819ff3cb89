"""`champion` against `search`, on seeds and match counts that were fixed before any run.

python -m benchmarks.champion_strength [GAME SEATS]
"""

import sys
import time

from sixgun import games, lab
from sixgun.loading import load_bot

SEED = 4821
MATCHES = {
    ("quickdraw", 2): 200,
    ("gunslingers", 2): 200,
    ("outlaws", 2): 140,
    ("gunslingers", 4): 120,
    ("outlaws", 4): 60,
}


def measure(game, seats):
    spent = []

    class Timed(load_bot("champion", games.get(game))):
        def act(self, turn):
            began = time.process_time()
            action = super().act(turn)
            spent.append(1000 * (time.process_time() - began))
            return action

    bots, matches = [Timed, *["search"] * (seats - 1)], MATCHES[game, seats]
    bot = lab.arena(game, bots, matches=matches, seed=SEED, adjust=True).bots[0]
    shares = (f"{s.win_share:.1%} ({s.low:.1%} to {s.high:.1%})" for s in (bot, bot.adjusted))
    times = f"{sum(spent) / len(spent):.2f} ms", f"{max(spent):.1f} ms"
    print("", f"`{game}`", seats, matches, *shares, *times, "", sep=" | ", flush=True)


if __name__ == "__main__":
    for table in [(sys.argv[1], int(sys.argv[2]))] if sys.argv[1:] else MATCHES:
        measure(*table)
