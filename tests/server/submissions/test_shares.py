"""Who gets the slots: the choice of tables, and the queue that all ladders share."""

from collections import Counter
from heapq import heappop, heappush
from math import inf
from random import Random

import pytest

from sixgun.v1.worker_service_pb2 import Assignment, PollRequest
from sixgun_server.callers import LOCAL_WORKER
from sixgun_server.hosting.scheduling.matchmaking import Candidate, Matchmaker
from sixgun_server.hosting.scheduling.seat_time import SeatTime
from sixgun_server.hosting.scheduling.sources.submitted import NEW_SHARE
from sixgun_server.store.submissions import assignments, workers
from sixgun_server.store.submissions.assignments import Job, Priority, Reservation
from tests.server.cluster.helpers import take_lease

pytestmark = pytest.mark.quick


def simulate(shares, seats, slots, matches=inf, house=(), seconds=inf, slow_s=None):
    """Return the tables that are played. Matches take random times, and ratings differ."""
    rng, slow_s = Random(1), slow_s or {}
    matchmaker, seat_time = Matchmaker(seats, rng), SeatTime(seats, {})
    live, busy, tables, now = [], set(), [], 0
    estimates = {bot: (rng.gauss(0, 300), rng.uniform(30, 350)) for bot in (*shares, *house)}
    while len(tables) < matches and now < seconds:
        free = [
            Candidate(bot, bot, bot in house, 1, 0, *estimate)
            for bot, estimate in estimates.items()
            if bot not in busy and not seat_time.owes_s(bot, now)
        ]
        has_room = not busy or len(busy) + seats <= slots
        if table := has_room and matchmaker.next_table(free, shares, slots, not busy):
            tables.append(table)
            busy.update(shares.keys() & table)
            extra_s = sum(slow_s.get(bot, 0) for bot in table)
            heappush(live, (now + rng.expovariate(1) + extra_s, now, table))
        else:
            now, began, ended = heappop(live)
            busy.difference_update(ended)
            delays_s = {bot: 0.1 + slow_s.get(bot, 0) for bot in ended}
            share = min(slots, len(shares)) / (len(shares) + 1)
            seat_time.charge_table(delays_s, len(shares.keys() & ended), began, share, estimates)
    return tables


@pytest.mark.parametrize(("quick", "slots"), [(2, 2), (4, 2), (4, 6), (12, 2), (12, 4)])
@pytest.mark.parametrize("slow_s", [2, 60])
def test_beside_a_slow_bot_the_others_keep_half_their_rate(quick, slots, slow_s):
    shares = dict.fromkeys(map(str, range(quick)), 1)
    alone = simulate(shares, 2, slots, seconds=1000)
    shared = simulate(shares | {"sam": NEW_SHARE}, 2, slots, seconds=1000, slow_s={"sam": slow_s})
    played = Counter(bot for table in shared for bot in table)
    assert min(played[bot] for bot in shares) >= 2 * len(alone) / quick / 2
    assert played["sam"] >= 2


def test_bots_that_are_all_slow_keep_the_slots_busy():
    tables = simulate(
        dict.fromkeys("abcdef", 1), 2, 2, seconds=6100, slow_s=dict.fromkeys("abcdef", 30)
    )
    assert len(tables) >= 98


@pytest.mark.parametrize(("bots", "seats"), [(200, 2), (31, 2), (30, 4)])
def test_bots_get_even_shares_and_meet_many_opponents(bots, seats):
    shares = dict.fromkeys(map(str, range(bots)), NEW_SHARE)
    tables = simulate(shares, seats, 4, bots * 10 // seats)
    played = Counter(bot for table in tables for bot in table)
    assert len(played) == bots and 9 <= min(played.values()) <= max(played.values()) <= 11
    assert len(set(map(frozenset, tables))) > 0.7 * len(tables)


def test_a_new_version_gets_more():
    shares = dict.fromkeys(map(str, range(20)), 1) | {"new": NEW_SHARE}
    played = Counter(bot for table in simulate(shares, 2, 4, 230) for bot in table)
    assert played["new"] / played["0"] == pytest.approx(NEW_SHARE, rel=0.15)


def test_house_bots_take_the_seats_that_there_are_no_slots_for():
    tables = simulate(dict.fromkeys("abcde", 1), 4, 2, 20, house=("x", "y"))
    assert all({"x", "y"} < set(table) for table in tables)
    assert set(Counter(bot for table in tables for bot in table if bot < "x").values()) <= {7, 8, 9}


def test_a_table_gets_all_its_slots_or_none_and_is_not_overtaken(database):
    epoch = take_lease(database, "main")

    def table(name, size, since_ms, priority=Priority.LADDER):
        jobs = [Job(Assignment.KIND_SEAT, "o", name, "v", f"{name}{at}") for at in range(size)]
        return Reservation(jobs, priority, since_ms)

    def placed(*new):
        found = database.transact(assignments.change, "main", epoch, new, [], False)
        return {job for job, each in found.progress.items() if each.is_placed}

    def add_worker(name, slots):
        poll = PollRequest(worker_id=name, slots=slots)
        database.transact(workers.renew, LOCAL_WORKER, poll, 600_000)

    add_worker("first", 3)
    queue = table("huge", 9, 0), table("a", 2, 1), table("b", 2, 2), table("c", 1, 3)
    assert placed(*queue) == placed(*queue) == {"a0", "a1"}
    assert placed(table("v", 1, 9, Priority.VALIDATION)) == {"a0", "a1", "v0"}
    add_worker("second", 2)
    assert placed() == {"a0", "a1", "v0", "b0", "b1"}
    assert database.transact(assignments.busy_slots) == {"first": 3, "second": 2}
