"""Plans, schedules and intervals, with no database."""

from collections import Counter, defaultdict
from itertools import combinations
from math import comb
from random import Random
from statistics import mean

import pytest

from sixgun.v1.tournament_service_pb2 import TournamentStandings
from sixgun_server.tournaments.plan import Format, among, plan
from sixgun_server.tournaments.schedule import Schedule, Seating
from sixgun_server.tournaments.standings import Outcome, standings

pytestmark = pytest.mark.quick


def field(size):
    return [f"bot{n}" for n in range(size)]


def play_out(form, bots, void=lambda: False):
    """Ends the matches in a random order, with as many under way as fit."""
    schedule, rng, underway, played = Schedule(form, plan(form, bots)), Random(1), [], []
    while True:
        room = {bot: 2 - sum(bot in match.bots for match in underway) for bot in bots}
        for match in list(schedule.due(room, underway)):
            if all(room[bot] for bot in match.bots):
                underway.append(match)
                room |= {bot: room[bot] - 1 for bot in match.bots}
        if not underway:
            return played
        if form.paired:
            assert len({frozenset(match.bots) for match in underway}) == len(underway)
        ended = underway.pop(rng.randrange(len(underway)))
        if not void():
            schedule.record(ended)
            played.append(ended)


def rank(form, bots, outcomes, removed=frozenset()):
    rows = [TournamentStandings.Row(bot=bot) for bot in bots if bot not in removed]
    return standings(form, rows, among(plan(form, bots), set(bots) - removed), outcomes)


@pytest.mark.parametrize(("seats", "per_table"), [(2, 1), (2, 4), (2, 5), (3, 1), (3, 6), (5, 5)])
def test_a_round_robin_plays_every_table_and_shares_the_seats(seats, per_table):
    played = play_out(Format(seats, per_table), field(5))
    tables = Counter(frozenset(match.bots) for match in played)
    assert list(tables.values()) == [per_table] * comb(5, seats)
    assert {match.deal for match in played} == {0}
    taken = Counter(seat for match in played for seat in enumerate(match.bots))
    assert len(taken) == 5 * seats
    assert max(taken.values()) - min(taken.values()) <= (2 if (seats, per_table) == (3, 1) else 0)


def test_free_bots_are_paired_first_and_one_left_over_waits_for_a_busy_one():
    bots, form = field(200), Format(2, 10)
    schedule = Schedule(form, plan(form, bots))
    fits, awaited = schedule.due(dict.fromkeys(bots, 0) | dict.fromkeys(bots[:3], 1), [])
    assert set(fits.bots) == {"bot0", "bot1"} and "bot2" in awaited.bots
    everyone = schedule.due(dict.fromkeys(bots, 2), [])
    assert Counter(bot for match in everyone for bot in match.bots) == dict.fromkeys(bots, 2)


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize(
    ("seats", "entries", "budget"),
    [(2, 12, 60), (2, 12, 200), (2, 199, 5000), (3, 7, 50), (4, 30, 2000), (6, 200, 9000)],
)
def test_a_budget_is_balanced_over_entries_and_opponents(seats, entries, budget, paired):
    form = Format(seats, budget=budget, paired=paired)
    matches, met = Counter(), dict.fromkeys(combinations(sorted(field(entries)), 2), 0)
    tables = plan(form, field(entries))
    for table, count in tables.items():
        matches.update(dict.fromkeys(table, count))
        for pair in combinations(sorted(table), 2):
            met[pair] += count // form.matches_per_deal
    assert 0 <= budget - sum(tables.values()) < entries * form.matches_per_deal
    assert len(matches) == entries and len(set(matches.values())) == 1
    assert max(met.values()) - min(met.values()) <= (1 if seats == 2 else 3)


def test_a_budget_that_covers_a_round_robin_is_one():
    assert plan(Format(3, budget=40), field(6)) == plan(Format(3, 2), field(6))
    assert plan(Format(2, budget=100_000), "ab") == {("a", "b"): 1000}
    assert plan(Format(3, budget=10), "ab") == {}


def test_a_plan_is_the_same_in_every_release():
    """Or an upgrade would change a tournament that is under way, or one that is over."""
    tables = plan(Format(3, budget=18), "abcdefghi")
    assert ["".join(table) for table in tables][::9] == ["aeg", "abe"]
    form = Format(4, 8, paired=True)
    orders = ["".join(match.bots) for match in play_out(form, "abcd")]
    assert orders == ["dabc", "abcd", "bcda", "cdab", "dcba", "cbad", "badc", "adcb"]


@pytest.mark.parametrize("form", [Format(2, 4, 0, True), Format(4, 0, 200, True)])
def test_a_final_plays_each_deal_once_from_every_seat_despite_voids(form):
    rng = Random(2)
    played = play_out(form, field(7), void=lambda: rng.random() < 0.2)
    assert len(played) == len(set(played)) == sum(plan(form, field(7)).values())
    deals = defaultdict(list)
    for match in played:
        deals[frozenset(match.bots), match.deal] += enumerate(match.bots)
    assert all(len(taken) == len(set(taken)) == form.seats**2 for taken in deals.values())


def test_winners_share_a_point_and_a_pairing_counts_who_finished_ahead():
    outcomes = [
        Outcome(Seating(("a", "b", "c")), (1, 1, 1), 3),
        Outcome(Seating(("c", "a", "b")), (1, 2, 3)),
    ]
    table = rank(Format(3, 6), "abc", outcomes)
    assert [
        (r.rank, r.bot, r.points, r.win_share, r.wins, r.ties, r.unplayed) for r in table.rows
    ] == [
        (1, "c", 2, 0.5, 1, 3, 2),
        (2, "a", 1, 0.25, 0, 3, 2),
        (2, "b", 1, 0.25, 0, 3, 2),
    ]
    assert [(p.wins, p.ties, p.losses) for p in table.pairings] == [(1, 3, 0), (0, 3, 1), (0, 3, 1)]


def test_a_bot_that_was_to_meet_a_removed_one_is_not_ranked_lower_for_it():
    form, bots = Format(2, budget=5), field(5)
    ties = [Outcome(Seating(table), (1, 1), count) for table, count in plan(form, bots).items()]
    rows = rank(form, bots, ties, {"bot0"}).rows
    assert sorted(row.points for row in rows) == [0.5, 0.5, 1, 1]
    assert {(row.rank, row.unplayed) for row in rows} == {(1, 0)}


@pytest.mark.parametrize(
    ("form", "luck_goes_to", "width"),
    [
        (Format(2, budget=120), "seat", (0.9, 1.1)),
        (Format(2, budget=240, paired=True), "seat", (0, 0.85)),
        (Format(2, budget=240, paired=True), "bot", (1.15, 2)),
        (Format(3, budget=180, paired=True), "bot", (1.15, 2)),
    ],
)
def test_intervals_cover_the_true_share_whatever_a_deal_does(form, luck_goes_to, width):
    """Luck that goes to a seat cancels over a deal's matches. Luck that suits a bot adds up."""
    bots, rng, runs = field(5), Random(3), 120
    skill = {bot: 0.4 * n for n, bot in enumerate(bots)}
    schedule, found, as_independent = play_out(form, bots), [], []
    for _ in range(runs):
        luck, outcomes = defaultdict(lambda: rng.gauss(0, 2)), []
        for number, match in enumerate(schedule):
            deal = (frozenset(match.bots), match.deal) if match.deal else number
            scores = [
                skill[bot] + luck[deal, seat if luck_goes_to == "seat" else bot] + rng.gauss(0, 0.5)
                for seat, bot in enumerate(match.bots)
            ]
            outcomes.append(Outcome(match, tuple(1 + (it < max(scores)) for it in scores)))
        found += rank(form, bots, outcomes).rows
    truth = {bot: mean(row.win_share for row in found if row.bot == bot) for bot in bots}
    assert mean(row.low <= truth[row.bot] <= row.high for row in found) >= 0.93
    for row in found:
        as_independent.append(3.92 * (row.win_share * (1 - row.win_share)) ** 0.5)
        as_independent[-1] /= (row.wins + row.losses + 3.84) ** 0.5
    assert width[0] < mean(row.high - row.low for row in found) / mean(as_independent) < width[1]
