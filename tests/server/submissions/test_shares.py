"""Who gets the slots: the choice of tables, and the queue that all ladders share."""

from collections import Counter
from heapq import heappop, heappush
from random import Random

import pytest

from sixgun.v1.worker_service_pb2 import Assignment, PollRequest
from sixgun_server.callers import LOCAL_WORKER
from sixgun_server.hosting.scheduling.matchmaking import Candidate
from sixgun_server.hosting.scheduling.shares import NEW_SHARE, Shares, stride
from sixgun_server.store.submissions import assignments, workers
from sixgun_server.store.submissions.assignments import Job, Priority, Reservation
from tests.server.cluster.helpers import take_lease

pytestmark = pytest.mark.quick


def simulate(strides, seats, slots, matches, house=()):
    """Return the tables that are played. Matches take random times, and ratings differ."""
    rng = Random(1)
    shares, live, busy, tables, now = Shares(seats, rng), [], set(), [], 0
    bots = [
        Candidate(bot, bot, bot in house, 1, 0, rng.gauss(0, 300), rng.uniform(30, 350))
        for bot in (*strides, *house)
    ]
    while len(tables) < matches:
        free = [each for each in bots if each.bot not in busy]
        has_room = not busy or len(busy) + seats <= slots
        if table := has_room and shares.choose(free, strides, slots, cannot_wait=not busy):
            tables.append(table)
            busy.update(strides.keys() & table)
            heappush(live, (now + rng.expovariate(1), table))
        else:
            now, ended = heappop(live)
            busy.difference_update(ended)
    return tables


@pytest.mark.parametrize(("bots", "seats"), [(200, 2), (31, 2), (30, 4)])
def test_bots_get_even_shares_and_meet_many_opponents(bots, seats):
    strides = dict.fromkeys(map(str, range(bots)), stride(0))
    tables = simulate(strides, seats, 4, bots * 10 // seats)
    played = Counter(bot for table in tables for bot in table)
    assert len(played) == bots and 9 <= min(played.values()) <= max(played.values()) <= 11
    assert len(set(map(frozenset, tables))) > 0.7 * len(tables)


def test_a_new_version_gets_more():
    strides = dict.fromkeys(map(str, range(20)), stride(1000)) | {"new": stride(0)}
    played = Counter(bot for table in simulate(strides, 2, 4, 230) for bot in table)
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
