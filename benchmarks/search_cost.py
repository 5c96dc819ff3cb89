"""The CPU time of the search bot's decisions: python -m benchmarks.search_cost"""

import time
from statistics import mean

from sixgun import lab
from sixgun_bots.search import GunslingersSearch, OutlawsSearch, QuickdrawSearch


def measure(bot):
    every, searched = [], []

    class Timed(bot):
        def act(self, turn):
            start = time.process_time()
            action = super().act(turn)
            every.append(1000 * (time.process_time() - start))
            if turn.notes:
                searched.append(every[-1])
            return action

    lab.arena(bot.game, [Timed, "heuristic"], matches=20, seed=0, repeat_deals=False)
    print(
        f"{bot.game.name}: {len(searched) / len(every):.0%} of {len(every)} decisions searched, "
        f"{mean(searched):.0f} ms each; {mean(every):.1f} ms over all"
    )


if __name__ == "__main__":
    for bot in GunslingersSearch, OutlawsSearch, QuickdrawSearch:
        measure(bot)
