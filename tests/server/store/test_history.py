"""Listing the archive, against a plain filter over the same matches."""

from dataclasses import replace
from itertools import combinations
from random import Random

import pytest

from sixgun.v1.match_pb2 import MatchSummary
from sixgun_server.store.matches import archive, history
from sixgun_server.store.matches.history import Filter
from sixgun_server.store.matches.unrated import Unrated

pytestmark = pytest.mark.quick

VALUES = {
    "ladder": "duel",
    "game": "outlaws",
    "tournament": "cup",
    "owner": "o1",
    "bot": "b2",
    "rated": False,
    "voided": True,
    "since_ms": 20,
    "until_ms": 45,
}
UNRATED = Unrated({"b4"}, {"duel": 50})


def made_up(count, rng, ended=lambda rng: rng.randrange(60), bots=5):
    """Many end in the same millisecond, and an owner often has two seats."""
    numbers = {"duel": 0, "table": 0}
    for serial in range(count):
        ladder = rng.choice(list(numbers))
        numbers[ladder] += 1
        seated = rng.sample(range(bots), 2 if ladder == "duel" else 4)
        summary = MatchSummary(
            match_id=f"m{serial}",
            ladder=ladder,
            number=numbers[ladder],
            game="quickdraw" if ladder == "duel" else "outlaws",
            tournament=rng.choice(["", "", "cup"]),
            rated=rng.random() < 0.7,
            result={"voided": rng.random() < 0.2},
            players=[
                {"owner": f"o{bot // 2}", "bot": f"b{bot}", "version": rng.choice(["v1", "v2"])}
                for bot in seated
            ],
        )
        summary.end_time.FromMilliseconds(ended(rng))
        yield summary


def filters():
    for count in range(3):
        for names in combinations(VALUES, count):
            values = {name: VALUES[name] for name in names}
            yield Filter(**values)
            if "bot" in names:
                yield Filter(**values, version="v2")
                yield Filter(**values, opponent="b3")
    yield Filter(rated=True)
    yield Filter(rated=True, bot="b2")
    yield Filter(opponent="b3")
    yield Filter(bot="b2", opponent="b2")
    yield Filter(bot="b2", owner="o0")


def test_pages_hold_each_match_once_whatever_the_filters(database, monkeypatch):
    monkeypatch.setattr(history, "SCAN", 15)
    stored = list(made_up(120, Random(1)))
    database.transact(archive.index, stored)
    stored = list(map(UNRATED.correct, stored))
    stored.sort(key=lambda m: (m.end_time.ToMilliseconds(), m.ladder, m.number), reverse=True)

    def all_pages(connection, wanted):
        found, after = history.list_matches(connection, wanted, None, 7)
        while after is not None:
            page, after = history.list_matches(connection, wanted, after, 7)
            assert len(page) <= 7
            found += page
        return list(map(UNRATED.correct, found))

    empty = 0
    for wanted in (replace(each, unrated=UNRATED) for each in filters()):
        expected = [m for m in stored if wanted.accepts(m, m.end_time.ToMilliseconds())]
        assert database.transact(all_pages, wanted) == expected, wanted
        empty += not expected
    assert empty == 3


def test_matches_that_end_meanwhile_do_not_shift_the_pages(database):
    times = iter(range(100))
    stored = list(made_up(20, Random(2), ended=lambda _: next(times)))
    database.transact(archive.index, stored[:10])
    first, after = database.transact(history.list_matches, Filter(), None, 5)
    database.transact(archive.index, stored[10:])
    second, after = database.transact(history.list_matches, Filter(), after, 5)
    assert (first + second, after) == (stored[9::-1], None)


def test_outcomes_are_those_of_the_seat_that_fits(database):
    def match(number, *seats, voided=False):
        players = [
            {"owner": owner, "bot": owner.rpartition(":")[2]}
            for owner in ("ann", "bob", "house:random")
        ]
        result = {"seats": seats, "voided": voided}
        return MatchSummary(
            match_id=str(number), ladder="main", number=number, players=players, result=result
        )

    first, second, third = ({"rank": rank} for rank in (1, 2, 3))
    stored = [
        match(1, first, second, third),
        match(2, first, first, third | {"timeouts": 1}),
        match(3, third | {"forfeited": True}, second, first),
        match(4, first, second, third | {"forfeited": True}, voided=True),
    ]
    database.transact(archive.index, stored)

    def numbers(**wanted):
        found, _ = database.transact(history.list_matches, Filter(**wanted), None, 10)
        return sorted(match.number for match in found)

    assert (numbers(bot="ann", won=True), numbers(owner="ann", lost=True)) == ([1], [3])
    assert numbers(owner="house:", won=True) == numbers(forfeited=True) == [3]
    assert numbers(owner="house:", lost=True, opponent="bob") == [1, 2]
    assert numbers(owner="house:", ladder="main") == [1, 2, 3, 4]
    assert numbers(timed_out=True, ladder="main") == [2]
    assert numbers(bot="bob", forfeited=True) == numbers(owner="visitor:") == []
