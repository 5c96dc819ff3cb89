from collections import Counter, defaultdict
from itertools import pairwise
from random import Random

import pytest

from sixgun_server.hosting.scheduling.matchmaking import PATIENCE_S, Candidate, Matchmaker
from sixgun_server.hosting.scheduling.seat_time import SeatTime


def author(bot, room=1, waited_s=0.0, owner=None, **estimate):
    return Candidate(bot, owner or bot, False, room, waited_s, **estimate)


def house(*bots, room=100):
    return [Candidate(bot, f"house:{bot}", True, room, 0) for bot in bots]


def sets(tables):
    return [set(table) for table in tables]


def run_ladder(seats, concurrency, owners=None, seconds=1500, seed=0, slow=()):
    """The tables of a ladder whose matches take 5 to 15 seconds, and 200 more with a slow bot."""
    rng = Random(seed)
    owners = owners or {bot: bot for bot in concurrency}
    author_seats = Counter(owners[bot] for bot, n in concurrency.items() for _ in range(n))
    matchmaker, seat_time = Matchmaker(seats, rng), SeatTime(seats, author_seats)
    room, since = dict(concurrency), dict.fromkeys(concurrency, 0)
    ends, played = defaultdict(list), []
    for now in range(seconds):
        for number in ends.pop(now, []):
            seat_time.remove(number, now)
            for bot in played[number]:
                since[bot] = since[bot] if room[bot] else now
                room[bot] += 1
        free = [
            author(
                bot,
                room[bot],
                now - since[bot],
                owner,
                weight=seat_time.weight(owner),
                spare=seat_time.spare(owner, now),
            )
            for bot, owner in owners.items()
        ]
        for table in matchmaker.propose(free, 0, len(author_seats)):
            usual_s, extra_s = rng.randint(5, 15), [200 * (bot in slow) for bot in table]
            seat_time.add(len(played), [owners[bot] for bot in table], now)
            seat_time.add_delays(len(played), [usual_s / seats + each for each in extra_s])
            ends[now + usual_s + sum(extra_s)].append(len(played))
            played.append(table)
            for bot in table:
                room[bot], since[bot] = room[bot] - 1, now
                assert room[bot] >= 0
    return played


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_a_table_has_different_owners_and_every_bot_gets_each_seat_alike(seats):
    owners = {f"{owner}{n}": owner for owner in "abcde" for n in range(3)}
    played = run_ladder(seats, dict.fromkeys(owners, 2), owners)
    assert all(len({owners[bot] for bot in table}) == len(table) == seats for table in played)
    taken = Counter((bot, seat) for table in played for seat, bot in enumerate(table))
    for bot in owners:
        counts = [taken[bot, seat] for seat in range(seats)]
        assert min(counts) > 30
        assert max(counts) - min(counts) <= 5


def test_two_bots_of_one_owner_never_meet_however_long_they_wait():
    bots = [author(bot, waited_s=1000, owner="ann") for bot in "ab"]
    assert Matchmaker(2, Random(0)).propose(bots, 0, 1) == []


def test_a_lone_author_meets_the_house_at_once_and_each_house_bot_in_turn():
    matchmaker = Matchmaker(2, Random(0))
    tables = [matchmaker.propose([author("a"), *house("x", "y")], 0, 1)[0] for _ in range(10)]
    assert all("a" in table for table in tables)
    assert all(set(one) != set(next_one) for one, next_one in pairwise(tables))
    assert Counter(table.index("a") for table in tables) == {0: 5, 1: 5}


def test_an_author_waits_for_a_busy_author_before_taking_a_house_bot():
    matchmaker = Matchmaker(2, Random(0))
    assert matchmaker.propose([author("a"), *house("x")], 0, 2) == []
    tables = matchmaker.propose([author("a", waited_s=PATIENCE_S), *house("x")], 0, 2)
    assert sets(tables) == [{"a", "x"}]


def test_house_bots_fill_only_the_seats_that_authors_cannot():
    bots = [author("a"), author("b"), *house("x", "y", "z")]
    (table,) = Matchmaker(4, Random(0)).propose(bots, 0, 2)
    assert {"a", "b"} < set(table)


def test_house_bots_play_among_themselves_only_as_far_as_allowed():
    matchmaker = Matchmaker(2, Random(0))
    assert matchmaker.propose(house("x", "y", "z"), 0, 0) == []
    assert len(matchmaker.propose(house("x", "y", "z"), 3, 0)) == 3
    assert len(matchmaker.propose(house("x", "y", "z", room=1), 3, 0)) == 1


def test_a_rematch_waits_for_another_pairing_and_then_yields():
    matchmaker = Matchmaker(2, Random(0))
    assert sets(matchmaker.propose([author("a"), author("b")], 0, 4)) == [{"a", "b"}]
    assert matchmaker.propose([author("a"), author("b")], 0, 4) == []
    waited = [author(bot, waited_s=PATIENCE_S) for bot in "ab"]
    assert sets(matchmaker.propose(waited, 0, 4)) == [{"a", "b"}]
    assert "c" in matchmaker.propose([*waited, author("c")], 0, 4)[0]


def test_the_only_two_authors_play_again_at_once_and_change_seats():
    tables = Matchmaker(2, Random(0)).propose([author("a", 50), author("b", 50)], 0, 2)
    assert Counter(tables) == {("a", "b"): 25, ("b", "a"): 25}


def test_a_bot_with_great_concurrency_is_held_near_twice_an_even_share():
    played = run_ladder(2, {"hog": 100} | {f"bot{n}": 1 for n in range(19)})
    share = sum("hog" in table for table in played) / len(played)
    assert 0.1 < share < 0.22


@pytest.mark.parametrize(
    ("seats", "rivals", "concurrency"),
    [(2, 2, 1), (2, 3, 1), (2, 4, 1), (2, 4, 4), (2, 12, 1), (3, 6, 1), (4, 8, 2)],
)
@pytest.mark.parametrize("slow", [{"slow": 16}, {f"slow{n}": 1 for n in range(16)}], ids=len)
def test_beside_a_slow_owner_the_others_keep_half_their_rate(seats, rivals, concurrency, slow):
    others = {f"bot{n}": concurrency for n in range(rivals)}
    owners = {bot: bot for bot in others} | dict.fromkeys(slow, "slow")
    alone = run_ladder(seats, others, seconds=3000)
    shared = run_ladder(seats, others | slow, owners, seconds=3000, slow=slow)
    assert len(shared) >= len(alone) / 2
    assert sum(not slow.keys().isdisjoint(table) for table in shared) >= 5


def test_equally_slow_bots_do_not_rest():
    seat_time = SeatTime(2, dict.fromkeys("abc", 1))
    seat_time.add("m", "ab", 0)
    seat_time.add_delays("m", [100, 100])
    seat_time.remove("m", 100)
    assert seat_time.spare("a", 100) == 2


def test_close_and_uncertain_opponents_are_preferred():
    def opponent(*others):
        first = author("a", waited_s=1, uncertainty=30)
        table = Matchmaker(2, Random(0)).propose([first, *others], 0, 3)[0]
        return (set(table) - {"a"}).pop()

    assert opponent(author("far", rating=500), author("near", rating=50)) == "near"
    assert opponent(author("known", uncertainty=20), author("new", rating=100)) == "new"


def test_a_thousand_bots_are_all_seated_in_one_call():
    bots = [author(f"bot{n}", rating=n) for n in range(1000)]
    tables = Matchmaker(2, Random(0)).propose(bots, 0, 1000)
    assert len({bot for table in tables for bot in table}) == 2 * len(tables) == 1000
