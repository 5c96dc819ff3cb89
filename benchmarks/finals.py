"""How often the best bot wins a final, with the server's own plans, schedule and ranking.

The entries' true ratings are normal with a spread of 100 Elo points, and each match is an
independent draw, so pairing the deals cancels no luck.

    python -m benchmarks.finals --budget 2000 --finals 500
"""

import argparse
from collections import Counter
from dataclasses import replace
from random import Random
from typing import NamedTuple

from sixgun.v1.tournament_service_pb2 import TournamentStandings
from sixgun_server.tournaments.plan import Format
from sixgun_server.tournaments.schedule import Schedule, Seating
from sixgun_server.tournaments.stages import plan_stages, stage_sizes
from sixgun_server.tournaments.standings import Outcome, going_through, standings
from sixgun_server.tournaments.verdict import verdict


class Final(NamedTuple):
    table: TournamentStandings
    truth: dict[str, float]
    outcomes: list[Outcome]
    legs: int
    is_clear: bool


def play_final(form: Format, entries: int, seed: int, spread: float = 100) -> Final:
    rng = Random(seed)
    truth = {f"bot{number}": rng.gauss(0, spread) for number in range(entries)}
    sizes = stage_sizes(form, entries)
    form = replace(form, stages=len(sizes))
    reached, room, legs = dict.fromkeys(truth, 1), dict.fromkeys(truth, entries), 0
    outcomes: list[Outcome] = []
    for stage in range(1, len(sizes) + 1):
        *earlier, tables = plan_stages(form, reached)
        schedule = Schedule(form, tables)
        for outcome in outcomes:
            schedule.record(outcome.seating)
        while not schedule.is_finished:
            for first in dict.fromkeys(schedule.due(room, [])):
                legs += 1
                weights = [10 ** (truth[bot] / 400) for bot in first.bots]
                for deal in schedule.leg(first):
                    (winner,) = rng.choices(first.bots, weights)
                    ranks = tuple(1 if bot == winner else 2 for bot in first.bots)
                    outcomes.append(Outcome(Seating(first.bots, deal), ranks))
                    schedule.record(outcomes[-1].seating)
        rows = [TournamentStandings.Row(bot=bot, stage=last) for bot, last in reached.items()]
        # Ranks do not depend on which deal was which, and this is much quicker.
        alike = Counter((seating.bots, ranks) for seating, ranks, _ in outcomes)
        merged = [Outcome(Seating(bots), ranks, count) for (bots, ranks), count in alike.items()]
        table = standings(form, rows, tables, merged)
        if stage < len(sizes):
            reached |= dict.fromkeys(going_through(table, list(truth), sizes[stage]), stage + 1)
    judged = verdict(form, table.rows, outcomes, earlier[-1] if earlier else {})
    return Final(table, truth, outcomes, legs, judged.is_clear)


def tally(form: Format, entries: int, finals: int, spread: float = 100) -> Counter[str]:
    """Play the finals of seeds 0 and up, and count how they came out."""
    counts = Counter[str]()
    for seed in range(finals):
        table, truth, outcomes, legs, is_clear = play_final(form, entries, seed, spread)
        first, second = (truth[row.bot] for row in table.rows[:2])
        counts["best won"] += table.rows[1].rank > 1 and first == max(truth.values())
        counts["called clear"] += is_clear
        counts["wrongly called clear"] += is_clear and first <= second
        counts.update(matches=len(outcomes), legs=legs)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    usual = {"entries": 60, "seats": 2, "budget": 2000, "stages": 0, "finals": 500, "spread": 100}
    for name, default in usual.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    asked = parser.parse_args()
    form = Format(asked.seats, budget=asked.budget, paired=True, stages=asked.stages)
    counts = tally(form, asked.entries, asked.finals, asked.spread)
    print(f"stages of {stage_sizes(form, asked.entries)}, {asked.finals} finals")
    print(f"{counts['matches'] // asked.finals} matches in {counts['legs'] // asked.finals} legs")
    for name in ("best won", "called clear", "wrongly called clear"):
        print(f"{name}: {counts[name] / asked.finals:.1%}")


if __name__ == "__main__":
    main()
