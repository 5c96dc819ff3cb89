"""The stages of a final, each of which keeps the better part of the field.

Like a plan, all of this must come out the same in every release, or an upgrade would change a
final that is under way.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain, islice
from math import comb

from sixgun_server.tournaments.plan import (
    MOST_TABLES,
    Format,
    Places,
    Table,
    every_table,
    patterns,
    plan,
)

MOST_STAGES = 10
MOST_IN_ONE_STAGE = 8
"""By default, a larger field plays in stages."""
_FINALISTS = 3
"""With only two, a bot that suits one opponent would beat a better one."""
_LEG_DEALS = 16
"""A leg of this many deals takes about as long as starting its sandboxes does."""
_FEWEST_PATTERNS = 3
"""At two seats, this gives every entry six opponents, however short that makes the legs."""


def stage_sizes(form: Format, entries: int) -> tuple[int, ...]:
    """Return how many entries play each stage. A small field or budget may get fewer stages."""
    finalists = max(_FINALISTS, form.seats)
    wanted = form.stages
    if not wanted:
        halvings = ((entries - 1) // finalists).bit_length()
        wanted = 1 + halvings if entries > MOST_IN_ONE_STAGE else 1
    for stages in range(min(wanted, entries - form.seats + 1), 1, -1):
        last = min(finalists, entries - stages + 1)
        sizes = [entries]
        for left in range(stages - 1, 0, -1):
            kept = round(sizes[-1] * (last / sizes[-1]) ** (1 / left))
            sizes.append(min(max(kept, last + left - 1), sizes[-1] - 1))
        if sum(_one_round(form, size) for size in sizes) <= form.budget // form.matches_per_deal:
            return tuple(sizes)
    return (entries,)


def plan_stages(form: Format, reached: Mapping[str, int]) -> list[dict[Table, int]]:
    """Return, for each stage so far, each table's matches up to the end of that stage.

    `reached` gives each entry's last stage, in the order of the draw. A table that meets again
    keeps its seat order and goes on counting its deals, so no deal comes twice.
    """
    sizes = stage_sizes(form, len(reached))
    if len(sizes) == 1:
        return [plan(replace(form, stages=1), list(reached))]
    plans, so_far = [], Counter[Table]()
    first_order: dict[frozenset[str], Table] = {}
    for stage, deals in enumerate(_budgets(form, sizes)[: max(reached.values())], 1):
        field = [bot for bot, last in reached.items() if last >= stage]
        for places, count in _stage(form.seats, len(field), deals, stage == len(sizes)).items():
            table = tuple(field[place] for place in places)
            so_far[first_order.setdefault(frozenset(table), table)] += count * form.matches_per_deal
        plans.append(dict(so_far))
    return plans


def _one_round(form: Format, entries: int) -> int:
    return min(entries, comb(entries, form.seats))


@lru_cache(maxsize=32)
def _budgets(form: Format, sizes: Sequence[int]) -> list[int]:
    """Share the deals equally among the stages. What one cannot use goes to the later ones."""
    left, budgets = form.budget // form.matches_per_deal, []
    for done, size in enumerate(sizes):
        later = sizes[done + 1 :]
        share = max(left // (1 + len(later)), _one_round(form, size))
        budgets.append(min(share, left - sum(_one_round(form, each) for each in later)))
        left -= sum(_stage(form.seats, size, budgets[-1], not later).values())
    return budgets


@lru_cache(maxsize=128)
def _stage(seats: int, entries: int, deals: int, is_last: bool) -> Mapping[Places, int]:
    """Return each table's deals. Every entry gets as many, at few enough tables for long legs."""
    tables = comb(entries, seats)
    if not tables:
        return {}
    rounds = deals // entries
    distinct = min(max(rounds // _LEG_DEALS, _FEWEST_PATTERNS), rounds, MOST_TABLES // entries)
    if tables <= min(deals, MOST_TABLES) and (
        is_last or tables <= max(distinct, _FEWEST_PATTERNS) * entries
    ):
        return dict.fromkeys(every_table(entries, seats), deals // tables)
    # Neighbours on the circle meet, so that a chain of results links any two entries.
    neighbours = tuple(range(seats))
    chosen = islice(chain([neighbours], patterns(entries, seats, neighbours)), distinct)
    counts = Counter[Places]()
    for number, pattern in enumerate(chosen):
        for by in range(entries):
            table = tuple((at + by) % entries for at in pattern)
            counts[table] += rounds // distinct + (number < rounds % distinct)
    return counts
