"""How many times fewer matches `--adjust` needs than repeated deals alone, and what it costs.

python -m benchmarks.adjust_savings [GAME...]
"""

import statistics
import sys
import time

from benchmarks.deal_savings import slipping
from sixgun import analysis, games, lab

DEALS = 600


def measure(game, rival):
    """`heuristic`'s mean over each deal, plain and adjusted, and the mean time that luck took."""
    plain, adjusted, seconds = [], [], 0.0
    for seed in range(1000, 1000 + DEALS):
        won = luck = 0.0
        for seat, bots in enumerate([["heuristic", rival], [rival, "heuristic"]]):
            log = lab.play(game, bots, seed=seed).log
            ranks = [each.rank for each in log.result.seats]
            won += (ranks[seat] == 1) / ranks.count(1) / 2
            began = time.process_time()
            luck += analysis.luck(log)[seat] / 2
            seconds += time.process_time() - began
        plain.append(won)
        adjusted.append(won - luck)
    return plain, adjusted, seconds / DEALS / 2


if __name__ == "__main__":
    for game in sys.argv[1:] or games.NAMES:
        analysis.prepare(games.get(game))
        for name, rival in ("champion", "champion"), ("itself with slips", slipping(game)):
            plain, adjusted, seconds = measure(game, rival)
            saving = statistics.variance(plain) / statistics.variance(adjusted)
            shares = f"{statistics.mean(plain):.1%} plain, {statistics.mean(adjusted):.1%} adjusted"
            print(f"{game} against {name}: {saving:.1f} times, {1000 * seconds:.0f} ms, {shares}")
